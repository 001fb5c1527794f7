// An emulator of libcuda.so.1, for tests only. It runs the kernels' CUDA C sources, compiled for the
// host with sanitizers. It reads their PTX only for signatures and limits, and never executes the PTX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

struct dim3 {
  unsigned x, y, z;
  size_t volume() const { return size_t{x} * y * z; }
};

namespace emu {

// die reports behaviour that would be undefined on a card, and ends the process.
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct Kernel {
  // The signature has one letter per parameter: r is a read-only region, w a writable region, s a
  // 32-bit scalar, d a 64-bit scalar, and b a struct or a narrower number.
  std::string signature;
  std::vector<size_t> widths; // of each parameter, in bytes
  void (*call)(const uint64_t *args); // each argument takes whole words
  // The static shared memory of a kernel that was compiled at run time.
  char *shared_start = nullptr, *shared_stop = nullptr;
  std::string source; // of such a kernel
};

void define(const char *name, Kernel kernel);

// A Source is CUDA C that the host has passed to NVRTC. Its kernel is called `entry` in the source,
// and `symbol` in the PTX.
struct Source {
  std::string text, entry, symbol;
  bool unfused;
};

// compile builds a source for the host unless it is cached, and loads its kernel.
const Kernel *compile(const Source &source);

template <class T> T argument(const uint64_t *words) {
  alignas(T) char bytes[sizeof(T)];
  __builtin_memcpy(bytes, words, sizeof bytes);
  return *reinterpret_cast<T *>(bytes);
}

// first_word returns the word at which argument I of T... starts.
template <size_t I, class... T> constexpr size_t first_word() {
  size_t sizes[] = {sizeof(T)...}, word = 0;
  for (size_t i = 0; i < I; i++) word += (sizes[i] + 7) / 8;
  return word;
}

template <class T> constexpr char letter = std::is_class_v<T> || sizeof(T) < 4 ? 'b' : sizeof(T) == 4 ? 's' : 'd';
template <class T> constexpr char letter<T *> = std::is_const_v<T> ? 'r' : 'w';

template <auto F, class... T, size_t... I> Kernel adapt(void (*)(T...), std::index_sequence<I...>) {
  return {{letter<T>...}, {sizeof(T)...}, [](const uint64_t *args) { F(argument<T>(args + first_word<I, T...>())...); }};
}

template <auto F, class... T> Kernel adapt(void (*f)(T...)) { return adapt<F>(f, std::index_sequence_for<T...>{}); }

template <auto F> bool define(const char *name) {
  define(name, adapt<F>(F));
  return true;
}

// Order is the order in which blocks, warps and lanes take their turns.
enum class Order { forward, reverse, shuffled };

struct Launch {
  std::string name;
  const Kernel *kernel;
  dim3 grid, block;
  size_t shared;
  Order order;
  std::vector<uint64_t> args;
  std::vector<size_t> sizes; // of the region that each word of args points to; 0 for a scalar
  std::string access;        // for each word of args, its parameter's letter in the signature
};

// run executes a launch. It returns false if a thread trapped.
bool run(const Launch &launch);

// run calls these in the emulator that counts memory traffic. In the usual one they are null.
namespace traffic {
__attribute__((weak)) void begin(const Launch &launch), end_block(), end();
__attribute__((weak)) bool skips_block();
}

// Running threads call the functions below. A Site is the place of such a call in the source.
struct Site {
  const char *file;
  int line;
};
void barrier(Site site);
// exchange returns the value of lane source, or the ballot if source is negative.
uint64_t exchange(unsigned mask, uint64_t value, int source, Site site);
int lane();
void *dynamic_shared();
[[noreturn]] void trap();

} // namespace emu
