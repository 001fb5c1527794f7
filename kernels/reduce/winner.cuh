// Argmax across threads, by the rules of reduce.Argmax.
#pragma once
#include "device.cuh"

// A Winner is a value and its column. With no candidate yet it is NaN and -1,
// which is also what such a row reports.
template <class T> struct Winner {
  T value;
  int col;

  static INLINE Winner none() { return {T(__uint_as_float(0x7fc00000)), -1}; }

  // NaN never wins and ties go to the lowest column, so the order of offers is free.
  INLINE void offer(Winner w) {
    if (w.value > value || (w.value == w.value && (col < 0 || (w.value == value && w.col < col)))) *this = w;
  }

  // fold gives each of a group of lanes, a power of two up to 32, the group's
  // winner. The whole warp must call it.
  INLINE void fold(u32 lanes) {
    for (u32 flip = lanes / 2; flip > 0; flip /= 2)
      offer({__shfl_xor_sync(ALL_LANES, value, flip), __shfl_xor_sync(ALL_LANES, col, flip)});
  }
};
