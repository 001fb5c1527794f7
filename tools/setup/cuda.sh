#!/usr/bin/env bash
# What the tests of the CUDA back end need: headers, ptxas and NVIDIA's stub
# library; the compiler that made the committed PTX; and a C++ compiler for the
# emulator.
. tools/setup/lib.sh
[ "$(uname -sm)" = "Linux x86_64" ] || exit 0 # the emulator runs nowhere else
debian g++ binutils
conda_env cuda cuda-version=12.9 cuda-cudart-dev cuda-driver-dev cuda-nvcc-tools
conda_env nvrtc cuda-version=12.1 cuda-nvrtc-dev
