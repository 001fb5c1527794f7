#!/usr/bin/env bash
# Usage: emulated.sh FOLDER COMMAND...
# Runs COMMAND with the emulator in FOLDER as its CUDA driver. ASan's runtime has
# to be the first library of a process; preloading it leaves the Go code as it ships.
set -eu
export LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# The emulated driver loads only what NVRTC 12.1 makes.
export GPUKIT_NVRTC=${GPUKIT_NVRTC-$(realpath -m "$(dirname "$0")/../../.tools/nvrtc/lib/libnvrtc.so.12")}
LD_PRELOAD=$(g++ -print-file-name=libasan.so)
export LD_PRELOAD
export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1
shift
exec "$@"
