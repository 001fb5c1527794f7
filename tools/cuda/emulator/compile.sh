#!/usr/bin/env bash
# Usage: compile SOURCE LIBRARY fast|off
# Builds CUDA C into a library for the emulator, with or without fused
# multiply-add. The Makefile fills in the compiler.
set -euo pipefail
here=$(dirname "$0")
# C++ has no counterpart of dynamic shared memory, so its array becomes a pointer.
sed -E 's/extern +__shared__ +([^;]*[^ ;]) +(\w+) *\[ *\] *;/\1 *\2 = dynamic_shared<\1>();/' "$1" |
	@COMPILER@ -ffp-contract="$3" -include "$here/built/runtime.h" -shared -o "$2.$$" -x c++ - -x none "$here/libcuda.so.1" @LINK@
mv "$2.$$" "$2"
