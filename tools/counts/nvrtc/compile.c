// Usage: compile SOURCE ARCHITECTURE-OPTION
// Prints the PTX that NVRTC makes of a source, with the options that gpukit gives it for generated code.
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static char source[1 << 22];
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file || !fread(source, 1, sizeof source - 1, file)) return 2;
  const char *options[] = {argv[2], "--std=c++17", "--disable-warnings", "--fmad=false"};
  nvrtcProgram program;
  size_t size;
  if (nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL)) return 2;
  int failed = nvrtcCompileProgram(program, sizeof options / sizeof *options, options) != NVRTC_SUCCESS;
  (failed ? nvrtcGetProgramLogSize : nvrtcGetPTXSize)(program, &size);
  char *text = malloc(size);
  (failed ? nvrtcGetProgramLog : nvrtcGetPTX)(program, text);
  fputs(text, stdout);
  return failed;
}
