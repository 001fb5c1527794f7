//go:build cuda && cgo && linux

package cuda

// The imported package gorgonia.org/cu links with -lcuda. The empty archive in empty/ satisfies that flag, so building needs no
// driver library.

/*
#cgo LDFLAGS: -L${SRCDIR}/empty -ldl
#cgo CFLAGS: -I/usr/local/cuda/include -I/opt/cuda/include
#include "library.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A result is a CUresult other than success.
type result int

// These are the CUresult codes that this package tests for by name.
const (
	outOfMemory    result = C.CUDA_ERROR_OUT_OF_MEMORY
	stubLibrary    result = C.CUDA_ERROR_STUB_LIBRARY
	deviceBusy     result = C.CUDA_ERROR_DEVICE_UNAVAILABLE
	noDevice       result = C.CUDA_ERROR_NO_DEVICE
	noCompiler     result = C.CUDA_ERROR_JIT_COMPILER_NOT_FOUND
	notReady       result = C.CUDA_ERROR_NOT_READY
	driverMismatch result = C.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
)

func (r result) Error() string {
	var text *C.char
	if C.cuGetErrorString(C.CUresult(r), &text) != C.CUDA_SUCCESS || text == nil {
		return fmt.Sprintf("CUDA error %d", int(r))
	}
	return fmt.Sprintf("%s (CUDA error %d)", C.GoString(text), int(r))
}

// Is maps CUDA's error codes to the errors of package driver.
func (r result) Is(target error) bool {
	switch r {
	case outOfMemory:
		return target == driver.ErrOutOfMemory
	case C.CUDA_ERROR_DEINITIALIZED, C.CUDA_ERROR_ECC_UNCORRECTABLE, C.CUDA_ERROR_NVLINK_UNCORRECTABLE,
		C.CUDA_ERROR_ILLEGAL_ADDRESS, C.CUDA_ERROR_LAUNCH_TIMEOUT, C.CUDA_ERROR_CONTEXT_IS_DESTROYED,
		C.CUDA_ERROR_ASSERT, C.CUDA_ERROR_HARDWARE_STACK_ERROR, C.CUDA_ERROR_ILLEGAL_INSTRUCTION,
		C.CUDA_ERROR_MISALIGNED_ADDRESS, C.CUDA_ERROR_INVALID_ADDRESS_SPACE, C.CUDA_ERROR_INVALID_PC,
		C.CUDA_ERROR_LAUNCH_FAILED, C.CUDA_ERROR_EXTERNAL_DEVICE, C.CUDA_ERROR_UNKNOWN:
		// These errors are sticky: every later call in the CUDA context fails too.
		return target == driver.ErrDeviceLost
	}
	return false
}

// resultOf converts an error of package cu, whose type is unexported, to a result. Other errors are
// returned unchanged.
func resultOf(err error) error {
	if v := reflect.ValueOf(err); err != nil && v.Type() == reflect.TypeOf(cu.Success) {
		return result(v.Int())
	}
	return err
}

func check(r C.CUresult) error {
	if r == C.CUDA_SUCCESS {
		return nil
	}
	return result(r)
}

var loading sync.Mutex

// load opens and initialises the driver library. After a failure, the next call tries again.
func load() error {
	loading.Lock()
	defer loading.Unlock()
	var why [512]C.char
	if C.gpukit_cuda_load(&why[0], C.size_t(len(why))) == 0 {
		return errors.New("no NVIDIA driver (" + C.GoString(&why[0]) + "); install version " + oldestDriver +
			" or later, or in a container pass the card in (docker --gpus all, apptainer --nv)")
	}
	return check(C.gpukit_cuda_init())
}

func emulated() bool { return C.gpukit_cuda_emulated() != 0 }

// describe tells the emulator the sizes of the next launch's regions. The CUDA API has no way to pass
// them, and without them the emulator would miss an overrun that stays inside a pooled buffer.
func describe(sizes []uint64, layout string) {
	C.gpukit_cuda_describe((*C.size_t)(unsafe.Pointer(unsafe.SliceData(sizes))), C.size_t(len(sizes)), cString(layout))
}

// describeSource gives the emulator the CUDA C from which the next module's PTX was compiled.
func describeSource(p kernels.Program, symbol string) {
	C.gpukit_cuda_describe_source(cString(p.Source), cString(p.Entry), cString(symbol), C.bool(p.Unfused))
}

// cString returns s as a NUL-terminated string. The string is in Go memory, so C must not keep the
// pointer.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }

// launch starts a kernel whose arguments begin at the given indices of words. The call of package cu
// passes only 8 bytes of each argument, which is too few for a struct.
func launch(f cu.Function, groups, block [3]int, shared int, stream cu.Stream, words, starts []uint32) error {
	size := [7]C.uint{C.uint(groups[0]), C.uint(groups[1]), C.uint(groups[2]), C.uint(block[0]), C.uint(block[1]), C.uint(block[2]), C.uint(shared)}
	// Each of these types of package cu is a struct that holds only CUDA's handle.
	function, queue := *(*C.CUfunction)(unsafe.Pointer(&f)), *(*C.CUstream)(unsafe.Pointer(&stream))
	return check(C.gpukit_cuda_launch(function, &size[0], queue, (*C.uint)(unsafe.SliceData(words)), (*C.uint)(unsafe.SliceData(starts)), C.size_t(len(starts))))
}

// allocPinned returns page-locked host memory, for which package cu has no call.
func allocPinned(size int) ([]byte, error) {
	var p unsafe.Pointer
	if err := check(C.cuMemHostAlloc(&p, C.size_t(size), 0)); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(p), size), nil
}
