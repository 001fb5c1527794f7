#include <cuda.h>
#include <stdbool.h>

#if CUDA_VERSION < 12000 || CUDA_VERSION >= 13000
#error "gorgonia.org/cu needs the headers of CUDA 12; `make build-cuda` finds or fetches them"
#endif

// gpukit_cuda_load opens libcuda.so.1. On failure it copies the loader's error message to why, and
// returns 0.
int gpukit_cuda_load(char *why, size_t size);

// gpukit_cuda_init calls the library's own cuInit.
CUresult gpukit_cuda_init(void);

// gpukit_cuda_launch calls cuLaunchKernel. size holds the grid, the block and the bytes of shared memory.
// Argument i of n starts at words[starts[i]].
CUresult gpukit_cuda_launch(CUfunction f, const unsigned size[7], CUstream s, unsigned *words, const unsigned *starts, size_t n);

// These functions talk to the CUDA emulator of the tests. NVIDIA's library has nothing behind them.
int gpukit_cuda_emulated(void);
void gpukit_cuda_describe(const size_t *sizes, size_t regions, const char *layout);
void gpukit_cuda_describe_source(const char *source, const char *entry, const char *symbol, bool unfused);
