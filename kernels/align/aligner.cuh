// Assigns a launch's pairs to threads, and chooses the routine that fills each pair's matrix.
#pragma once
#include "packed.cuh"

// The kernels' widths in diagonals. BAND16 holds band 16 for lengths that differ by up to 15, and
// BAND32 holds band 32 for lengths that differ by up to 63. WIDE takes all wider pairs.
constexpr int BAND16 = 48, BAND32 = 128, WIDE = 0;

// The widths for 16-bit cells. If a whole batch fits TIGHT16, it updates fewer registers per row
// than with BAND16. PACKED32 is the widest band that spills no registers.
constexpr int TIGHT16 = 36, PACKED32 = 96;

// fill_warp fills one pair's trace with a whole warp, in which each lane holds CELLS diagonals.
// Each lane lags one row behind the previous lane, and writes one byte of moves per sweep to its
// own array.
template <int CELLS> INLINE void fill_warp(Strided<u32> mine, Sequence centre, Sequence query, Band band, const Scoring &s) {
  int lane = threadIdx.x % WARP, d = CELLS * lane, sweeps = centre.length + (band.width - 1) / CELLS, h[CELLS + 1];
#pragma unroll
  for (int k = 0; k < CELLS; k++) h[k] = d + k < band.width ? 0 : OUTSIDE;
  // The letters are loaded a sweep early, so that the warp does not wait for them.
  u32 word = 0, next_letter = centre.letter(-lane), next_letters = query.four(band.lo + d - lane);
#pragma unroll 1
  for (int sweep = 0; sweep < sweeps; sweep++) {
    int i = sweep + 1 - lane;
    u32 letter = next_letter, letters = letter ? band.clip(next_letters, d) : 0;
    next_letter = centre.letter(i), next_letters = next_letters >> 8 | query.letter(i + band.lo + d + 3) << 24;
    Row row(letter, s);
    int before = __shfl_up_sync(ALL_LANES, h[CELLS - 1], 1);
    u32 moves = row.cell(h, 0, lane ? before : OUTSIDE, letters);
    int above = __shfl_sync(ALL_LANES, h[0], (lane + 1) % WARP);
    h[CELLS] = lane + 1 < int(WARP) ? above : OUTSIDE;
#pragma unroll
    for (int k = 1; k < CELLS; k++) moves |= row.cell(h, k, h[k - 1], letters) << 2 * k;
    word |= moves << sweep % 4 * 8;
    if (sweep % 4 == 3 || sweep + 1 == sweeps) mine[sweep / 4] = word, word = 0;
  }
  __syncwarp(); // lane 0 goes on to read every lane's array
}

// A Pass holds the scalars that every aligning kernel starts with; see cudaPass.
struct Pass {
  u32 threads, pitch, width;
  u32 warp_pairs;                      // up to this many pairs get a warp each
  u32 first_pair, first_row, last_row; // the part of the work that a WIDE launch does
};
#define PASS_PARAMS u32 threads, u32 pitch, u32 width, u32 warp_pairs, u32 first_pair, u32 first_row, u32 last_row
#define PASS {threads, pitch, width, warp_pairs, first_pair, first_row, last_row}

// An Aligner is one thread's part in aligning a launch's pairs.
template <int WIDTH> struct Aligner {
  static constexpr int CELLS = (WIDTH + WARP - 1) / WARP;
  Pass pass;
  Trace trace;
  bool by_warp;
  int registers = 0; // how many the last fill used if it had 16-bit cells, and otherwise 0

  // own is this thread's memory, which is interleaved with that of the others.
  INLINE Aligner(Pass pass, Strided<u32> own, u32 pairs) : pass(pass), trace{own, pass.pitch}, by_warp(WIDTH != WIDE && pairs <= pass.warp_pairs) {}

  // A thread takes the pairs first(its number), then that plus step(), and so on.
  INLINE u32 first(u32 thread) const { return WIDTH == WIDE ? pass.first_pair + thread : by_warp ? thread / WARP : thread; }
  INLINE u32 step() const { return WIDTH == WIDE || by_warp ? 1u << 30 : pass.threads; }
  // leads reports whether this thread is the one that finishes its pair.
  INLINE bool leads() const { return !by_warp || threadIdx.x % WARP == 0; }

  // fill returns true if this thread is to follow the moves now.
  INLINE bool fill(Sequence centre, Sequence query, Band band, const Scoring &s) {
    if constexpr (WIDTH == WIDE) {
      if (band.width <= BAND32 || int(pass.first_row) > centre.length) return false;
      int last_row = min(int(pass.last_row), centre.length);
      fill_memory(trace, trace.row(centre.length + 1), centre, query, band, s, pass.first_row, last_row);
      return last_row == centre.length;
    } else {
      if (band.width > WIDTH) return false;
      if (by_warp) fill_warp<CELLS>(trace.moves, centre, query, band, s);
      else fill_alone(centre, query, band, s);
      return leads();
    }
  }

  INLINE void fill_alone(Sequence centre, Sequence query, Band band, const Scoring &s) {
    constexpr int PACKED = WIDTH == BAND16 ? BAND16 : PACKED32;
    if (band.width > PACKED || !fits_halves(centre.length, band, s)) {
      registers = 0;
      fill_registers<WIDTH>(trace, centre, query, band, s);
    } else if (WIDTH == BAND16 && pass.width <= TIGHT16) {
      registers = TIGHT16 / 2;
      fill_packed<TIGHT16 / 2>(trace, centre, query, band, s);
    } else {
      registers = PACKED / 2;
      fill_packed<PACKED / 2>(trace, centre, query, band, s);
    }
  }

  // moves returns the moves up diagonal d from row i; see up_diagonal.
  INLINE u32 moves(int i, int d) const {
    if constexpr (WIDTH != WIDE) {
      if (by_warp) {
        u32 lane = u32(d) / CELLS, shift = u32(d) % CELLS * 2;
        Strided<u32> bytes{trace.moves.first + lane, trace.moves.stride};
        return up_diagonal(i, [&](int row) { return bytes.byte(row - 1 + lane) >> shift & 3; });
      }
      if (registers) return packed_moves(trace, registers, i, d);
    }
    return up_diagonal(i, [&](int row) { return trace.row(row).field(d); });
  }
};
