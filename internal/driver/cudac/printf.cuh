#line 1 "printf.cuh"
// CUDA's own printf writes to the standard output of the process that drives the card, which may be a
// worker. This one appends a record to a log in device memory, which the caller reads and formats.
//
// Word 0 of the log counts the words that records have claimed, and word 1 the records that did not fit.
// Word 2 is the capacity, and the records follow. A record is its length and then its values, the format
// first. A value is a tag and two words, or the tag 's', a number of bytes and those bytes.
static __device__ unsigned *gpukit_log_pointer;

namespace gpukit_log {
__device__ inline unsigned length(const char *text) {
  unsigned n = 0;
  while (text && n < 4096 && text[n]) n++;
  return n;
}

template <class T> __device__ unsigned size(T) { return 3; }
__device__ inline unsigned size(const char *text) { return 2 + (length(text) + 3) / 4; }
__device__ inline unsigned size(char *text) { return size((const char *)text); }

__device__ inline void tagged(unsigned *&at, char tag, unsigned long long bits) {
  at[0] = tag, at[1] = (unsigned)bits, at[2] = (unsigned)(bits >> 32);
  at += 3;
}
template <class T> __device__ void put(unsigned *&at, T x) { tagged(at, 'i', (unsigned long long)x); }
__device__ inline void put(unsigned *&at, double x) { tagged(at, 'f', __double_as_longlong(x)); }
__device__ inline void put(unsigned *&at, float x) { put(at, (double)x); }
__device__ inline void put(unsigned *&at, const char *text) {
  unsigned n = length(text);
  at[0] = 's', at[1] = n;
  for (unsigned i = 0; i < n; i++) ((char *)(at + 2))[i] = text[i];
  at += 2 + (n + 3) / 4;
}
__device__ inline void put(unsigned *&at, char *text) { put(at, (const char *)text); }
} // namespace gpukit_log

template <class... T> __device__ __noinline__ int gpukit_printf(T... values) {
  unsigned *log = gpukit_log_pointer, n = (1 + ... + gpukit_log::size(values));
  // The first test keeps the count from wrapping round when the log is full.
  unsigned start = *(volatile unsigned *)log > log[2] ? log[2] : atomicAdd(log, n);
  if (start + n > log[2]) {
    atomicAdd(log + 1, 1u);
    return -1;
  }
  unsigned *at = log + 3 + start;
  *at++ = n;
  (gpukit_log::put(at, values), ...);
  return sizeof...(values) - 1;
}
namespace std { using ::gpukit_printf; }
#define printf gpukit_printf
