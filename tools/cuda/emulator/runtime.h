// The parts of CUDA C, beyond language.h, that a source compiled at run time may use.
#include "language.h"

#define __host__
#define __constant__ static const

extern "C" __attribute__((weak, visibility("hidden"))) char __start_emu_shared[], __stop_emu_shared[];
static char emulator_shared_anchor __attribute__((used, section("emu_shared"))); // the section always exists

// EXPORT hands the source's kernel to the emulator.
#define EXPORT(...) \
  extern "C" void emulator_export(emu::Kernel *kernel) { \
    *kernel = emu::adapt<__VA_ARGS__>(__VA_ARGS__); \
    kernel->shared_start = __start_emu_shared; \
    kernel->shared_stop = __stop_emu_shared; \
  }

constexpr int warpSize = 32;

struct alignas(8) float2 { float x, y; };
struct alignas(8) int2 { int x, y; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) int4 { int x, y, z, w; };
struct float3 { float x, y, z; };
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float3 make_float3(float x, float y, float z) { return {x, y, z}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline double2 make_double2(double x, double y) { return {x, y}; }

template <class T> T __ldg(const T *p) { return *p; }
inline void __threadfence() {}

template <class T>
T __shfl_down_sync(unsigned mask, T value, int delta, emu::Site site = {__builtin_FILE(), __builtin_LINE()}) {
  return __shfl_sync(mask, value, emu::lane() + (emu::lane() + delta < 32 ? delta : 0), site);
}

// Every thread votes before the first barrier and reads before the second. The vote is cleared before the third.
inline int __syncthreads_or(int vote, emu::Site site = {__builtin_FILE(), __builtin_LINE()}) {
  static bool any;
  any |= vote != 0;
  emu::barrier(site);
  bool result = any;
  emu::barrier(site);
  any = false;
  emu::barrier(site);
  return result;
}

// These take the type of the memory, to which CUDA's overloads convert the value.
template <class T> using Value = std::enable_if_t<true, T>;
inline int atomicAdd(int *p, int value) { return std::exchange(*p, int(unsigned(*p) + unsigned(value))); }
inline unsigned atomicAdd(unsigned *p, unsigned value) { return std::exchange(*p, *p + value); }
inline float atomicAdd(float *p, float value) { return std::exchange(*p, *p + value); }
inline double atomicAdd(double *p, double value) { return std::exchange(*p, *p + value); }
template <class T> T atomicSub(T *p, Value<T> value) { return std::exchange(*p, T(unsigned(*p) - unsigned(value))); }
template <class T> T atomicExch(T *p, Value<T> value) { return std::exchange(*p, value); }
template <class T> T atomicMin(T *p, Value<T> value) { return std::exchange(*p, min(*p, value)); }
template <class T> T atomicMax(T *p, Value<T> value) { return std::exchange(*p, max(*p, value)); }
template <class T> T atomicAnd(T *p, Value<T> value) { return std::exchange(*p, *p & value); }
template <class T> T atomicOr(T *p, Value<T> value) { return std::exchange(*p, *p | value); }
template <class T> T atomicXor(T *p, Value<T> value) { return std::exchange(*p, *p ^ value); }
template <class T> T atomicCAS(T *p, Value<T> old, Value<T> value) { return std::exchange(*p, *p == old ? value : *p); }

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }
inline unsigned min(unsigned a, int b) { return min(a, unsigned(b)); }
inline unsigned min(int a, unsigned b) { return min(unsigned(a), b); }
inline unsigned max(unsigned a, int b) { return max(a, unsigned(b)); }
inline unsigned max(int a, unsigned b) { return max(unsigned(a), b); }

inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t{unsigned(high)} << 32 | unsigned(low)); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }

inline float __fadd_rn(float a, float b) { return rounded(a) + rounded(b); }
inline float __fsub_rn(float a, float b) { return rounded(a) - rounded(b); }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return rounded(a) + rounded(b); }
inline double __dsub_rn(double a, double b) { return rounded(a) - rounded(b); }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __dsqrt_rn(double x) { return sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __fdividef(float a, float b) { return a / b; }
// The host's <math.h> declares these names for itself.
#define __expf expf
#define __logf logf
#define __powf powf
#define __sinf sinf
#define __cosf cosf
