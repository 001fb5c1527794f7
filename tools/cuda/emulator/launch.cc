// The driver's calls for modules and launches, with the limits of a card.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>
#include <sstream>

#include "context.h"

using namespace emu;

namespace {

std::map<std::string, Kernel> &kernels() {
  static std::map<std::string, Kernel> all;
  return all;
}

// The sizes and the layout of the next launch's arguments, as the host has described them.
thread_local std::vector<size_t> region_sizes;
thread_local std::string layout;
// The source of the next module, if NVRTC compiled that module.
thread_local std::optional<Source> next_source;

// parse reads the signature, launch bounds and static shared memory of each entry.
void parse(const char *ptx, CUmod_st &module) {
  std::istringstream lines(ptx);
  CUfunc_st *f = nullptr;
  char name[1024];
  unsigned n;
  for (std::string line; std::getline(lines, line);) {
    if (size_t at = line.find(".entry "); at != line.npos && sscanf(line.c_str() + at, ".entry %1023[^(]", name) == 1) {
      f = &module.functions[name];
      f->name = name;
      f->kernel = kernels().count(name) ? &kernels()[name] : nullptr;
    } else if (!f) {
      continue;
    } else if (line == "}") {
      f = nullptr;
    } else if (line.find(f->name + "_param_") != line.npos && sscanf(line.c_str(), " .param .align %*u .b8 %*[^[][%u]", &n) == 1) {
      f->widths.push_back(8 * n);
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

// check_regions checks that a launch's regions are aligned device memory, and that they do not overlap
// in a way that __restrict__ forbids.
void check_regions(const CUctx_st &c, const Launch &l) {
  for (size_t i = 0; i < l.sizes.size(); i++) {
    if (!l.sizes[i]) continue;
    if (!inside(c.device, l.args[i], l.sizes[i])) die("region %zu of %s is not device memory", i, l.name.c_str());
    if (l.args[i] % 16) die("region %zu of %s is not aligned to 16 bytes", i, l.name.c_str());
    for (size_t j = 0; j < i; j++) {
      bool overlap = l.sizes[j] && l.args[i] < l.args[j] + l.sizes[j] && l.args[j] < l.args[i] + l.sizes[i];
      if (overlap && l.access[i] != l.access[j] && l.access[i] != 'b' && l.access[j] != 'b') die("regions %zu and %zu of %s overlap, and one is read-only", j, i, l.name.c_str());
    }
  }
}

// read_arguments copies a launch's arguments. It returns false if their layout, which the host has
// described, does not match the kernel's parameters.
bool read_arguments(Launch &l, void **args) {
  const Kernel &k = *l.kernel;
  size_t i = 0, region = 0;
  for (size_t at = 0; at < layout.size(); at++, i++) {
    std::string letters(1, layout[at]);
    if (letters == "{") {
      letters = layout.substr(at + 1, layout.find('}', at) - at - 1);
      at += letters.size() + 1;
    }
    if (i == k.signature.size()) return false;
    size_t first = l.args.size(), words = (k.widths[i] + 7) / 8, bytes = 0;
    l.args.resize(first + words), l.sizes.resize(first + words), l.access.append(words, k.signature[i]);
    for (char letter : letters) {
      if (bytes >= k.widths[i] || (letter == 'p' && strchr("sd", k.signature[i]))) return false;
      if (letter == 'p') l.sizes[first + bytes / 8] = region_sizes[region++];
      bytes += letter == '4' ? 4 : 8;
    }
    if (bytes < k.widths[i] || bytes >= k.widths[i] + 4) return false;
    memcpy(&l.args[first], args[i], k.widths[i]);
    if (strchr("rw", k.signature[i]) && letters != "p" && l.args[first]) return false;
  }
  return i == k.signature.size();
}

} // namespace

void emu::define(const char *name, Kernel kernel) {
  if (!kernels().emplace(name, kernel).second) die("two kernels are named %s", name);
}

// The Go driver recognises the emulator by this symbol.
extern "C" void gpukitEmulatorDescribe(const size_t *sizes, size_t regions, const char *letters) {
  region_sizes.assign(sizes, sizes + regions);
  layout = letters;
}

extern "C" void gpukitEmulatorSource(const char *text, const char *entry, const char *symbol, bool unfused) {
  next_source = Source{text, entry, symbol, unfused};
}

CUresult cuModuleLoadData(CUmodule *m, const void *image) {
  std::optional<Source> source = std::exchange(next_source, std::nullopt);
  CURRENT;
  if (fault("no-compiler")) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  const char *ptx = static_cast<const char *>(image);
  if (!strstr(ptx, ".target sm_70\n") && !(fault("hopper") && strstr(ptx, ".target sm_90\n"))) return CUDA_ERROR_INVALID_PTX;
  if (!strstr(ptx, ".version 8.1\n")) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  parse(ptx, *(*m = &c.modules.emplace_back()));
  if (source) {
    CUfunc_st &f = (*m)->functions[source->symbol];
    f.kernel = compile(*source);
    if (!f.max_threads) f.max_threads = 1024; // users need not state launch bounds
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule m) {
  CURRENT;
  if (c.stream && !c.stream->queue.empty()) die("a module was unloaded while work is queued");
  return c.modules.remove_if([m](const CUmod_st &loaded) { return &loaded == m; }), CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule m, const char *name) {
  CURRENT;
  if (!m->functions.count(name)) return CUDA_ERROR_NOT_FOUND;
  CUfunc_st &f = *(*out = &m->functions[name]);
  if (!f.kernel) die("%s is in the PTX but was not compiled into the emulator", name);
  std::vector<int> widths;
  for (size_t bytes : f.kernel->widths) widths.push_back(8 * bytes);
  if (widths != f.widths) die("the parameters of %s differ between its source and its PTX", name);
  if (!f.max_threads) die("%s has no __launch_bounds__, so its registers may not fit a block", name);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void **args, void **) {
  ON_STREAM(s);
  Launch l{f->name, f->kernel, {gx, gy, gz}, {bx, by, bz}, shared, order(), {}, {}, {}};
  if (!l.grid.volume() || gx > INT32_MAX || gy > 65535 || gz > 65535) return CUDA_ERROR_INVALID_VALUE;
  if (!l.block.volume() || l.block.volume() > std::min<size_t>(f->max_threads, 1024) || bz > 64) return CUDA_ERROR_INVALID_VALUE;
  if (f->shared + shared > 48 << 10) return CUDA_ERROR_INVALID_VALUE;

  if (!read_arguments(l, args))
    die("%s takes (%s) and was given %zu regions and %zu scalars", l.name.c_str(), f->kernel->signature.c_str(), region_sizes.size(),
        size_t(std::count_if(layout.begin(), layout.end(), isdigit)));
  check_regions(c, l);

  s->queue.push_back([&c, l, fail = fault("launch")] {
    std::list<Window> windows;
    for (size_t i = 0; i < l.sizes.size(); i++)
      if (l.sizes[i]) windows.emplace_back(l.args[i], l.sizes[i]);
    if (fail || !run(l)) c.failure = CUDA_ERROR_LAUNCH_FAILED;
  });
  return CUDA_SUCCESS;
}
