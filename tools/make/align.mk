GENERATE += generate-align
.PHONY: generate-align

generate-align:
	go -C tools/asm run ./align -out ../../kernels/align/simd_amd64.s -stubs ../../kernels/align/simd_amd64.go -pkg align
