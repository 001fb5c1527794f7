// A band in registers, with two 16-bit cells in each.
//
// With H registers, the low half of register k is diagonal k of row s, and the
// high half is diagonal H + k of row s − 1. That lag of one row lets sweep s
// advance both halves at once: the first high cell finds its left neighbour in
// the sweep before, and the last low cell finds the one above it earlier in this.
//
// A cell holds four times its score, plus an offset that keeps it positive. A
// plain 32-bit add then serves both halves, and a candidate's two low bits carry
// a tag that breaks ties and names the move.
#pragma once
#include "band.cuh"
#include "halves.cuh"

constexpr u32 LEFT_TAG = 1, UP_TAG = 2, TAGS = 3;

// The cells get a new offset after this many sweeps, so that a sequence of any length fits in 16 bits.
// It must be more than twice the widest band.
constexpr int REBASE_SWEEPS = 256;

// steepest returns the most that a single move can score below a match.
INLINE int steepest(const Scoring &s) { return max(s.match - s.mismatch, -min(s.gap, s.homo_gap)); }

// A ScoreRange says how far the scores of n rows can lie below and above the base. The base is 0 at
// first, and then the best score at the last rebase.
//
// In one sweep, a cell loses at most a mismatch, and the best cell gains at most a match. At a rebase,
// the cells of a band of W diagonals differ by at most 4·W + 1 steepest moves: each cell can be reached
// from the best cell W rows above it in 2·W moves, and no cell is more than 2·W + 1 rows below that
// one, because a diagonal that has left the matrix did so within the last W rows.
struct ScoreRange {
  int below, above;
  INLINE ScoreRange(int n, Band band, const Scoring &s) {
    int sweeps = min(n + 1, REBASE_SWEEPS), spread = n + 1 > REBASE_SWEEPS ? (4 * band.width + 1) * steepest(s) : 0;
    below = spread - sweeps * s.mismatch, above = sweeps * s.match;
  }
};

// fits_halves reports whether a band can be filled with 16-bit cells.
INLINE bool fits_halves(int n, Band band, const Scoring &s) {
  if (s.match < 0 || max(s.mismatch, max(s.gap, s.homo_gap)) > 0) return false;
  ScoreRange range(n, band, s);
  return steepest(s) + range.below + range.above + s.match + 2 <= HALF_LIMIT / 4;
}

template <int H> struct PackedBand {
  static_assert(H % 2 == 0);
  u32 h[H];
  u32 inside[H];         // the score's bits, in each half that lies in the band
  u32 window[H / 2 + 1]; // query letters: of two low cells, then of their two high cells
  u32 centre;            // the letter of row s in two bytes, then that of row s − 1
  u32 outside;           // below every score, yet high enough that one move cannot underflow it
  u32 base;              // what a cell holds if its score is the base of ScoreRange

  INLINE PackedBand(Sequence query, int n, Band band, const Scoring &s) : centre(0), outside(4 * steepest(s)) {
    base = outside + 4 + 4 * ScoreRange(n, band, s).below;
#pragma unroll
    for (int k = 0; k < H; k++) {
      inside[k] = (k < band.width ? 0xfffc : 0) | (H + k < band.width ? 0xfffc0000 : 0);
      h[k] = blend(inside[k], base * BOTH, outside * BOTH);
    }
#pragma unroll
    for (int q = 0; q < H / 2; q++) window[q] = __byte_perm(query.four(band.lo + 2 * q), query.four(band.lo + H - 1 + 2 * q), 0x5410);
  }

  // rebase shifts all the scores equally, so that the best one is at base. No move depends on that.
  INLINE void rebase() {
    u32 best = 0;
#pragma unroll
    for (int k = 0; k < H; k++) best = max_halves(best, h[k]);
    u32 shift = (base - max(best >> 16, best & 0xffff)) * BOTH;
#pragma unroll
    for (int k = 0; k < H; k++) h[k] = blend(inside[k], h[k] + shift, h[k]);
  }

  // sweep advances both halves by a row, and stores a word of tags for every
  // eight registers. Unless EDGE, each cell of the band must have both its
  // letters, neither of them the last, and every gap must cost the same.
  template <bool EDGE> INLINE void sweep(Strided<u32> tags, u32 centre_letter, u32 next_query_letter, const Scoring &s) {
    centre = __byte_perm(centre, centre_letter, 0x0044);
    u32 gap = -4 * s.gap * BOTH, up_cost = gap, left_cost = gap, left_cost_in_run = gap, rows = ~0u;
    if (EDGE) {
      u32 gap_in_run = -4 * s.homo_gap * BOTH, last_row = halves_with(centre, LAST);
      up_cost = blend(halves_with(centre, IN_RUN), gap_in_run, gap);
      left_cost = gap & ~last_row, left_cost_in_run = gap_in_run & ~last_row;
      rows = halves_with(centre, LETTER);
    }
    u32 before = h[H - 1] << 16 | outside, word = 0;
#pragma unroll
    for (int k = 0; k < H; k++) {
      u32 above = k + 1 < H ? h[k + 1] : h[0] >> 16 | outside << 16;
      u32 corner = add_where(h[k], window[k / 2] ^ centre, LETTER << k % 2 * 8, 4 * (s.mismatch - s.match));
      u32 up = up_cost, left = left_cost, live = inside[k];
      if (EDGE) { // a cell without both letters keeps its value
        u32 letters = window[k / 2] >> k % 2 * 8;
        up &= ~halves_with(letters, LAST);
        left = blend(halves_with(letters, IN_RUN), left_cost_in_run, left_cost);
        live &= rows & halves_with(letters, LETTER);
      }
      u32 best = add_max(corner, 4 * s.match * BOTH, above + (UP_TAG * BOTH - up));
      best = max_halves(best, before + (LEFT_TAG * BOTH - left));
      before = h[k] = blend(live, best, h[k]);
      word = word * 4 + (best & TAGS * BOTH);
      if (k % 8 == 7 || k == H - 1) tags[k / 8] = word, word = 0;
    }
    window[H / 2] = __byte_perm(window[0], next_query_letter, 0x4443);
#pragma unroll
    for (int q = 0; q < H / 2; q++) window[q] = __byte_perm(window[q], window[q + 1], 0x6341);
  }
};

// fill_packed fills n + 1 rows of the trace, for a band of at most 2·H diagonals.
template <int H> INLINE void fill_packed(Trace trace, Sequence centre, Sequence query, Band band, const Scoring &s) {
  int n = centre.length, ahead = band.lo + 2 * H - 2; // sweep i brings in the query's letter i + ahead
  PackedBand<H> cells(query, n, band, s);
  // Sweeps from `plain` to before `end` touch no edge of the matrix, and bring in a letter that exists.
  int plain = max(2, max(1 - band.lo, -ahead)), end = min(n, query.length - max(band.lo + band.width - 1, ahead));
  if (s.homo_gap != s.gap) end = 0;
#pragma unroll 1
  for (int i = 1; i <= n + 1;) {
    if (i > 1 && i % REBASE_SWEEPS == 1) cells.rebase();
    int stop = min(end, (i - 1) / REBASE_SWEEPS * REBASE_SWEEPS + REBASE_SWEEPS + 1);
    cells.template sweep<true>(trace.row(i), centre.four(i - 1), query.four(i + ahead), s);
    if (++i < plain) continue;
#pragma unroll 1
    for (; i < stop; i++) cells.template sweep<false>(trace.row(i), centre.byte(i - 1), query.byte(i + ahead), s);
  }
}

// packed_moves returns the moves up diagonal d from row i, after fill_packed.
INLINE u32 packed_moves(Trace trace, int registers, int i, int d) {
  int high = d >= registers, k = d - high * registers, last_in_word = min(k | 7, registers - 1);
  u32 tags = up_diagonal(i, [&](int row) { return trace.row(row + high)[k / 8] >> (16 * high + 2 * (last_in_word - k)) & TAGS; });
  static_assert(UP_TAG == LEFT && LEFT_TAG == UP, "a tag is its move with the two bits swapped");
  return (tags & LOW_BITS) << 1 | (tags >> 1 & LOW_BITS);
}
