// The part of CUDA C that the kernels use, for a host compiler.
#pragma once

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#include "emulator.h"

#define __global__
#define __device__
// traffic.cc tells loads apart by their instructions, so each call needs a copy of its own, as on a card.
#ifdef __SANITIZE_THREAD__
#define __forceinline__ inline __attribute__((always_inline))
#else
#define __forceinline__ inline
#endif
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) alignas(n)
// Blocks run one at a time, so shared memory is a static section, which is filled with NaNs before
// each block. g++ honours the section attribute only outside templates, so shared memory must be
// declared in the kernel function itself.
#define __shared__ static __attribute__((section("emu_shared")))

// EMULATE makes a kernel launchable. The build adds one for each PTX entry.
#define EMULATE(name) static bool defined_##name = emu::define<name>(#name);

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

// A card faults on a vector that is not aligned to its size. With these alignments, UBSan reports the
// same mistake.
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) double2 { double x, y; };

template <class T> T *dynamic_shared() { return static_cast<T *>(emu::dynamic_shared()); }

#define HERE emu::Site site = {__builtin_FILE(), __builtin_LINE()}

inline void __syncthreads(HERE) { emu::barrier(site); }
inline void __syncwarp(unsigned mask = ~0u, HERE) { emu::exchange(mask, 0, -1, site); }
inline unsigned __ballot_sync(unsigned mask, bool vote, HERE) { return emu::exchange(mask, vote, -1, site); }
inline bool __any_sync(unsigned mask, bool vote, HERE) { return __ballot_sync(mask, vote, site); }

template <class T> T __shfl_sync(unsigned mask, T value, int source, HERE) {
  static_assert(std::is_arithmetic_v<T>);
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = emu::exchange(mask, bits, source & 31, site);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, HERE) {
  return __shfl_sync(mask, value, emu::lane() ^ flip, site);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int delta, HERE) {
  return __shfl_sync(mask, value, emu::lane() - (emu::lane() >= delta ? delta : 0), site);
}

#undef HERE

inline void __trap() { emu::trap(); }

// The emulator switches threads only at barriers and warp exchanges, so a plain update is already
// atomic.
template <class T> T atomicAdd(T *p, T value) { return std::exchange(*p, *p + value); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift & 31);
}

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  unsigned result = 0;
  for (int k = 0; k < 4; k++) result |= unsigned((uint64_t{y} << 32 | x) >> 8 * (selector >> 4 * k & 7) & 0xff) << 8 * k;
  return result;
}

// These work on the two unsigned halves of a word.
inline unsigned __vmaxu2(unsigned a, unsigned b) { return ((a >> 16 > b >> 16 ? a : b) & 0xffff0000) | ((a << 16 > b << 16 ? a : b) & 0xffff); }
inline unsigned __vminu2(unsigned a, unsigned b) { return a ^ b ^ __vmaxu2(a, b); }

// Both arguments must have the same type, because CUDA's mixed overloads silently convert to unsigned.
template <class T> T min(T a, T b) {
  static_assert(std::is_integral_v<T>);
  return a < b ? a : b;
}
template <class T> T max(T a, T b) {
  static_assert(std::is_integral_v<T>);
  return a > b ? a : b;
}

inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

// The compiler fuses ordinary multiplications and additions here, as on a card. A product that has
// passed through rounded is never fused.
template <class T> T rounded(T x) {
  asm("" : "+x"(x));
  return x;
}
inline float __fmul_rn(float a, float b) { return rounded(a * b); }
inline double __dmul_rn(double a, double b) { return rounded(a * b); }

inline float sinpif(float x) { return sin(M_PI * x); }
