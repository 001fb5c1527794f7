// Banded alignment with 32-bit scores. It equals scalarAligner.align of reference.go.
//
// Row i of the band is held by diagonal: element d is cell (i, i + lo + d). Its
// diagonal neighbour is then its own previous value, the one above is element
// d + 1, and the one to its left is the element just computed.
#pragma once
#include "device.cuh"

enum Move : u32 { DIAGONAL, UP, LEFT };

// A path is followed RUN moves at a time. Most moves are diagonal, and the moves along one diagonal can
// be loaded together, so a thread waits for memory once for all of them.
constexpr int RUN = 16;

constexpr u32 LOW_BITS = 0x55555555; // the low bit of each two-bit field

INLINE u32 words(u32 letters) { return (letters + 3) / 4; }
INLINE u32 packed_words(u32 fields) { return (fields + 15) / 16; }

// A Strided is one thread's array among many that are interleaved word by word,
// so that a warp's accesses to the same index coalesce.
template <class T> struct Strided {
  T *first;
  u32 stride;
  INLINE T &operator[](u32 i) const { return first[i * stride]; }
  INLINE Strided from(u32 i) const { return {first + i * stride, stride}; }
  INLINE u32 byte(u32 i) const { return (*this)[i / 4] >> i % 4 * 8 & 0xff; }
  INLINE u32 field(u32 i) const { return (*this)[i / 16] >> i % 16 * 2 & 3; }
};

// A staged letter is a byte with flags for the last letter of a sequence and for a letter in a
// homopolymer. Its low six bits identify the letter (A to Z, or a record's base) and are never
// zero.
constexpr u32 LETTER = 0x3f, LAST = 0x40, IN_RUN = 0x80;

// stage_word returns word w of the staged form of n letters, padded with zeros.
INLINE u32 stage_word(const u32 *sequence, int n, int w) {
  u32 near[8], staged = 0; // from two letters before the word
#pragma unroll
  for (int k = 0; k < 8; k++) {
    int i = 4 * w + k - 2;
    near[k] = i >= 0 && i < n ? reinterpret_cast<const u8 *>(sequence)[i] : 0;
  }
#pragma unroll
  for (int k = 0; k < 4; k++) {
    u32 x = near[k + 2];
    bool before = near[k + 1] == x, after = near[k + 3] == x;
    bool run = (before && (near[k] == x || after)) || (after && near[k + 4] == x);
    if (x) staged |= ((x & LETTER) | (run ? IN_RUN : 0) | (4 * w + k == n - 1 ? LAST : 0)) << 8 * k;
  }
  return staged;
}

struct Sequence : Strided<const u32> {
  int length;
  INLINE u32 word(int w) const { return u32(w) < words(length) ? (*this)[w] : 0; }
  INLINE u32 letter(int i) const { return word(i >> 2) >> (i & 3) * 8 & 0xff; }
  // four returns the letters from i on, with zeros outside the sequence.
  INLINE u32 four(int i) const { return __funnelshift_r(word(i >> 2), word((i >> 2) + 1), (i & 3) * 8); }
  // bases returns RUN bases from i on, as fields of two bits.
  INLINE u32 bases(int i) const {
    u32 fields = 0;
#pragma unroll
    for (int k = 0; k < RUN; k += 4) // the product gathers the low bits of four bytes in its top byte
      fields |= (four(i + k) & 0x03030303) * 0x01041040 >> 24 << 2 * k;
    return fields;
  }
};

struct Scoring {
  int band, match, mismatch, gap, homo_gap;
};

// A Band is the diagonals j − i from lo to lo + width − 1.
struct Band {
  int lo, width;
  INLINE Band(int n, int m, int band) {
    if (band < 0 || band > n + m) band = n + m;
    lo = max(-n, -band - max(0, n - m));
    width = min(m, band + max(0, m - n)) - lo + 1;
  }
  // clip takes the four letters that start at diagonal d, and zeroes those beyond the band.
  INLINE u32 clip(u32 letters, int d) const {
    return letters & (width >= d + 4 ? ~0u : (1u << 8 * max(width - d, 0)) - 1);
  }
};

// A Trace holds two bits a cell, in rows of pitch words.
struct Trace {
  Strided<u32> moves;
  u32 pitch;
  INLINE Strided<u32> row(int i) const { return moves.from((i - 1) * pitch); }
};

// OUTSIDE is below every score, and far enough from the end of int to add a gap to.
constexpr int OUTSIDE = -(3 << 29);

// A Row holds the letter and the scores that all cells of one matrix row share. Gaps in the last
// row and the last column are free.
struct Row {
  u32 letters;
  int match, mismatch, up, left, left_in_run;
  INLINE Row(u32 letter, const Scoring &s)
      : letters(letter * 0x01010101), match(s.match), mismatch(s.mismatch), up(letter & IN_RUN ? s.homo_gap : s.gap),
        left(letter & LAST ? 0 : s.gap), left_in_run(letter & LAST ? 0 : s.homo_gap) {}

  // cell moves h[k] down to this row, with byte k of query, and returns its move.
  // A cell without a query letter keeps its value: 0 in and before column 0, and
  // OUTSIDE past the band.
  INLINE u32 cell(int *h, int k, int before, u32 query) const {
    int from_corner = h[k] + ((query ^ letters) & LETTER << 8 * k ? mismatch : match);
    int from_left = before + (query & IN_RUN << 8 * k ? left_in_run : left);
    int from_up = h[k + 1] + (query & LAST << 8 * k ? 0 : up);
    int best = max(from_left, from_corner);
    if (query & LETTER << 8 * k) h[k] = max(from_up, best);
    return from_up >= best ? UP : from_left >= from_corner ? LEFT : DIAGONAL;
  }

  // advance is cell for h[0..3].
  INLINE u32 advance(int *h, int before, u32 query) const {
    u32 moves = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) moves |= cell(h, k, k ? h[k - 1] : before, query) << 2 * k;
    return moves;
  }
};

// fill_registers fills the trace of a band of at most WIDTH diagonals. Every
// index into h and window is a constant once unrolled, so both are registers.
template <int WIDTH> INLINE void fill_registers(Trace trace, Sequence centre, Sequence query, Band band, const Scoring &s) {
  int h[WIDTH + 1];
  u32 window[WIDTH / 4 + 1]; // the query letters of this row's cells
  u32 last_letters = band.clip(~0u, band.width & ~3);
#pragma unroll
  for (int d = 0; d <= WIDTH; d++) h[d] = d < band.width ? 0 : OUTSIDE;
#pragma unroll
  for (int q = 0; q < WIDTH / 4; q++) window[q] = query.four(band.lo + 4 * q);

#pragma unroll 1
  for (int i = 1; i <= centre.length; i++) {
    int next = i + band.lo + WIDTH - 1;
    window[WIDTH / 4] = query.word(next >> 2) >> (next & 3) * 8;
    Row row(centre.byte(i - 1), s);
    // next is never negative. A width that seems to vary keeps the compiler from holding a mask in a
    // register for every four diagonals.
    int width = band.width - (next >> 31);
    u32 moves = 0;
#pragma unroll
    for (int d = 0; d < WIDTH; d += 4) {
      if (d < band.width) moves |= row.advance(h + d, d ? h[d - 1] : OUTSIDE, window[d / 4] & (d + 4 <= width ? ~0u : last_letters)) << d % 16 * 2;
      window[d / 4] = __funnelshift_r(window[d / 4], window[d / 4 + 1], 8);
      if (d % 16 < 12) continue;
      if (d - 12 < band.width) trace.row(i)[d / 16] = moves;
      moves = 0;
    }
  }
}

// fill_memory is fill_registers for some rows of any band. h has room for its
// width and 4 more, and keeps the scores for the rows that follow.
INLINE void fill_memory(Trace trace, Strided<u32> h, Sequence centre, Sequence query, Band band, const Scoring &s, int first_row, int last_row) {
  for (int d = 0; first_row == 1 && d < band.width + 4; d++) h[d] = d < band.width ? 0 : OUTSIDE;
  for (int i = first_row; i <= last_row; i++) {
    Row row(centre.byte(i - 1), s);
    int first = i + band.lo - 1; // the query letter of diagonal 0
    int d = max(0, -first) & ~3, end = min(band.width, query.length - first);
    int cells[5] = {0, 0, 0, d ? 0 : OUTSIDE, int(h[d])};
    for (u32 moves = 0; d < end; d += 4) {
      int before = cells[3];
      cells[0] = cells[4];
#pragma unroll
      for (int k = 1; k <= 4; k++) cells[k] = h[d + k];
      moves |= row.advance(cells, before, band.clip(query.four(first + d), d)) << d % 16 * 2;
#pragma unroll
      for (int k = 0; k < 4; k++) h[d + k] = cells[k];
      if (d % 16 < 12 && d + 4 < end) continue;
      trace.row(i)[d / 16] = moves;
      moves = 0;
    }
  }
}

// up_diagonal returns a word whose field k is move_in(i − k), the move in that row. It repeats row 1
// in place of the rows before it.
template <class MoveIn> INLINE u32 up_diagonal(int i, MoveIn move_in) {
  u32 moves = 0;
#pragma unroll
  for (int k = 0; k < RUN; k++) moves |= move_in(max(i - k, 1)) << 2 * k;
  return moves;
}

// walk follows a path from cell (i, j) back to row 0 or column 0. Field k of moves_from(i, j) is the
// move out of cell (i − k, j − k), up to the first that is not diagonal. walk calls matched(i, j, n)
// for n ≤ RUN diagonal moves, which pair the n letters from indices i and j on, and gap(move) for any
// other move.
template <class MovesFrom, class Matched, class Gap> INLINE void walk(int i, int j, MovesFrom moves_from, Matched matched, Gap gap) {
  while (i > 0 && j > 0) {
    u32 moves = moves_from(i, j);
    int n = min(min(i, j), moves ? (__ffs(moves) - 1) / 2 : RUN);
    i -= n, j -= n;
    matched(i, j, n);
    if (n == RUN || i == 0 || j == 0) continue;
    u32 move = moves >> 2 * n & 3;
    gap(move);
    i -= move == UP;
    j -= move == LEFT;
  }
}
