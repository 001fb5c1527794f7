// The driver's calls for modules and launches, with the limits of a card.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "context.h"

using namespace emu;

namespace {

std::map<std::string, Kernel> &kernels() {
  static std::map<std::string, Kernel> all;
  return all;
}

// What the host has said of its next launch.
thread_local std::vector<size_t> region_sizes;
thread_local size_t scalar_count;

// parse reads the signature, launch bounds and static shared memory of each entry.
void parse(const char *ptx, CUmod_st &module) {
  std::istringstream lines(ptx);
  CUfunc_st *f = nullptr;
  char name[128];
  unsigned n;
  for (std::string line; std::getline(lines, line);) {
    if (sscanf(line.c_str(), ".visible .entry %127[^(]", name) == 1) {
      f = &module.functions[name];
      f->name = name;
      f->kernel = kernels().count(name) ? &kernels()[name] : nullptr;
    } else if (!f) {
      continue;
    } else if (line == "}") {
      f = nullptr;
    } else if (line.find(f->name + "_param_") != line.npos && sscanf(line.c_str(), " .param .%*c%u", &n) == 1) {
      f->widths.push_back(n);
    } else if (sscanf(line.c_str(), ".maxntid %u", &n) == 1) {
      f->max_threads = n;
    } else if (sscanf(line.c_str(), " .shared .align %*u .b8 %*[^[][%u]", &n) == 1) {
      f->shared += n;
    }
  }
}

Order order() {
  const char *asked = getenv("GPUKIT_EMULATOR_ORDER");
  if (!asked || !strcmp(asked, "forward")) return Order::forward;
  if (!strcmp(asked, "reverse")) return Order::reverse;
  if (!strcmp(asked, "shuffled")) return Order::shuffled;
  die("GPUKIT_EMULATOR_ORDER is forward, reverse or shuffled, not %s", asked);
}

// check_regions holds a launch to what __restrict__ promises the compiler.
void check_regions(const CUctx_st &c, const Launch &l) {
  const std::string &signature = l.kernel->signature;
  for (size_t i = 0; i < l.sizes.size(); i++) {
    if (!inside(c.device, l.args[i], l.sizes[i])) die("region %zu of %s is not device memory", i, l.name.c_str());
    if (l.args[i] % 16) die("region %zu of %s is not aligned to 16 bytes", i, l.name.c_str());
    for (size_t j = 0; j < i; j++) {
      bool overlap = l.args[i] < l.args[j] + l.sizes[j] && l.args[j] < l.args[i] + l.sizes[i];
      if (overlap && signature[i] != signature[j]) die("regions %zu and %zu of %s overlap, and one is read-only", j, i, l.name.c_str());
    }
  }
}

} // namespace

void emu::define(const char *name, Kernel kernel) {
  if (!kernels().emplace(name, kernel).second) die("two kernels are named %s", name);
}

// The back end knows the emulator by this symbol.
extern "C" void gpukitEmulatorDescribe(const size_t *sizes, size_t regions, size_t scalars) {
  region_sizes.assign(sizes, sizes + regions);
  scalar_count = scalars;
}

CUresult cuModuleLoadData(CUmodule *m, const void *image) {
  CURRENT;
  if (fault("no-compiler")) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  const char *ptx = static_cast<const char *>(image);
  if (!strstr(ptx, ".target sm_70\n")) return CUDA_ERROR_INVALID_PTX;
  if (!strstr(ptx, ".version 8.1\n")) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  parse(ptx, *(*m = &c.modules.emplace_back()));
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule m, const char *name) {
  CURRENT;
  if (!m->functions.count(name)) return CUDA_ERROR_NOT_FOUND;
  CUfunc_st &f = *(*out = &m->functions[name]);
  if (!f.kernel) die("%s is in the PTX but was not compiled into the emulator", name);
  std::vector<int> widths;
  for (char letter : f.kernel->signature) widths.push_back(letter == 's' ? 32 : 64);
  if (widths != f.widths) die("the parameters of %s differ between its source and its PTX", name);
  if (!f.max_threads) die("%s has no __launch_bounds__, so its registers may not fit a block", name);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void **args, void **) {
  ON_STREAM(s);
  Launch l{f->name, f->kernel, {gx, gy, gz}, {bx, by, bz}, shared, order(), {}, region_sizes};
  if (!l.grid.volume() || gx > INT32_MAX || gy > 65535 || gz > 65535) return CUDA_ERROR_INVALID_VALUE;
  if (!l.block.volume() || l.block.volume() > std::min<size_t>(f->max_threads, 1024) || bz > 64) return CUDA_ERROR_INVALID_VALUE;
  if (f->shared + shared > 48 << 10) return CUDA_ERROR_INVALID_VALUE;

  std::vector<int> widths(l.sizes.size(), 64);
  widths.resize(widths.size() + scalar_count, 32);
  if (widths != f->widths)
    die("%s takes (%s) and was given %zu regions and %zu scalars", l.name.c_str(), f->kernel->signature.c_str(), l.sizes.size(), scalar_count);
  for (size_t i = 0; i < widths.size(); i++) memcpy(&l.args.emplace_back(), args[i], widths[i] / 8);
  check_regions(c, l);

  s->queue.push_back([&c, l, fail = fault("launch")] {
    std::list<Window> windows;
    for (size_t i = 0; i < l.sizes.size(); i++) windows.emplace_back(l.args[i], l.sizes[i]);
    if (fail || !run(l)) c.failure = CUDA_ERROR_LAUNCH_FAILED;
  });
  return CUDA_SUCCESS;
}
