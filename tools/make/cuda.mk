# The CUDA back end. docs/cuda.md and tools/cuda/README.md describe these targets.
SETUP += setup-cuda
CHECKS += lint-cuda check-ptx test-cuda
FULL += test-cuda-full gpu-check-instant
GENERATE += generate-ptx

.PHONY: build-cuda generate-ptx check-ptx lint-cuda test-cuda test-cuda-full gpu-check gpu-check-instant gpu-check-bundle
CUDA_TASK := bash tools/cuda/tasks.sh

build-cuda:
	$(CUDA_TASK) build

generate-ptx: setup-cuda
	$(CUDA_TASK) generate

check-ptx: setup-cuda
	$(CUDA_TASK) check-ptx

lint-cuda: setup-cuda .tools/bin/golangci-lint
	$(CUDA_TASK) lint

test-cuda: setup-cuda
	$(CUDA_TASK) test

test-cuda-full: setup-cuda
	$(CUDA_TASK) test-full

gpu-check:
	$(CUDA_TASK) gpu-check $(GPU_CHECK_FLAGS)

gpu-check-instant: setup-cuda
	$(CUDA_TASK) gpu-check-instant $(GPU_CHECK_FLAGS)

gpu-check-bundle:
	$(CUDA_TASK) bundle
