// Arithmetic on the two 16-bit halves of a word.
//
// Hopper has instructions for this (DPX). Earlier cards compare two halves at once only as float16
// numbers. Those are ordered like their bits if they are positive and finite, so every half must be
// below HALF_LIMIT.
#pragma once
#include "device.cuh"

constexpr u32 BOTH = 0x00010001; // times a number below 2^16, it gives that in both halves
constexpr int HALF_LIMIT = 0x7c00;

INLINE u32 blend(u32 mask, u32 set, u32 clear) { return (set & mask) | (clear & ~mask); }

// Each kind of card has its own form of four functions:
//
//   max_halves(a, b) is max(a, b) in each half.
//   add_max(a, b, c) is max(a + b, c) in each half.
//   halves_with(x, bits) is 0xffff in each half of x that has any of the bits.
//   add_where(a, x, bits, amount) adds amount to those halves of a.
#if __CUDA_ARCH__ >= 900

INLINE u32 max_halves(u32 a, u32 b) { return __vmaxu2(a, b); }
INLINE u32 add_max(u32 a, u32 b, u32 c) { return __viaddmax_u16x2(a, b, c); }
INLINE u32 halves_with(u32 x, u32 bits) { return __vminu2(x & bits * BOTH, BOTH) * 0xffff; }
INLINE u32 add_where(u32 a, u32 x, u32 bits, int amount) { return a + __vminu2(x & bits * BOTH, BOTH) * u32(amount); }

#else

// greater_halves is 0xffff in each half in which a > b.
INLINE u32 greater_halves(u32 a, u32 b) {
  u32 mask = 0;
#ifdef __CUDACC__
  asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(mask) : "r"(a), "r"(b));
#else // the emulator, which also checks the limit
  for (u32 half : {0x0000ffffu, 0xffff0000u}) {
    if (max(a & half, b & half) >= (HALF_LIMIT * BOTH & half)) __trap();
    if ((a & half) > (b & half)) mask |= half;
  }
#endif
  return mask;
}

INLINE u32 max_halves(u32 a, u32 b) { return blend(greater_halves(a, b), a, b); }
INLINE u32 add_max(u32 a, u32 b, u32 c) { return max_halves(a + b, c); }
INLINE u32 halves_with(u32 x, u32 bits) { return greater_halves(x & bits * BOTH, 0); }

// 0xffff · BOTH is −1 modulo 2^32, so this takes one multiply-add. Written in C, it would be factored
// into two instructions.
INLINE u32 add_where(u32 a, u32 x, u32 bits, int amount) {
  u32 mask = halves_with(x, bits), factor = u32(-amount) * BOTH;
#ifdef __CUDACC__
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(a) : "r"(mask), "r"(factor));
  return a;
#else
  return a + mask * factor;
#endif
}

#endif
