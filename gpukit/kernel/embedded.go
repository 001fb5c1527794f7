package kernel

import (
	"fmt"
	"io/fs"
	"reflect"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
)

// NewEmbedded is like [New] for a declared function whose Go files are embedded in the program, so it
// needs no source on disk. The code that the command kernelgen writes calls it.
func NewEmbedded(function any, files fs.FS) (*Kernel, error) {
	v := reflect.ValueOf(function)
	if v.Kind() != reflect.Func || v.IsNil() || files == nil {
		return nil, fmt.Errorf("kernel: got %T and %T; want a function and its files", function, files)
	}
	name := functionName(v)
	lowered, _, err := gofrontend.FromFolder(gofrontend.Folder{Files: files, Context: gofrontend.ThisBuild().Context}, name)
	if err == nil && (&crossCheck{source: lowered, compiled: v}).differs() {
		err = fmt.Errorf("the embedded source of %s does not compute what the compiled function does", name)
	}
	if err != nil {
		return nil, fmt.Errorf("kernel: %w; if code has moved between files, run go generate again", err)
	}
	return (&Kernel{lowered: lowered, compiled: v}).finish(), nil
}

// A Slice is what a launch takes for a parameter of type []T, where T is a number, a bool or an array of
// them. The element type of a tensor or an array is checked when the kernel runs.
type Slice[T any] interface {
	~[]T | *gpukit.Tensor | *array.Array
}

// A StructSlice is what a launch takes for a parameter of type []T, where T is a struct.
type StructSlice[T any] interface {
	~[]T | Fields | *array.Array
}
