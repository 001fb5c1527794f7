// The types and helpers of rendered programs. LANES is defined before this text. A name that
// starts with s_ is for one value, and a name that starts with v_ is for a vector of LANES
// values. An s_bool is 0 or 1, and each lane of a v_bool is 0 or -1.
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
// __builtin_expect alone means one time in ten, so a loop with a few checks would look cold.
#if __GNUC__ >= 9 || __clang_major__ >= 11
#define UNLIKELY(x) __builtin_expect_with_probability(!!(x), 0, 0.9999)
#else
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#endif
#define EACH_LANE for (int l = 0; l < LANES; l++)
#define ALL_LANES ((1u << LANES) - 1)

#define TYPE(T, C) \
    typedef C s_##T; \
    typedef C v_##T __attribute__((vector_size(LANES * sizeof(C)))); \
    INLINE v_##T v_read_##T(const C *p) { v_##T v; __builtin_memcpy(&v, p, sizeof v); return v; } \
    INLINE void v_write_##T(C *p, v_##T v) { __builtin_memcpy(p, &v, sizeof v); }
#ifdef WIDE_MASKS
TYPE(bool, int64_t)
#else
TYPE(bool, int32_t)
#endif
TYPE(uint8, uint8_t)
TYPE(uint16, uint16_t)
TYPE(int32, int32_t)
TYPE(uint32, uint32_t)
TYPE(int64, int64_t)
TYPE(uint64, uint64_t)
TYPE(float32, float)
TYPE(float64, double)

// PERMUTE returns the vector whose lane l is lane from[l] % LANES of v.
#ifdef __clang__
#define PERMUTE(v, from) ({ __typeof__(v) r; EACH_LANE r[l] = v[from[l] & (LANES - 1)]; r; })
#else
#define PERMUTE(v, from) __builtin_shuffle(v, from)
#endif

// I is the signed integer type of T's size. Subtracting zero keeps the sign of a zero.
#define REGISTER(T, I) \
    INLINE v_##T v_splat_##T(s_##T x) { return x - (v_##T){0}; } \
    INLINE v_##T v_permute_##T(v_##T v, v_int32 lanes) { v_##I from = __builtin_convertvector(lanes, v_##I); return PERMUTE(v, from); } \
    INLINE v_##T v_select_##T(v_bool c, v_##T a, v_##T b) { \
        v_##I m = __builtin_convertvector(c, v_##I); \
        return (v_##T)((m & (v_##I)a) | (~m & (v_##I)b)); \
    }
REGISTER(bool, bool)
REGISTER(int32, int32)
REGISTER(uint32, int32)
REGISTER(int64, int64)
REGISTER(uint64, int64)
REGISTER(float32, int32)
REGISTER(float64, int64)

// v_lane_numbers returns 0, 1, 2 and so on.
INLINE v_uint32 v_lane_numbers(void) {
    static const uint32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return v_read_uint32(numbers);
}

// GCC converts between bytes and words lane by lane, unless it is done in two steps.
INLINE v_uint32 v_widen(v_uint8 v) { return __builtin_convertvector(__builtin_convertvector(v, v_uint16), v_uint32); }
INLINE v_uint8 v_narrow(v_uint32 v) { return __builtin_convertvector(__builtin_convertvector(v, v_uint16), v_uint8); }

#if defined(__AVX512F__)
#define X86_BYTES 64
#define ROUND "vrndscale"
#elif defined(__AVX2__)
#define X86_BYTES 32
#define ROUND "vround"
#else
#define X86_BYTES 0
#endif

// stream writes the vector at v to p with non-temporal stores, which do not fetch the cache line first.
// Where it cannot, it uses ordinary stores. end_streaming makes the stores visible to other threads.
INLINE void stream(void *p, const void *v, int size) {
#if X86_BYTES
    typedef float part __attribute__((vector_size(X86_BYTES), may_alias));
    if (size % X86_BYTES == 0 && (uintptr_t)p % X86_BYTES == 0) {
        for (int k = 0; k < size / X86_BYTES; k++) {
            part x;
            __builtin_memcpy(&x, (const char *)v + k * X86_BYTES, X86_BYTES);
            __asm__("vmovntps %1, %0" : "=m"(((part *)p)[k]) : "x"(x));
        }
        return;
    }
#endif
    __builtin_memcpy(p, v, size);
}

INLINE void end_streaming(void) {
#if X86_BYTES
    __asm__ volatile("sfence" ::: "memory");
#endif
}

// v_bits returns a mask as one bit for each lane.
INLINE uint32_t v_bits(v_bool mask) {
    v_int32 m = __builtin_convertvector(mask, v_int32);
#if X86_BYTES == 64 && LANES == 16
    uint16_t bits;
    __asm__("vpmovd2m %1, %0" : "=k"(bits) : "v"(m));
#elif LANES >= 4 && 4 * LANES <= X86_BYTES
    uint32_t bits;
    __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(m));
#else
    uint32_t bits = 0;
    EACH_LANE bits |= m[l] & (1u << l);
#endif
    return bits;
}

// mulHigh returns the high half of a product. Vector units multiply only 32 bits by 32.
INLINE s_uint32 s_mulHigh_uint32(s_uint32 a, s_uint32 b) { return (uint64_t)a * b >> 32; }
INLINE s_uint64 s_mulHigh_uint64(s_uint64 a, s_uint64 b) { return (unsigned __int128)a * b >> 64; }
// mulLow is a * b, written so that the compiler takes it from the same instruction as the high half.
INLINE s_uint64 s_mulLow_uint64(s_uint64 a, s_uint64 b) { unsigned __int128 product = (unsigned __int128)a * b; return product; }
INLINE v_uint64 v_mulHigh_uint64(v_uint64 a, v_uint64 b) { EACH_LANE a[l] = s_mulHigh_uint64(a[l], b[l]); return a; }
#if LANES >= 4 && 4 * LANES <= X86_BYTES
INLINE v_uint32 v_mulHigh_uint32(v_uint32 a, v_uint32 b) {
    typedef uint64_t pairs __attribute__((vector_size(4 * LANES)));
    pairs even, odd;
    __asm__("vpmuludq %2, %1, %0" : "=v"(even) : "v"(a), "v"(b));
    __asm__("vpmuludq %2, %1, %0" : "=v"(odd) : "v"((pairs)a >> 32), "v"((pairs)b >> 32));
    return (v_uint32)(even >> 32 | (odd & 0xffffffff00000000));
}
#else
INLINE v_uint32 v_mulHigh_uint32(v_uint32 a, v_uint32 b) { EACH_LANE a[l] = s_mulHigh_uint32(a[l], b[l]); return a; }
#endif

// U is the unsigned integer type of T's size, and F is the suffix of libm's functions for T. The
// minimum of equal or unordered operands is the union of their bits, which gives -0 and NaN as
// in Go.
#define SCALAR_FLOAT(T, U, F) \
    INLINE s_##U s_bits_##T(s_##T x) { s_##U u; __builtin_memcpy(&u, &x, sizeof u); return u; } \
    INLINE s_##T s_from_bits_##T(s_##U u) { s_##T x; __builtin_memcpy(&x, &u, sizeof u); return x; } \
    INLINE s_##T s_sqrt_##T(s_##T a) { return __builtin_sqrt##F(a); } \
    INLINE s_##T s_floor_##T(s_##T a) { return __builtin_floor##F(a); } \
    INLINE s_##T s_ceil_##T(s_##T a) { return __builtin_ceil##F(a); } \
    INLINE s_##T s_trunc_##T(s_##T a) { return __builtin_trunc##F(a); } \
    INLINE s_##T s_mulAdd_##T(s_##T a, s_##T b, s_##T c) { return __builtin_fma##F(a, b, c); } \
    INLINE s_##T s_rem_##T(s_##T a, s_##T b) { return __builtin_fmod##F(a, b); } \
    INLINE s_##T s_min_##T(s_##T a, s_##T b) { return s_from_bits_##T(s_bits_##T(a < b ? a : b) | s_bits_##T(b < a ? b : a)); } \
    INLINE v_##T v_rem_##T(v_##T a, v_##T b) { EACH_LANE a[l] = s_rem_##T(a[l], b[l]); return a; }
SCALAR_FLOAT(float32, uint32, f)
SCALAR_FLOAT(float64, uint64, )

// These loops leave the choice of instructions to the compiler's vectoriser.
#define PORTABLE_FLOAT(T) \
    INLINE v_##T v_sqrt_##T(v_##T a) { EACH_LANE a[l] = s_sqrt_##T(a[l]); return a; } \
    INLINE v_##T v_floor_##T(v_##T a) { EACH_LANE a[l] = s_floor_##T(a[l]); return a; } \
    INLINE v_##T v_ceil_##T(v_##T a) { EACH_LANE a[l] = s_ceil_##T(a[l]); return a; } \
    INLINE v_##T v_trunc_##T(v_##T a) { EACH_LANE a[l] = s_trunc_##T(a[l]); return a; } \
    INLINE v_##T v_mulAdd_##T(v_##T a, v_##T b, v_##T c) { EACH_LANE a[l] = s_mulAdd_##T(a[l], b[l], c[l]); return a; } \
    INLINE v_##T v_min_##T(v_##T a, v_##T b) { EACH_LANE a[l] = s_min_##T(a[l], b[l]); return a; }

// On x86 each of these is an instruction with the suffix S. They are written as assembly because
// including immintrin.h would take several times as long as the rest of a build.
#define X86_UNARY(NAME, T, INSTRUCTION) \
    INLINE v_##T v_##NAME##_##T(v_##T a) { v_##T r; __asm__(INSTRUCTION " %1, %0" : "=v"(r) : "v"(a)); return r; }
#define X86_FLOAT(T, U, S) \
    X86_UNARY(sqrt, T, "vsqrt" S) \
    X86_UNARY(floor, T, ROUND S " $9,") \
    X86_UNARY(ceil, T, ROUND S " $10,") \
    X86_UNARY(trunc, T, ROUND S " $11,") \
    INLINE v_##T v_mulAdd_##T(v_##T a, v_##T b, v_##T c) { __asm__("vfmadd213" S " %2, %1, %0" : "+v"(a) : "v"(b), "v"(c)); return a; } \
    INLINE v_##T v_lesser_##T(v_##T a, v_##T b) { v_##T r; __asm__("vmin" S " %2, %1, %0" : "=v"(r) : "v"(a), "v"(b)); return r; } \
    INLINE v_##T v_min_##T(v_##T a, v_##T b) { return (v_##T)((v_##U)v_lesser_##T(a, b) | (v_##U)v_lesser_##T(b, a)); }

#if LANES >= 4 && 4 * LANES <= X86_BYTES
X86_FLOAT(float32, uint32, "ps")
#else
PORTABLE_FLOAT(float32)
#endif
#if LANES >= 2 && 8 * LANES <= X86_BYTES
X86_FLOAT(float64, uint64, "pd")
#else
PORTABLE_FLOAT(float64)
#endif

// go_eval is ir.Eval for a function of one float. It computes the sines and cosines of arguments
// that are too large for the series.
static uint64_t (*go_eval)(uint64_t op, uint64_t type, uint64_t bits);
void set_go_eval(uint64_t (*f)(uint64_t, uint64_t, uint64_t)) { go_eval = f; }
