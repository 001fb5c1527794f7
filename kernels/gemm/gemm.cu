// The dense matrix products. All except the fused argmax take the arguments of the WGSL shaders, and a
// product takes two more, which split k. An unnamed argument is the guard, in which WGSL reports a loop
// that the driver cut short. That does not happen in CUDA.
#include "overlap.cuh"
#include "ragged.cuh"
#include "reduce/winner.cuh"
#include "tile.cuh"

// part_of returns the single product that a block works on. blockIdx.z runs through the matrices of the
// batch, and then through the parts of k, each of which has `depth` steps.
template <class T> INLINE Product<T> part_of(Product<T> p, u32 matrices, u32 depth) {
  u32 matrix = blockIdx.z % matrices, first_k = blockIdx.z / matrices * depth;
  p.first_a = matrix * p.sa.batch + first_k * p.sa.col, p.first_b = matrix * p.sb.batch + first_k * p.sb.row;
  p.k = min(depth, p.k - first_k);
  return p;
}

template <class TileType, class Term, class T> INLINE void multiply(Slices<T> &slices, const Product<T> &p, T *c, u32 resume, Strides sc) {
  constexpr u32 V = Vector<T>::N;
  u32 top = blockIdx.y * TILE_SIZE, left = blockIdx.x * TILE_SIZE;
  TileType tile;
  tile.template compute<Term>(slices, p, top, left);
#pragma unroll
  for (u32 r = 0; r < tile.ROWS; r++) {
#pragma unroll
    for (u32 first = 0; first < tile.COLS; first += V) {
      u32 i = top + tile.row(r), j = left + tile.col(first), at = blockIdx.z * sc.batch + i * sc.row + j;
      if (i >= p.m) continue;
      Vector<T> sums;
#pragma unroll
      for (u32 e = 0; e < V; e++) sums.at[e] = Term::finish(tile.sums[r][first + e], p, i, j + e);
      if (!resume && j + V <= p.n && at % V == 0) {
        *reinterpret_cast<Vector<T> *>(c + at) = sums;
        continue;
      }
#pragma unroll
      for (u32 e = 0; e < V; e++)
        if (j + e < p.n) c[at + e] = resume ? Term::join(c[at + e], sums.at[e]) : sums.at[e];
    }
  }
}

// multiply_argmax finds each row's maximum without storing C. Block x takes every gridDim.x-th tile of
// its rows, and writes their maxima to element x of each row's outputs. Only one thread updates each
// row's entry in `best`.
template <class T> INLINE void multiply_argmax(Slices<T> &slices, Winner<T> *best, const Product<T> &p, int *index, T *value) {
  u32 top = blockIdx.y * TILE_SIZE;
  Tile<T> tile;
  if (threadIdx.x < TILE_SIZE) best[threadIdx.x] = Winner<T>::none();
  for (u32 left = blockIdx.x * TILE_SIZE; left < p.n; left += gridDim.x * TILE_SIZE) {
    tile.template compute<Times>(slices, p, top, left);
#pragma unroll
    for (u32 r = 0; r < tile.ROWS; r++) {
      Winner<T> w = Winner<T>::none();
#pragma unroll
      for (u32 c = 0; c < tile.COLS; c++)
        if (u32 j = left + tile.col(c); j < p.n) w.offer({tile.sums[r][c], int(j)});
      w.fold(tile.ACROSS);
      if (threadIdx.x % tile.ACROSS == 0) best[tile.row(r)].offer(w);
    }
  }
  __syncthreads();
  if (u32 i = top + threadIdx.x; threadIdx.x < TILE_SIZE && i < p.m) {
    u32 at = (blockIdx.z * p.m + i) * gridDim.x + blockIdx.x;
    index[at] = best[threadIdx.x].col;
    value[at] = best[threadIdx.x].value;
  }
}

// merge uses one warp per row to pick the best of the `parts` partial results that multiply_argmax
// wrote.
template <class T> INLINE void merge(const int *cols, const T *values, int *index, T *value, u32 rows, u32 parts) {
  u32 row = (block_number() * blockDim.x + threadIdx.x) / WARP;
  if (row >= rows) return;
  Winner<T> best = Winner<T>::none();
  for (u32 part = threadIdx.x % WARP; part < parts; part += WARP) best.offer({values[row * parts + part], cols[row * parts + part]});
  best.fold(WARP);
  if (threadIdx.x % WARP == 0) index[row] = best.col, value[row] = best.value;
}

#define MULTIPLY(name, TileType, Term, T) \
  KERNEL(Tiling<T>::THREADS) name(const T *__restrict__ a, const T *__restrict__ b, T *c, u32 *, u32 m, u32 k, u32 n, \
                                  u32 resume, u32 a_batch, u32 a_row, u32 a_col, u32 b_batch, u32 b_row, u32 b_col, \
                                  u32 c_batch, u32 c_row, u32 matrices, u32 depth) { \
    __shared__ Slices<T> slices; \
    Product<T> whole{a, b, m, k, n, {a_batch, a_row, a_col}, {b_batch, b_row, b_col}}; \
    multiply<TileType<T>, Term>(slices, part_of(whole, matrices, depth), c, resume, {c_batch, c_row, 1}); \
  }

// diagonal and dissimilarity turn overlaps into Bray-Curtis; see braycurtis.go.
#define KERNELS(suffix, T) \
  MULTIPLY(gemm_multiply_##suffix, Tile, Times, T) \
  MULTIPLY(gemm_ragged_##suffix, RaggedTile, Times, T) \
  MULTIPLY(gemm_overlap_##suffix, Tile, Overlap, T) \
  KERNEL(Tiling<T>::THREADS) gemm_argmax_##suffix(const T *__restrict__ a, const T *__restrict__ b, int *index, T *value, \
                                                  u32 m, u32 k, u32 n, u32 a_batch, u32 a_row, u32 a_col, u32 b_batch, \
                                                  u32 b_row, u32 b_col) { \
    __shared__ Slices<T> slices; \
    __shared__ Winner<T> best[TILE_SIZE]; \
    Product<T> p{a, b, m, k, n, {a_batch, a_row, a_col}, {b_batch, b_row, b_col}, blockIdx.z * a_batch, blockIdx.z * b_batch}; \
    multiply_argmax<T>(slices, best, p, index, value); \
  } \
  KERNEL(64) gemm_merge_##suffix(const int *cols, const T *values, int *index, T *value, u32 rows, u32 parts) { \
    merge(cols, values, index, value, rows, parts); \
  } \
  KERNEL(64) gemm_combine_##suffix(const T *partial, T *c, u32 count, u32 total) { \
    u32 i = blockIdx.x * 64 + threadIdx.x; \
    if (i >= count) return; \
    T sum = 0; \
    for (u32 at = i; at < total; at += count) sum += partial[at]; \
    c[i] = sum; \
  } \
  KERNEL(64) gemm_diagonal_##suffix(T *pairs, T *sums, u32 first_row, u32 rows, u32 n) { \
    if (u32 i = blockIdx.x * 64 + threadIdx.x; i < rows) sums[first_row + i] = pairs[i * n + first_row + i]; \
  } \
  KERNEL(64) gemm_dissimilarity_##suffix(T *pairs, const T *sums, u32 first_row, u32, u32 n) { \
    u32 j = blockIdx.x * 64 + threadIdx.x; \
    if (j >= n) return; \
    T &pair = pairs[blockIdx.y * n + j]; \
    pair = dissimilarity(sums[first_row + blockIdx.y], sums[j], pair); \
  }
KERNELS(f32, float)
KERNELS(f64, double)
