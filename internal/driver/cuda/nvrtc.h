// The calls of NVRTC that the driver uses, declared here so that the build needs
// none of its headers. Each returns an nvrtcResult, of which 0 is success.
#include <limits.h>
#include <stddef.h>

// gpukit_nvrtc_load opens the library at path, and copies the name of its folder, of at most PATH_MAX
// bytes, to folder. On failure it copies the loader's error message to why, and returns NULL.
void *gpukit_nvrtc_load(const char *path, char *folder, char *why, size_t size);

#define NVRTC_CALLS(X) \
  X(Version, (int *major, int *minor), (major, minor)) \
  X(GetNumSupportedArchs, (int *n), (n)) \
  X(GetSupportedArchs, (int *archs), (archs)) \
  X(CreateProgram, (void **p, const char *source, const char *name, int n, const char **headers, const char **names), \
    (p, source, name, n, headers, names)) \
  X(DestroyProgram, (void **p), (p)) \
  X(AddNameExpression, (void *p, const char *name), (p, name)) \
  X(GetLoweredName, (void *p, const char *name, const char **symbol), (p, name, symbol)) \
  X(CompileProgram, (void *p, int n, const char **options), (p, n, options)) \
  X(GetProgramLogSize, (void *p, size_t *n), (p, n)) \
  X(GetProgramLog, (void *p, char *log), (p, log)) \
  X(GetPTXSize, (void *p, size_t *n), (p, n)) \
  X(GetPTX, (void *p, char *ptx), (p, ptx)) \
  X(GetCUBINSize, (void *p, size_t *n), (p, n)) \
  X(GetCUBIN, (void *p, char *cubin), (p, cubin))

// Each call takes the library as its first argument, since several releases may be open at once.
#define NVRTC_SPREAD(...) __VA_ARGS__
#define NVRTC_DECLARE(name, params, args) int gpukit_nvrtc##name(void *library, NVRTC_SPREAD params);
NVRTC_CALLS(NVRTC_DECLARE)
