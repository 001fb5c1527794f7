// One 64×64 tile of C = Σ term(A, B), computed by a block.
//
// DEPTH steps of k at a time pass through shared memory, in two buffers: the
// next slice is fetched into registers while this one is multiplied, so a slice
// costs one barrier. Each thread keeps 8×8 floats or 8×4 doubles of C.
#pragma once
#include "device.cuh"

constexpr u32 TILE_SIZE = 64, DEPTH = 8;

// A Vector holds the elements that one 128-bit access loads or stores.
template <class T> struct __align__(16) Vector {
  static constexpr u32 N = 16 / sizeof(T);
  T at[N];
};

// A thread's rows and columns come in runs of one Vector, interleaved with the
// other threads', so that a warp reads consecutive Vectors of a slice.
template <class T> struct Tiling {
  static constexpr u32 V = Vector<T>::N, ROWS = 8, COLS = 2 * V;
  static constexpr u32 ACROSS = TILE_SIZE / COLS, DOWN = TILE_SIZE / ROWS, THREADS = ACROSS * DOWN;
  static INLINE u32 row(u32 r) { return (r / V * DOWN + threadIdx.x / ACROSS) * V + r % V; }
  static INLINE u32 col(u32 c) { return (c / V * ACROSS + threadIdx.x % ACROSS) * V + c % V; }
};

// A Slice holds DEPTH steps of k of one operand, with one line per step. Each line is padded by a
// Vector to avoid bank conflicts.
template <class T> struct Slice {
  Vector<T> at[DEPTH][TILE_SIZE / Vector<T>::N + 1];
};

template <class T> struct Slices {
  Slice<T> a[2], b[2];
};

// An Operand is the tile's rows of A, or its columns of B: `lines` lines of
// `depth` elements. One of the two strides is 1.
template <class T> struct Operand {
  static constexpr u32 V = Vector<T>::N, LOADS = TILE_SIZE * DEPTH / V / Tiling<T>::THREADS;
  const T *data;
  u32 origin, line_stride, k_stride, lines, depth;
  Vector<T> held[LOADS];

  // Neighbouring threads read along the direction in which the operand is contiguous.
  INLINE bool along_k() const { return k_stride == 1; }
  INLINE u32 number(u32 load) const { return (load * Tiling<T>::THREADS + threadIdx.x) * V; }
  INLINE u32 line_of(u32 load) const { return along_k() ? number(load) / DEPTH : number(load) % TILE_SIZE; }
  INLINE u32 k_of(u32 load) const { return along_k() ? number(load) % DEPTH : number(load) / TILE_SIZE; }
  INLINE u32 index(u32 load, u32 first_k) const { return origin + line_of(load) * line_stride + (first_k + k_of(load)) * k_stride; }

  // is_whole reports whether the operand fills the tile, with vectors that are all aligned.
  INLINE bool is_whole() const { return lines >= TILE_SIZE && (origin | (along_k() ? line_stride : k_stride)) % V == 0; }

  // fetch_whole is fetch for a slice that lies inside a whole operand.
  INLINE void fetch_whole(u32 first_k) {
#pragma unroll
    for (u32 l = 0; l < LOADS; l++) held[l] = *reinterpret_cast<const Vector<T> *>(data + index(l, first_k));
  }

  // fetch reads the slice from first_k, with zeros beyond the operand.
  INLINE void fetch(u32 first_k) {
#pragma unroll
    for (u32 l = 0; l < LOADS; l++) {
      u32 line = line_of(l), k = first_k + k_of(l), at = index(l, first_k);
      u32 left = line >= lines || k >= depth ? 0 : along_k() ? depth - k : lines - line;
      if (left >= V && at % V == 0) {
        held[l] = *reinterpret_cast<const Vector<T> *>(data + at);
        continue;
      }
#pragma unroll
      for (u32 e = 0; e < V; e++) held[l].at[e] = e < left ? data[at + e] : 0;
    }
  }

  INLINE void put(Slice<T> &slice) const {
#pragma unroll
    for (u32 l = 0; l < LOADS; l++) {
      u32 line = line_of(l), k = k_of(l);
      if (!along_k()) {
        slice.at[k][line / V] = held[l];
        continue;
      }
#pragma unroll
      for (u32 e = 0; e < V; e++) slice.at[k + e][line / V].at[line % V] = held[l].at[e];
    }
  }
};

// Strides locate element (i, j) of matrix b, as in gemm.go.
struct Strides {
  u32 batch, row, col;
};

template <class T> struct Product {
  const T *a, *b;
  u32 m, k, n;
  Strides sa, sb;
  u32 first_a, first_b; // the offsets of the matrices that the block works on
};

// A Term defines what a product adds up. add adds one step of k, finish returns the value to store for
// element (i, j), and join adds that value to the result of an earlier launch. Times is the ordinary
// product, and overlap.cuh has the other Term.
struct Times {
  template <class T> static INLINE T add(T sum, T a, T b) { return fma(a, b, sum); }
  template <class T> static INLINE T finish(T sum, const Product<T> &, u32, u32) { return sum; }
  template <class T> static INLINE T join(T earlier, T sum) { return earlier + sum; }
};

template <class T> struct Tile : Tiling<T> {
  using Tiling<T>::V, Tiling<T>::ROWS, Tiling<T>::COLS, Tiling<T>::row, Tiling<T>::col;
  T sums[ROWS][COLS];

  INLINE void clear() {
#pragma unroll
    for (u32 e = 0; e < ROWS * COLS; e++) sums[e / COLS][e % COLS] = 0;
  }

  // compute fills the tile at row i and column j, adding in the order of k.
  // It ends on a barrier, so the slices are free afterwards.
  template <class Term> INLINE void compute(Slices<T> &slices, const Product<T> &p, u32 i, u32 j) {
    Operand<T> a{p.a, p.first_a + i * p.sa.row, p.sa.row, p.sa.col, p.m - i, p.k};
    Operand<T> b{p.b, p.first_b + j * p.sb.col, p.sb.col, p.sb.row, p.n - j, p.k};
    clear();
    a.fetch(0), b.fetch(0);
    // Most slices of a large product need no check of bounds or alignment.
    u32 whole_depth = a.is_whole() && b.is_whole() ? p.k : 0;
    for (u32 k = 0, turn = 0; k < p.k; k += DEPTH, turn ^= 1) {
      a.put(slices.a[turn]), b.put(slices.b[turn]);
      __syncthreads(); // all threads have stored their part of the slice
      if (k + 2 * DEPTH <= whole_depth) a.fetch_whole(k + DEPTH), b.fetch_whole(k + DEPTH);
      else a.fetch(k + DEPTH), b.fetch(k + DEPTH);
      accumulate<Term>(slices.a[turn], slices.b[turn]);
    }
    __syncthreads();
  }

  template <class Term> INLINE void accumulate(const Slice<T> &a, const Slice<T> &b) {
#pragma unroll
    for (u32 k = 0; k < DEPTH; k++) {
      Vector<T> x[ROWS / V], y[COLS / V];
#pragma unroll
      for (u32 r = 0; r < ROWS; r += V) x[r / V] = a.at[k][row(r) / V];
#pragma unroll
      for (u32 c = 0; c < COLS; c += V) y[c / V] = b.at[k][col(c) / V];
#pragma unroll
      for (u32 r = 0; r < ROWS; r++)
#pragma unroll
        for (u32 c = 0; c < COLS; c++) sums[r][c] = Term::add(sums[r][c], x[r / V].at[r % V], y[c / V].at[c % V]);
    }
  }
};
