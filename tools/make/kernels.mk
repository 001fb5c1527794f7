# Kernels written in Go, and the CPU's engines.
GENERATE += generate-blocks
BENCH += bench-kernels bench-textbook
CHECKS += check-kernels-portable
FULL += full-compilers full-sanitizers full-kernels-arm64

.PHONY: generate-blocks bench-kernels bench-textbook check-kernels-portable full-compilers full-sanitizers full-kernels-arm64

# The packages whose tests run programs on the CPU.
PROGRAM_TESTS := ./internal/compiler/c ./internal/compiler/blocks/... ./kernels/gokernel ./kernels/array ./gpukit/kernel ./gpukit/array
# The test that compares seeded random expressions with NumPy's answers.
NUMPY_TEST := -run TreesMatchNumPy ./repl
# With these settings, every program that a test runs on cpu is compiled first.
COMPILED := GPUKIT_TEST_DEVICES=cpu GPUKIT_COMPILE=wait

generate-blocks:
	go -C tools/gen/asm run ./blocks -pkg blocks -out ../../../internal/compiler/blocks/simd_amd64.s -stubs ../../../internal/compiler/blocks/simd_amd64.go

bench-kernels: setup-numba
	go run ./tools/bench/kernels .tools/numba/bin/python tools/oracle/kernel_peers.py

# To time GPUs too: make bench-textbook GPUS=cuda,webgpu
bench-textbook:
	$(if $(findstring cuda,$(GPUS)),GOFLAGS=-tags=cuda CGO_CPPFLAGS=-I$$(bash tools/cuda/headers.sh)) \
		go test -run NONE -bench Textbook -benchtime 1x ./internal/testkit/examples -gpus '$(GPUS)'

# The block engine alone, as Windows and static builds have it: with assembly, and without.
# Without cgo there is no WebGPU, which the skipped tests need.
NEEDS_WEBGPU := TestGPURefusesWhatItCannotCheck|TestAutoPlacesKernels
check-kernels-portable:
	CGO_ENABLED=0 GPUKIT_TEST_DEVICES=cpu go test -short -skip '$(NEEDS_WEBGPU)' ./kernels/gokernel ./gpukit/kernel
	CGO_ENABLED=0 GPUKIT_TEST_DEVICES=cpu go test -short -skip '$(NEEDS_WEBGPU)' -tags purego ./kernels/gokernel ./gpukit/kernel

full-compilers: setup-compilers
	$(COMPILED) GPUKIT_CC=gcc go test -count=1 -timeout 60m $(PROGRAM_TESTS)
	$(COMPILED) GPUKIT_CC=clang go test -count=1 -timeout 60m $(PROGRAM_TESTS)
	$(COMPILED) GPUKIT_CC=gcc go test -count=1 -timeout 60m $(NUMPY_TEST)
	$(COMPILED) GPUKIT_CC=clang go test -count=1 -timeout 60m $(NUMPY_TEST)
	$(COMPILED) GODEBUG=cpu.avx512f=off go test -count=1 -timeout 60m $(PROGRAM_TESTS)

# The flag -asan loads the sanitizer's library, and makes Go mark the ends of its allocations.
# With -O2, gcc would take over 20 seconds to instrument one large random kernel.
full-sanitizers:
	$(COMPILED) GPUKIT_CC='gcc -O0 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all' ASAN_OPTIONS=detect_leaks=0 \
		go test -asan -count=1 -timeout 60m ./internal/compiler/c ./kernels/array ./gpukit/kernel

# QEMU runs the tests, and the cross-compiler builds both their cgo and their kernels.
# The emulated system has no Vulkan driver.
full-kernels-arm64: setup-compilers
	$(COMPILED) GPUKIT_CC=aarch64-linux-gnu-gcc CC=aarch64-linux-gnu-gcc CGO_ENABLED=1 GOARCH=arm64 \
		go test -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' -short -skip 'Processes|Damaged|Lazy|$(NEEDS_WEBGPU)' -timeout 60m $(PROGRAM_TESTS)
