// A libcuda.so.1 that poses as a Hopper card whose kernels do nothing and take no time. Memory and
// copies are real. Under it, the time that gpu-check takes is the check's own work on the host.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEMORY (16ull << 30)

// No call looks at a context, stream, event, module or function, so one handle serves for all.
static char handle;
#define MAKE(out) (*(out) = (void *)&handle, CUDA_SUCCESS)

CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *v) { return *v = 12090, CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult r, const char **s) { return *s = "out of memory", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *n) { return *n = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *d, int i) { return *d = i, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *s, int n, CUdevice d) { return snprintf(s, n, "a mock that computes nothing"), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *v, CUdevice_attribute a, CUdevice d) {
  *v = a == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : a == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 132 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *c, unsigned flags, CUdevice d) { return MAKE(c); }
CUresult cuCtxDestroy(CUcontext c) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext c) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *c) { return MAKE(c); }

CUresult cuStreamCreate(CUstream *s, unsigned flags) { return MAKE(s); }
CUresult cuStreamQuery(CUstream s) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream s) { return CUDA_SUCCESS; }

CUresult cuEventCreate(CUevent *e, unsigned flags) { return MAKE(e); }
CUresult cuEventDestroy(CUevent e) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent e, CUstream s) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent e) { return CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent e) { return CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float *ms, CUevent a, CUevent b) { return *ms = 0, CUDA_SUCCESS; }

CUresult cuMemHostAlloc(void **p, size_t n, unsigned flags) {
  return n <= MEMORY && (*p = calloc(n, 1)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}
CUresult cuMemFreeHost(void *p) { return free(p), CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr *p, size_t n) { return cuMemHostAlloc((void **)p, n, 0); }
CUresult cuMemFree(CUdeviceptr p) { return cuMemFreeHost((void *)p); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr d, const void *h, size_t n, CUstream s) { return memcpy((void *)d, h, n), CUDA_SUCCESS; }
CUresult cuMemcpyDtoHAsync(void *h, CUdeviceptr d, size_t n, CUstream s) { return memcpy(h, (void *)d, n), CUDA_SUCCESS; }
CUresult cuMemcpyDtoDAsync(CUdeviceptr a, CUdeviceptr b, size_t n, CUstream s) { return memcpy((void *)a, (void *)b, n), CUDA_SUCCESS; }

CUresult cuMemsetD32Async(CUdeviceptr d, unsigned v, size_t n, CUstream s) {
  for (size_t i = 0; i < n; i++) ((unsigned *)d)[i] = v;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *m, const void *image) { return MAKE(m); }
CUresult cuModuleUnload(CUmodule m) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction *f, CUmodule m, const char *name) { return MAKE(f); }

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void **args, void **extra) {
  return CUDA_SUCCESS;
}
