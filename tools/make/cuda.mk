# The CUDA back end. docs/cuda.md describes these targets.
.PHONY: build-cuda generate-ptx check-ptx cuda-emulator

CUDA_INCLUDE = $(or $(shell bash tools/cuda/headers.sh),$(error the headers of CUDA 12 are missing))
CUDA_ENV = CGO_ENABLED=1 CGO_CPPFLAGS="-I$(CUDA_INCLUDE)"
NVRTC := $(CURDIR)/.tools/nvrtc/targets/x86_64-linux
PTX = CPATH=$(NVRTC)/include LIBRARY_PATH=$(NVRTC)/lib LD_LIBRARY_PATH=$(NVRTC)/lib go run -tags cuda ./tools/cuda/ptx
EMULATOR := $(CURDIR)/.tools/cuda-emulator

generate-ptx: setup-cuda
	$(PTX)

check-ptx: setup-cuda
	$(PTX) -check -ptxas .tools/cuda/bin/ptxas

cuda-emulator: setup-cuda
	$(MAKE) -s -j2 -f tools/cuda/emulator/Makefile OUT=$(EMULATOR) INCLUDE=$(CUDA_INCLUDE)
