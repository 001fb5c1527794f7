// Counts how a launch uses device memory, in the emulator that `make TRAFFIC=1` builds. Its kernels are compiled
// with ThreadSanitizer's instrumentation, which calls a function for every access. This file supplies those
// functions in place of the sanitizer's library.
//
// A card serves a load of a whole warp at once, in sectors of 32 bytes. Such a request is taken to be the nth
// execution of one instruction by each lane of a warp. Requests are recorded in a sample of the blocks. While
// GPUKIT_EMULATOR_SAMPLE is set the other blocks do not run at all, so the results are wrong.
#include <algorithm>
#include <bitset>
#include <cstdio>
#include <map>
#include <regex>
#include <tuple>

#include "emulator.h"

extern dim3 threadIdx, blockDim;

namespace emu {
namespace {

constexpr size_t sector_bytes = 32;
constexpr size_t sampled_blocks = 16; // in which the requests are recorded

struct Region {
  uintptr_t start;
  size_t size, sectors, used;
};

const Launch *launch;
std::vector<Region> regions;
size_t blocks, samples, threads, bytes;
bool sampling, only_samples;
std::bitset<1024> working; // the block's threads that have accessed device memory
std::map<const void *, unsigned> executions[1024];
// The bytes that the lanes read, by region, instruction, warp, execution and sector.
std::map<std::tuple<Region *, const void *, unsigned, unsigned, uintptr_t>, size_t> requests;

void access(const void *p, size_t size, const void *load) {
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (!launch || (!sampling && working[thread])) return;
  uintptr_t address = reinterpret_cast<uintptr_t>(p);
  auto r = std::find_if(regions.begin(), regions.end(), [=](const Region &r) { return address - r.start < r.size; });
  if (r == regions.end()) return;
  working[thread] = true;
  if (!sampling) return;
  bytes += size;
  if (load) requests[{&*r, load, thread / 32, executions[thread][load]++, address / sector_bytes}] += size;
}

// The blocks between two samples are odd in number, so that the samples do not all fall into one column of a grid.
bool is_sampled(size_t block) { return block % (launch->grid.volume() / sampled_blocks | 1) == 0; }

// buffer_name returns the name that generated code gives its ith buffer in a comment.
std::string buffer_name(size_t i) {
  std::smatch found;
  std::regex_search(launch->kernel->source, found, std::regex("b" + std::to_string(i) + ", // \"([a-z ]*)\""));
  return found.str(1);
}

} // namespace

void traffic::begin(const Launch &l) {
  launch = &l, blocks = samples = threads = bytes = 0, sampling = true;
  only_samples = getenv("GPUKIT_EMULATOR_SAMPLE");
  regions.clear();
  for (size_t i = 0; i < l.sizes.size(); i++)
    if (l.sizes[i]) regions.push_back({l.args[i], l.sizes[i], 0, 0});
}

bool traffic::skips_block() { return only_samples && !sampling; }

void traffic::end_block() {
  for (auto &[request, size] : requests) std::get<0>(request)->sectors++, std::get<0>(request)->used += std::min(size, sector_bytes);
  if (sampling)
    for (auto &counts : executions) counts.clear();
  threads += working.count(), samples += sampling, sampling = is_sampled(++blocks);
  working.reset();
  requests.clear();
}

// end appends one line of JSON to the file that GPUKIT_EMULATOR_TRAFFIC names, with the samples scaled to all blocks.
void traffic::end() {
  const char *path = getenv("GPUKIT_EMULATOR_TRAFFIC");
  FILE *file = path ? fopen(path, "a") : nullptr;
  if (!file) die("GPUKIT_EMULATOR_TRAFFIC must name a file that can be written");
  auto scaled = [](size_t n) { return n * blocks / std::max<size_t>(samples, 1); };
  fprintf(file, R"({"kernel": "%s", "threads": %zu, "bytes": %zu, "buffers": [)", launch->name.c_str(),
          only_samples ? scaled(threads) : threads, scaled(bytes));
  for (size_t i = 0; i < regions.size(); i++)
    fprintf(file, R"(%s{"name": "%s", "sectors": %zu, "used": %zu})", i ? ", " : "", buffer_name(i).c_str(), scaled(regions[i].sectors),
            scaled(regions[i].used));
  fputs("]}\n", file);
  fclose(file);
  launch = nullptr;
}

} // namespace emu

#define HOOKS(size) \
  extern "C" void __tsan_read##size(void *p) { emu::access(p, size, __builtin_return_address(0)); } \
  extern "C" void __tsan_write##size(void *p) { emu::access(p, size, nullptr); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

extern "C" void __tsan_read_range(void *p, size_t size) { emu::access(p, size, __builtin_return_address(0)); }
extern "C" void __tsan_write_range(void *p, size_t size) { emu::access(p, size, nullptr); }
extern "C" void __tsan_init() {}
