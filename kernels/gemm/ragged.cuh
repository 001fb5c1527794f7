// The tile of a product whose operands are unaligned or narrow, and so cannot be read in vectors.
//
// Neighbouring threads read neighbouring elements. They read twice DEPTH steps of k at a time, since a
// shorter unaligned run would waste half of the memory sectors that it touches. Both buffers of an
// operand hold those steps, so there are as many barriers for each step as in tile.cuh.
#pragma once
#include "tile.cuh"

constexpr u32 RAGGED_DEPTH = 2 * DEPTH;

// A RaggedOperand is like an Operand. Threads lie along the direction in which it is contiguous, in runs
// that are the shortest power of two that covers it. A thread's loads then step across that direction.
template <class T> struct RaggedOperand {
  static constexpr u32 THREADS = Tiling<T>::THREADS, LOADS = TILE_SIZE * RAGGED_DEPTH / THREADS;
  const T *data;
  u32 line_stride, k_stride, lines, depth;
  u32 along, across, step; // the place of the thread's first load, and the distance to its next
  T held[LOADS];

  INLINE RaggedOperand(const T *data, u32 line_stride, u32 k_stride, u32 lines, u32 depth)
      : data(data), line_stride(line_stride), k_stride(k_stride), lines(min(lines, TILE_SIZE)), depth(depth) {
    u32 shift = 0;
    while (1u << shift < run_length(0)) shift++;
    along = threadIdx.x & ((1u << shift) - 1), across = threadIdx.x >> shift, step = THREADS >> shift;
  }

  INLINE bool along_k() const { return k_stride == 1; }
  INLINE u32 steps_from(u32 first_k) const { return min(depth - first_k, RAGGED_DEPTH); }
  INLINE u32 run_length(u32 first_k) const { return along_k() ? steps_from(first_k) : lines; }

  // fetch reads the steps from first_k, with zeros beyond the operand.
  INLINE void fetch(u32 first_k) {
    u32 runs = along >= run_length(first_k) ? 0 : along_k() ? lines : steps_from(first_k);
    u32 stride = along_k() ? line_stride : k_stride, at = first_k * k_stride + along * (along_k() ? 1 : line_stride) + across * stride;
#pragma unroll
    for (u32 l = 0; l < LOADS; l++) held[l] = across + l * step < runs ? data[at + l * step * stride] : 0;
  }

  // put stores what was fetched. It never writes the places that lie beyond the runs.
  INLINE void put(Slice<T> (&slices)[2]) const {
    constexpr u32 PITCH = sizeof(Slice<T>) / sizeof(T) / DEPTH;
    u32 runs = along_k() ? TILE_SIZE : RAGGED_DEPTH, stride = along_k() ? 1 : PITCH;
    u32 at = along * (along_k() ? PITCH : 1) + across * stride;
#pragma unroll
    for (u32 l = 0; l < LOADS; l++)
      if (across + l * step < runs) reinterpret_cast<T *>(slices)[at + l * step * stride] = held[l];
  }
};

template <class T> struct RaggedTile : Tile<T> {
  // compute is like that of Tile, but does not end on a barrier.
  template <class Term> INLINE void compute(Slices<T> &slices, const Product<T> &p, u32 i, u32 j) {
    RaggedOperand<T> a(p.a + p.first_a + i * p.sa.row, p.sa.row, p.sa.col, p.m - i, p.k);
    RaggedOperand<T> b(p.b + p.first_b + j * p.sb.col, p.sb.col, p.sb.row, p.n - j, p.k);
    this->clear();
    a.fetch(0), b.fetch(0);
    for (u32 v = threadIdx.x; v < sizeof(slices) / sizeof(Vector<T>); v += this->THREADS) reinterpret_cast<Vector<T> *>(&slices)[v] = {};
    for (u32 k = 0; k < p.k; k += RAGGED_DEPTH) {
      __syncthreads(); // no thread still uses the slices
      a.put(slices.a), b.put(slices.b);
      __syncthreads();
      if (k + RAGGED_DEPTH < p.k) a.fetch(k + RAGGED_DEPTH), b.fetch(k + RAGGED_DEPTH);
#pragma unroll 1
      for (u32 half = 0; half < 2 && k + half * DEPTH < p.k; half++) this->template accumulate<Term>(slices.a[half], slices.b[half]);
    }
  }
};
