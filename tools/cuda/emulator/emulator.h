// A stand-in for libcuda.so.1, for tests only. It runs the kernels' CUDA C
// sources, compiled for the host with sanitizers. It reads their PTX for
// signatures and limits, and never executes it.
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

// die reports what a card would leave undefined, and ends the process.
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct Kernel {
  // One letter a parameter: r reads a region, w may write one, s is a scalar.
  std::string signature;
  void (*call)(const uint64_t *args);
};

void define(const char *name, Kernel kernel);

template <class T> T argument(const uint64_t &bits) {
  static_assert(std::is_pointer_v<T> || sizeof(T) == 4, "a kernel takes pointers and 32-bit scalars");
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T> constexpr char letter = !std::is_pointer_v<T> ? 's' : std::is_const_v<std::remove_pointer_t<T>> ? 'r' : 'w';

template <auto F, class... T, size_t... I> Kernel adapt(void (*)(T...), std::index_sequence<I...>) {
  return {{letter<T>...}, [](const uint64_t *args) { F(argument<T>(args[I])...); }};
}

template <auto F, class... T> bool define(const char *name, void (*f)(T...)) {
  define(name, adapt<F>(f, std::index_sequence_for<T...>{}));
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
  std::vector<size_t> sizes; // of the regions
};

// run executes a launch. It returns false if a thread trapped.
bool run(const Launch &launch);

// What a running thread calls. A site names the call in the source.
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
