// What the CUDA kernels of all families share.
//
// A kernel takes one pointer per region, each aligned to 16 bytes, and then
// 32-bit scalars. A region holds at most 1 GiB, so an index into one fits 32 bits.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;

// Launch bounds make the compiler fit a block's registers into a multiprocessor.
#define KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#define INLINE __device__ __forceinline__

constexpr u32 WARP = 32, ALL_LANES = 0xffffffff;

#ifdef __CUDACC__ // the emulator brings its own
template <class T> INLINE T *dynamic_shared() {
  extern __shared__ __align__(16) u8 dynamic_bytes[];
  return reinterpret_cast<T *>(dynamic_bytes);
}
#endif

// block_number numbers the blocks of a grid that kernels.Grid laid out. The
// last few may lie beyond the work.
INLINE u32 block_number() { return blockIdx.y * gridDim.x + blockIdx.x; }

// warp_sum gives every lane the total. All 32 lanes must call it.
template <class T> INLINE T warp_sum(T x) {
#pragma unroll
  for (int flip = WARP / 2; flip > 0; flip /= 2) x += __shfl_xor_sync(ALL_LANES, x, flip);
  return x;
}
