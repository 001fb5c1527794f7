// The row reductions in CUDA, with the same arguments as rows.wgsl. The plan gives each row `lanes` of
// a WGSL workgroup's 64 invocations. A CUDA block has four times as many threads, so each row gets
// 4·lanes.
#include "overflow.cuh"
#include "winner.cuh"

constexpr u32 THREADS = 256, SEGMENT_COLS = 4096;
constexpr u32 PASS_TOTALS = 1, PASS_SHARES = 2, PASS_MERGE = 4;

// A Place is one thread's share of a segment of a row: the columns col, col + lanes, … before end. Threads
// past the last row have no columns, but must still take part in shuffles.
struct Place {
  u32 lanes, segment, row, start, col, end; // the row's first element is at start
  bool leads;
  INLINE Place(u32 rows, u32 cols, u32 wgsl_lanes, u32 segments)
      : lanes(wgsl_lanes * (THREADS / 64)), segment(block_number() * (THREADS / lanes) + threadIdx.x / lanes), row(segment / segments),
        start(row * cols) {
    u32 lane = threadIdx.x % lanes, first = segment % segments * SEGMENT_COLS;
    col = first + lane, leads = lane == 0 && row < rows;
    end = row >= rows ? 0 : segments > 1 ? min(cols, first + SEGMENT_COLS) : cols;
  }
};

// fold_row reduces a row's values and returns the result to each of the row's threads. It uses
// shuffles within a warp, and one slot of shared memory per warp between warps.
template <class V> INLINE V fold_row(V mine, V *slots, u32 lanes) {
  mine.fold(min(lanes, WARP));
  if (lanes <= WARP) return mine;
  if (threadIdx.x % WARP == 0) slots[threadIdx.x / WARP] = mine;
  __syncthreads();
  slots += (threadIdx.x - threadIdx.x % lanes) / WARP;
  mine = slots[0];
  for (u32 w = 1; w < lanes / WARP; w++) mine.offer(slots[w]);
  return mine;
}

// argmax finds each segment's maximum. In a merge, `columns` holds the column from which each score came.
template <class T>
INLINE void argmax(Winner<T> *slots, Place at, const T *scores, int *index, T *value, const int *columns, u32 first_col, u32 passes) {
  Winner<T> best = Winner<T>::none();
#pragma unroll 4
  for (u32 col = at.col; col < at.end; col += at.lanes) best.offer({scores[at.start + col], int(first_col + col)});
  best = fold_row(best, slots, at.lanes);
  if (!at.leads) return;
  if (passes == PASS_MERGE) best.col = first_col + columns[at.start + best.col - first_col];
  if (first_col != 0) best.offer({value[at.segment], index[at.segment]});
  index[at.segment] = best.col;
  value[at.segment] = best.value;
}

// Sums is three running sums.
template <class T> struct Sums {
  T a, b, c;
  INLINE void offer(Sums s) { a += s.a, b += s.b, c += s.c; }
  INLINE void fold(u32 lanes) {
    for (u32 flip = lanes / 2; flip > 0; flip /= 2)
      offer({__shfl_xor_sync(ALL_LANES, a, flip), __shfl_xor_sync(ALL_LANES, b, flip), __shfl_xor_sync(ALL_LANES, c, flip)});
  }
};

// summarize computes a row's sum and its count of positive elements in one pass, and the Shannon and
// Simpson indices in a second pass. Each pass has its own slots. The first pass also adds up SHRINK·x,
// which the second uses if the plain sum is large. Run alone, the first pass leaves that sum in the place
// of the Shannon index, and the second finds each row's sums in `totals`. A merge adds up the summaries of
// a row's segments.
template <class T> INLINE void summarize(Sums<T> *slots, Place at, const T *counts, T *out, const T *totals, u32 passes) {
  auto store = [&](u32 pair, T a, T b) {
    if (at.leads) out[4 * at.segment + 2 * pair] = a, out[4 * at.segment + 2 * pair + 1] = b;
  };
  auto finish = [&](u32 pass, Sums<T> mine) {
    Sums<T> row = fold_row(mine, slots + pass * (THREADS / WARP), at.lanes);
    store(pass, row.a, row.b);
    return row;
  };
  if (passes == PASS_MERGE) {
    for (u32 pair = 0; pair < 2; pair++) {
      Sums<T> mine{};
      for (u32 col = at.col; col < at.end; col += at.lanes) {
        const T *part = counts + 4 * (at.start + col) + 2 * pair;
        mine.offer({part[0], part[1], 0});
      }
      finish(pair, mine);
    }
    return;
  }
  T sum = 0, shrunk_sum = 0;
  if (passes & PASS_TOTALS) {
    Sums<T> mine{};
#pragma unroll 4
    for (u32 col = at.col; col < at.end; col += at.lanes) {
      T x = counts[at.start + col];
      if (x > 0) mine.offer({x, 1, SHRINK * x});
    }
    Sums<T> row = finish(0, mine);
    sum = row.a, shrunk_sum = row.c;
    if (passes == PASS_TOTALS) store(1, shrunk_sum, 0);
  } else if (at.end > 0) {
    sum = totals[4 * at.row], shrunk_sum = totals[4 * at.row + 2];
  }
  if (passes & PASS_SHARES) {
    T scale = 1;
    if (is_large(sum)) scale = SHRINK, sum = shrunk_sum;
    Sums<T> mine{};
    for (u32 col = at.col; col < at.end; col += at.lanes) {
      T x = scale * counts[at.start + col];
      T p = x > 0 ? x / sum : 0;
      if (p > 0 && p < 1) mine.offer({-p * log(p), p * (1 - p), 0});
    }
    finish(1, mine);
  }
}

// The unnamed argument is the guard, in which WGSL reports a loop that the driver cut short. CUDA
// never cuts loops short.
#define KERNELS(suffix, T) \
  KERNEL(THREADS) reduce_argmax_##suffix(const T *__restrict__ scores, u32 *, int *index, T *value, const int *columns, \
                                         u32 rows, u32 cols, u32 lanes, u32 segments, u32 first_col, u32 passes) { \
    __shared__ Winner<T> slots[THREADS / WARP]; \
    argmax(slots, Place(rows, cols, lanes, segments), scores, index, value, columns, first_col, passes); \
  } \
  KERNEL(THREADS) reduce_summarize_##suffix(const T *__restrict__ counts, u32 *, T *out, const T *totals, u32 rows, u32 cols, \
                                            u32 lanes, u32 segments, u32, u32 passes) { \
    __shared__ Sums<T> slots[2 * THREADS / WARP]; \
    summarize(slots, Place(rows, cols, lanes, segments), counts, out, totals, passes); \
  }
KERNELS(f32, float)
KERNELS(f64, double)
