# Kernels written in Go.
GENERATE += generate-lanes
BENCH += bench-kernels

.PHONY: generate-lanes bench-kernels

generate-lanes:
	go -C tools/asm run ./lanes -pkg lanes -out ../../kernels/routine/lanes/simd_amd64.s -stubs ../../kernels/routine/lanes/simd_amd64.go

bench-kernels:
	go run ./tools/bench/kernels
