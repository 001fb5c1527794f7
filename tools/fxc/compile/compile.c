// Compiles an HLSL compute shader with Microsoft's FXC, as wgpu does on D3D12, and prints the seconds
// of processor time that it took. The arguments are the path of d3dcompiler_47.dll, the shader's file
// and its entry point.
#define COBJMACROS
#include <d3dcompiler.h>
#include <stdio.h>

int main(int argc, char **argv) {
  static char source[1 << 22];
  FILE *file = argc == 4 ? fopen(argv[2], "rb") : NULL;
  pD3DCompile compile = file ? (pD3DCompile)GetProcAddress(LoadLibraryA(argv[1]), "D3DCompile") : NULL;
  if (!compile) return puts("cannot open the compiler or the shader"), 2;
  size_t size = fread(source, 1, sizeof source, file);

  ID3DBlob *code, *complaints = NULL;
  if (FAILED(compile(source, size, NULL, NULL, NULL, argv[3], "cs_5_1", D3DCOMPILE_ENABLE_STRICTNESS, 0, &code, &complaints)))
    return puts(complaints ? ID3D10Blob_GetBufferPointer(complaints) : "FXC failed"), 1;
  FILETIME unused, user;
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
  printf("%.1f\n", (user.dwHighDateTime * 0x1p32 + user.dwLowDateTime) / 1e7);
}
