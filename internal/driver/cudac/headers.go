package cudac

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxSource limits the bytes of a source with its headers, and maxIncludes the depth of #include.
	maxSource   = 8 << 20
	maxIncludes = 100
)

// headers records the user's header files that a source has included.
type headers struct {
	folders []string
	once    map[string]bool // the files that have said #pragma once
	files   map[string]os.FileInfo
	bytes   int64
	depth   int
	// library is the first #include of one of NVIDIA's libraries for the host, such as cuBLAS, or nil.
	library *token
}

// libraries matches the headers of the host's libraries that include some of impliedHeaders.
const libraries = `(cublas|cudnn|cufft|cusolver|cusparse|nccl)\w*\.h`

var libraryHeader = regexp.MustCompile(`^` + libraries + `$`)

// impliedHeaders lists toolkit headers, with names that they declare.
var impliedHeaders = []struct {
	file  string
	names *regexp.Regexp
}{
	{"cuda_fp16.h", regexp.MustCompile(`^(__\w*)?half`)},
	{"cuda_bf16.h", regexp.MustCompile(`bfloat16`)},
	{"cuComplex.h", regexp.MustCompile(`^(make_)?cu(Float|Double)?Complex|^cuC(real|imag|add|sub|mul|div|abs|onj)`)},
}

// includeImplied replaces the header of a library for the host with those of its own headers that the
// kernel needs.
func (u *unit) includeImplied() {
	t, words := u.headers.library, slices.Collect(maps.Keys(u.mentioned))
	if t == nil {
		return
	}
	text := ""
	for _, h := range impliedHeaders {
		if slices.ContainsFunc(words, h.names.MatchString) {
			text += "#include <" + h.file + ">\n"
		}
	}
	t.text, t.dropped = fmt.Sprintf("%s#line %d %q", text, t.line+1+strings.Count(t.text, "\n"), t.file), false
}

// hostHeader matches the headers of the standard libraries, of the system, and of the host's side of
// CUDA. NVRTC cannot compile them. The prelude has what a kernel may use of them.
var hostHeader = regexp.MustCompile(`^(` + strings.Join([]string{
	`[a-z_]+`, // C++
	`(assert|complex|ctype|errno|fenv|float|inttypes|limits|locale|malloc|math|memory|signal|std[a-z]+|strings?|time|wchar)\.h`,
	`(dirent|dlfcn|fcntl|getopt|glob|libgen|mpi|netdb|omp|poll|pthread|sched|semaphore|termios)\.h`,
	`(unistd|windows|[dD]3[dD]\w+|dxgi\w*|DirectXMath)\.h`,
	`(sys|linux|arpa|netinet|bits|GL|GLES\d|GLUT|GLFW|EGL|X11|vulkan|nvtx3|torch|ATen|c10|pybind11)/.*`,
	`(cuda|cuda_runtime(_api)?|cuda_profiler_api|cuda_[a-z0-9]+_interop|cuda_occupancy|cuda[A-Z]\w*|device_launch_parameters)\.h`,
	`((builtin|device|driver|surface|texture|vector)_types|(device|device_atomic|driver|math|vector)_functions)\.h`,
	libraries, `(curand|npp\w*|nvml|nvrtc|nvToolsExt\w*)\.h`,
	`thrust/([^c]|c[^o]|co[^m]).*`, // all but thrust/complex.h
}, "|") + `)$`)

// include carries out the #include t, whose operand is a name in quotation marks or angle brackets. A
// header of the user's is copied in, one for the host is dropped, and any other is left to the compiler,
// which has the toolkit's headers.
func (p *preprocessor) include(t *token, operand string) error {
	name, h := strings.Trim(operand, `"<>`), &p.headers
	path, info := h.find(name, t.file, strings.HasPrefix(operand, `"`))
	if info == nil {
		t.dropped = hostHeader.MatchString(name) && name != "nvfunctional"
		if t.dropped && h.library == nil && libraryHeader.MatchString(name) {
			h.library = t
		}
		return nil
	}
	if t.dropped = true; h.once[path] {
		return nil
	}
	if h.bytes += info.Size(); h.bytes > maxSource || h.depth == maxIncludes {
		return t.errorf("with %s, the headers come to more than %d MiB, or include each other %d deep", name, maxSource>>20, maxIncludes)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return t.errorf("%w", err)
	}
	h.files[path] = info
	h.depth++
	p.emit(fmt.Sprintf("#line 1 %q", path))
	err = p.read(path, string(text))
	p.emit(fmt.Sprintf("#line %d %q", t.line+strings.Count(t.text, "\n"), t.file))
	h.depth--
	return err
}

// find looks for a header in the user's folders, and first beside the header that includes it if its name
// is in quotation marks.
func (h *headers) find(name, includer string, quoted bool) (string, os.FileInfo) {
	folders := h.folders
	if filepath.IsAbs(name) {
		folders = []string{""}
	} else if quoted && h.files[includer] != nil {
		folders = slices.Concat([]string{filepath.Dir(includer)}, folders)
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, info
		}
	}
	return "", nil
}

// Stale reports whether one of the user's headers has changed since k was prepared.
func (k *Kernel) Stale() bool {
	for path, then := range k.headers {
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(now, then) || now.Size() != then.Size() || !now.ModTime().Equal(then.ModTime()) {
			return true
		}
	}
	return false
}
