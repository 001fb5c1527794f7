//go:build cuda && cgo && linux

package cuda

// #include "nvrtc.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// nvrtcVariable is the environment variable that names NVRTC's library file. If it is set, no other
// place is searched.
const nvrtcVariable = "GPUKIT_NVRTC"

// An nvrtcLibrary is one release of NVRTC, loaded into the process.
type nvrtcLibrary struct {
	handle       unsafe.Pointer
	folder       string
	capabilities []int // the compute capabilities that it compiles for, in order
}

// chosenNVRTC holds the library that was found for each target. After a failure, the next compilation
// searches again.
var chosenNVRTC = struct {
	sync.Mutex
	libraries map[target]*nvrtcLibrary
}{libraries: map[target]*nvrtcLibrary{}}

// findNVRTC returns the first release of NVRTC that loads and supports the target's card.
func findNVRTC(t target) (*nvrtcLibrary, error) {
	chosenNVRTC.Lock()
	defer chosenNVRTC.Unlock()
	if library := chosenNVRTC.libraries[t]; library != nil {
		return library, nil
	}
	var failure, refusal error
	for file := range nvrtcFiles(t.release) {
		library, err := loadNVRTC(file)
		switch {
		case err != nil:
			failure = err
		case t.capability < library.capabilities[0]:
			refusal = fmt.Errorf("the one in %s no longer compiles for compute capability %d.%d", library.folder, t.capability/10, t.capability%10)
		default:
			chosenNVRTC.libraries[t] = library
			return library, nil
		}
	}
	if refusal == nil {
		refusal = fmt.Errorf("it was not found (%w)", failure)
	}
	return nil, kernels.Unsupported("arrays and your own kernels need NVIDIA's compiler NVRTC on this device, and %v; "+
		"get it with `conda install -c conda-forge cuda-nvrtc cuda-version=12` or `pip install nvidia-cuda-nvrtc-cu12`, "+
		"or set %s to the path of libnvrtc.so.12", refusal, nvrtcVariable)
}

func loadNVRTC(file string) (*nvrtcLibrary, error) {
	var folder, why [C.PATH_MAX]C.char
	handle := C.gpukit_nvrtc_load(cString(file), &folder[0], &why[0], C.size_t(len(why)))
	if handle == nil {
		return nil, errors.New(C.GoString(&why[0]))
	}
	var n C.int
	if C.gpukit_nvrtcGetNumSupportedArchs(handle, &n) != 0 || n == 0 {
		return nil, fmt.Errorf("%s lists no architectures", file)
	}
	archs := make([]C.int, n)
	C.gpukit_nvrtcGetSupportedArchs(handle, &archs[0])
	library := &nvrtcLibrary{handle: handle, folder: C.GoString(&folder[0])}
	for _, arch := range archs {
		library.capabilities = append(library.capabilities, int(arch))
	}
	slices.Sort(library.capabilities)
	return library, nil
}

// nvrtcFiles yields the paths at which NVRTC may be found, the latest major release first. It leaves out
// releases later than the driver's, whose output the driver cannot run.
func nvrtcFiles(release int) iter.Seq[string] {
	if file := os.Getenv(nvrtcVariable); file != "" {
		return slices.Values([]string{file})
	}
	return func(yield func(string) bool) {
		python := sync.OnceValue(pythonFolders)
		for major := release; major >= oldestCUDA/1000; major-- {
			name := fmt.Sprintf("libnvrtc.so.%d", major)
			if !yield(name) { // The dynamic loader looks a bare name up on its search path.
				return
			}
			for _, folders := range []func() []string{toolkitFolders, python} {
				for _, folder := range folders() {
					file := filepath.Join(folder, name)
					if _, err := os.Stat(file); err == nil && !yield(file) {
						return
					}
				}
			}
		}
	}
}

// toolkitRoots lists the folders under which the environment and convention put CUDA's files.
func toolkitRoots() []string {
	home, _ := os.UserHomeDir()
	return absolute([]string{
		os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"), os.Getenv("VIRTUAL_ENV"),
		"/usr/local/cuda", "/opt/cuda", filepath.Join(home, ".local"),
	})
}

func toolkitFolders() []string {
	return glob(toolkitRoots(), "lib64", "lib", "lib/python3*/site-packages/nvidia/*/lib")
}

// pythonFolders lists the folders of NVIDIA's libraries that pip or conda has installed for the python3
// on the PATH, as they do with PyTorch. Only Python knows its search path when it is started through a
// shim, or belongs to a virtual environment that is not activated.
func pythonFolders() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	python := exec.CommandContext(ctx, "python3", "-c", `import sys; print(sys.prefix, *sys.path, sep="\n")`)
	python.WaitDelay = time.Second
	out, _ := python.Output() // Without a working Python, there are no such folders.
	return glob(absolute(strings.Split(string(out), "\n")), "nvidia/*/lib", "lib")
}

// headerFolders returns the folders of the toolkit's headers, or nil. It prefers the headers that were
// installed with this NVRTC.
func (nvrtc *nvrtcLibrary) headerFolders() []string {
	folders := [][]string{glob([]string{nvrtc.folder}, "../include", "../targets/*/include")}
	if filepath.Base(filepath.Join(nvrtc.folder, "../..")) == "nvidia" { // pip may give each package its own folder
		folders[0] = glob([]string{nvrtc.folder}, "../../*/include")
	}
	for _, root := range append(toolkitRoots(), "/usr") {
		folders = append(folders, glob([]string{root}, "targets/*/include", "include"))
	}
	for _, installation := range folders {
		if glob(installation, "cuda_fp16.h") != nil {
			return append(installation, glob(installation, "cccl")...) // CUDA 13 keeps libcu++ and CUB there
		}
	}
	return nil
}

// absolute drops the relative paths, so that no library is loaded from the working directory.
func absolute(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// glob returns the paths under each root that match one of the patterns.
func glob(roots []string, patterns ...string) []string {
	var paths []string
	for _, root := range roots {
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(root, pattern))
			paths = append(paths, found...)
		}
	}
	return paths
}
