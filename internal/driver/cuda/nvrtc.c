//go:build cuda && cgo && linux

#define _GNU_SOURCE
#include "nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>

#define FORWARD(name, params, args) \
  int gpukit_nvrtc##name(void *library, NVRTC_SPREAD params) { return ((int(*) params)dlsym(library, "nvrtc" #name))args; }
NVRTC_CALLS(FORWARD)

// NVRTC opens libnvrtc-builtins by its bare name. That fails unless its folder is on the loader's path
// or the library is already open, so open it here.
static void load_builtins(void *library, const char *folder) {
  char path[PATH_MAX + 64];
  int major, minor;
  if (gpukit_nvrtcVersion(library, &major, &minor)) return;
  snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
  dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *gpukit_nvrtc_load(const char *path, char *folder, char *why, size_t size) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) goto fail;
#define REQUIRE(name, params, args) \
  if (!dlsym(library, "nvrtc" #name)) goto fail;
  NVRTC_CALLS(REQUIRE)
  if (dlinfo(library, RTLD_DI_ORIGIN, folder)) goto fail;
  load_builtins(library, folder);
  return library;
fail:
  snprintf(why, size, "%s", dlerror());
  return NULL;
}
