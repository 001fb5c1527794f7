//go:build cuda && cgo && linux

// This file defines the CUDA driver's entry points and forwards them to libcuda, which is opened at
// run time, so that the program starts on a machine without CUDA. The symbols are hidden, since they
// would otherwise intercept the library's calls to itself.
#pragma GCC visibility push(hidden)
#include "library.h"
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdio.h>

static void *library;

// The init function of package cu ends the process unless this succeeds.
CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

// Quoting takes two macros, so that dlsym gets the names as cuda.h renames them, such as
// cuMemAlloc_v2.
#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)

#define CALLS(X) \
  X(cuDriverGetVersion, (int *v), (v)) \
  X(cuGetErrorString, (CUresult r, const char **s), (r, s)) \
  X(cuDeviceGetCount, (int *n), (n)) \
  X(cuDeviceGet, (CUdevice *d, int i), (d, i)) \
  X(cuDeviceGetName, (char *s, int n, CUdevice d), (s, n, d)) \
  X(cuDeviceGetAttribute, (int *v, CUdevice_attribute a, CUdevice d), (v, a, d)) \
  X(cuCtxCreate, (CUcontext *c, unsigned f, CUdevice d), (c, f, d)) \
  X(cuCtxDestroy, (CUcontext c), (c)) \
  X(cuCtxPushCurrent, (CUcontext c), (c)) \
  X(cuCtxPopCurrent, (CUcontext *c), (c)) \
  X(cuStreamCreate, (CUstream *s, unsigned f), (s, f)) \
  X(cuStreamQuery, (CUstream s), (s)) \
  X(cuStreamSynchronize, (CUstream s), (s)) \
  X(cuEventCreate, (CUevent *e, unsigned f), (e, f)) \
  X(cuEventDestroy, (CUevent e), (e)) \
  X(cuEventRecord, (CUevent e, CUstream s), (e, s)) \
  X(cuEventQuery, (CUevent e), (e)) \
  X(cuEventSynchronize, (CUevent e), (e)) \
  X(cuEventElapsedTime, (float *ms, CUevent a, CUevent b), (ms, a, b)) \
  X(cuMemAlloc, (CUdeviceptr *p, size_t n), (p, n)) \
  X(cuMemFree, (CUdeviceptr p), (p)) \
  X(cuMemHostAlloc, (void **p, size_t n, unsigned f), (p, n, f)) \
  X(cuMemFreeHost, (void *p), (p)) \
  X(cuMemcpyHtoDAsync, (CUdeviceptr d, const void *h, size_t n, CUstream s), (d, h, n, s)) \
  X(cuMemcpyDtoHAsync, (void *h, CUdeviceptr d, size_t n, CUstream s), (h, d, n, s)) \
  X(cuMemcpyDtoDAsync, (CUdeviceptr a, CUdeviceptr b, size_t n, CUstream s), (a, b, n, s)) \
  X(cuMemsetD32Async, (CUdeviceptr d, unsigned v, size_t n, CUstream s), (d, v, n, s)) \
  X(cuModuleLoadData, (CUmodule *m, const void *image), (m, image)) \
  X(cuModuleUnload, (CUmodule m), (m)) \
  X(cuModuleGetFunction, (CUfunction *f, CUmodule m, const char *name), (f, m, name)) \
  X(cuLaunchKernel, \
    (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
     unsigned shared, CUstream s, void **args, void **extra), \
    (f, gx, gy, gz, bx, by, bz, shared, s, args, extra))

#define FORWARD(name, params, args) \
  static CUresult(*real_##name) params; \
  CUresult name params { return real_##name ? real_##name args : CUDA_ERROR_NOT_INITIALIZED; }
CALLS(FORWARD)

static CUresult (*real_init)(unsigned);
static void (*describe)(const size_t *, size_t, const char *);
static void (*describe_source)(const char *, const char *, const char *, bool);

int gpukit_cuda_load(char *why, size_t size) {
  if (library) return 1;
  void *l = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!l || !(real_init = dlsym(l, "cuInit"))) goto fail;
#define RESOLVE(name, params, args) \
  if (!(real_##name = dlsym(l, SYMBOL(name)))) goto fail;
  CALLS(RESOLVE)
  describe = dlsym(l, "gpukitEmulatorDescribe");
  describe_source = dlsym(l, "gpukitEmulatorSource");
  library = l;
  return 1;
fail:
  snprintf(why, size, "%s", dlerror());
  return 0;
}

CUresult gpukit_cuda_init(void) { return real_init(0); }

CUresult gpukit_cuda_launch(CUfunction f, const unsigned size[7], CUstream s, unsigned *words, const unsigned *starts, size_t n) {
  void *args[n + 1];
  for (size_t i = 0; i < n; i++) args[i] = words + starts[i];
  return cuLaunchKernel(f, size[0], size[1], size[2], size[3], size[4], size[5], size[6], s, args, NULL);
}

int gpukit_cuda_emulated(void) { return describe != NULL; }

void gpukit_cuda_describe(const size_t *sizes, size_t regions, const char *layout) {
  describe(sizes, regions, layout);
}

void gpukit_cuda_describe_source(const char *source, const char *entry, const char *symbol, bool unfused) {
  describe_source(source, entry, symbol, unfused);
}
