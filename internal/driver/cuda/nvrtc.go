//go:build cuda && cgo && linux

package cuda

/*
#include <stdlib.h>
#include "nvrtc.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// A target describes the card and the driver for which NVRTC compiles.
type target struct {
	capability int  // 86 for compute capability 8.6
	release    int  // the major version of CUDA that the driver supports
	onlyPTX    bool // set for the CUDA emulator, which cannot load machine code
}

// architecture returns the architecture to pass to NVRTC. It chooses machine code if NVRTC knows the
// card, because a driver refuses PTX from a later minor release. For a newer card it chooses the
// latest PTX, which the driver then compiles. The card must not be older than all that NVRTC knows.
func (t target) architecture(known []int) string {
	at, exact := slices.BinarySearch(known, t.capability)
	switch {
	case exact && !t.onlyPTX:
		return fmt.Sprintf("sm_%d", t.capability)
	case exact:
		return fmt.Sprintf("compute_%d", t.capability)
	}
	return fmt.Sprintf("compute_%d", known[at-1])
}

// compileC compiles the CUDA C of p. It returns the image for the driver to load, and the mangled name
// of p.Entry in that image.
func compileC(p kernels.Program, t target) (image, symbol string, err error) {
	if strings.Contains(p.Source+p.Entry, "\x00") {
		return "", "", errors.New("the CUDA source or its entry point holds a NUL")
	}
	nvrtc, err := findNVRTC(t)
	if err != nil {
		return "", "", err
	}
	architecture := t.architecture(nvrtc.capabilities)
	var program unsafe.Pointer
	if code := C.gpukit_nvrtcCreateProgram(nvrtc.handle, &program, cString(p.Source), cString("kernel.cu"), 0, nil, nil); code != 0 {
		return "", "", fmt.Errorf("NVRTC could not start (error %d)", code)
	}
	defer C.gpukit_nvrtcDestroyProgram(nvrtc.handle, &program)
	C.gpukit_nvrtcAddNameExpression(nvrtc.handle, program, cString(p.Entry))

	var options []*C.char
	for _, option := range nvrtc.options(p, architecture) {
		text := C.CString(option)
		defer C.free(unsafe.Pointer(text))
		options = append(options, text)
	}
	if code := C.gpukit_nvrtcCompileProgram(nvrtc.handle, program, C.int(len(options)), &options[0]); code != 0 {
		return "", "", nvrtc.compileError(int(code), program)
	}
	var lowered *C.char
	if C.gpukit_nvrtcGetLoweredName(nvrtc.handle, program, cString(p.Entry), &lowered) != 0 {
		return "", "", fmt.Errorf("the source has no __global__ function %s", p.Entry)
	}
	return nvrtc.compiledImage(program, strings.HasPrefix(architecture, "sm_")), C.GoString(lowered), nil
}

func (nvrtc *nvrtcLibrary) options(p kernels.Program, architecture string) []string {
	options := []string{
		"--gpu-architecture=" + architecture, "--std=c++17", "--disable-warnings", fmt.Sprintf("--fmad=%t", !p.Unfused),
		"--device-as-default-execution-space", // so that a kernel can call a constexpr function
	}
	if strings.Contains(p.Source, "include") {
		for _, folder := range nvrtc.headerFolders() {
			options = append(options, "--include-path="+folder)
		}
	}
	return options
}

func (nvrtc *nvrtcLibrary) compileError(code int, program unsafe.Pointer) error {
	var size C.size_t
	C.gpukit_nvrtcGetProgramLogSize(nvrtc.handle, program, &size)
	log := make([]C.char, size+1)
	C.gpukit_nvrtcGetProgramLog(nvrtc.handle, program, &log[0])
	text := strings.TrimSpace(C.GoString(&log[0]))
	if strings.Contains(text, "open source file") {
		text += "\nIf the header is your own, list its folder in the launch's include."
		if nvrtc.headerFolders() == nil {
			text += " The CUDA toolkit's headers were not found; set CUDA_HOME, or get them with `pip install nvidia-cuda-{nvrtc,runtime,nvcc,cccl}-cu12`."
		}
	}
	return fmt.Errorf("NVRTC says (error %d):\n%s", code, text)
}

func (nvrtc *nvrtcLibrary) compiledImage(program unsafe.Pointer, machineCode bool) string {
	var size C.size_t
	if machineCode {
		C.gpukit_nvrtcGetCUBINSize(nvrtc.handle, program, &size)
		cubin := make([]C.char, size+1)
		C.gpukit_nvrtcGetCUBIN(nvrtc.handle, program, &cubin[0])
		return C.GoStringN(&cubin[0], C.int(size))
	}
	C.gpukit_nvrtcGetPTXSize(nvrtc.handle, program, &size)
	ptx := make([]C.char, size+1)
	C.gpukit_nvrtcGetPTX(nvrtc.handle, program, &ptx[0])
	return C.GoString(&ptx[0])
}
