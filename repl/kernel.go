package repl

import (
	"fmt"
	"strconv"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
)

func init() {
	define(topicMatrices, "kernel(source)", `Make a kernel of a function in plain Go, which runs on every device.
The first function of the source takes an index, and then slices, numbers and structs. Call the kernel
with the count of indices, a tensor for each slice, and the numbers. It changes its tensors in place.
Pass a struct as a dict, and a slice of structs as a dict of tensors or a matrix with a row for each.
It may use fixed arrays, methods, pointers, generic helpers, package math and kernel.NewRandom(seed, i).
With two or three indices, give a grid in place of the count, as in blur((rows, columns), y, x).
A function that ranges over kernel.Threads(n) is run for each group of threads. println works too.
Any number of indices may add to one element with += or ++.
On the device reference, two indices that write one element are an error.
print(k.wgsl) and print(k.cuda) show what a GPU runs.
    double = kernel("func double(i int, y, x []float32) { y[i] = 2 * x[i] }")
    x, y = tensor([1, 2, 3]), zeros(3)
    double(x.size, y, x)`, newKernel)
}

// A goKernel is a kernel written in Go, as returned by the shell's kernel(). The user can call it,
// and read the generated code from its attributes wgsl and cuda.
type goKernel struct {
	*builtin
	kernel *kernel.Kernel
}

func newKernel(_ *call, source string) (starlark.Value, error) {
	k, err := kernel.New(source)
	if err != nil {
		return nil, err
	}
	g := &goKernel{kernel: k}
	g.builtin = newBuiltin("", k.Name()+"(n, *arguments)", "Run the kernel "+k.String()+" for each index below n.\nIts attributes wgsl and cuda show what a GPU runs.", g.run)
	return g, nil
}

func (g *goKernel) run(c *call, s *gpukit.Session, count starlark.Value, arguments starlark.Tuple) error {
	grid, err := gridOf(c, count)
	if err != nil {
		return fmt.Errorf("%v: the count of indices comes first: %w", g.kernel, err)
	}
	args := make([]any, len(arguments))
	for i, v := range arguments {
		if args[i], err = g.argument(c, v, len(grid)-1+i, nil); err != nil {
			return fmt.Errorf("%v: argument %d: %w", g.kernel, i+2, err)
		}
	}
	return g.kernel.RunGrid(c.ctx, s, grid, args...)
}

// gridOf returns the extents of a grid, which is a list, a tuple or a single count.
func gridOf(c *call, count starlark.Value) ([]int, error) {
	if _, isList := untyped(count).(*starlark.List); isList || count.Type() == "tuple" {
		return convertTo[[]int](c, count)
	}
	n, err := convertTo[int](c, count)
	return []int{n}, err
}

// argument converts v, which is the part of argument number arg that the names in path lead to.
func (g *goKernel) argument(c *call, v starlark.Value, arg int, path []string) (_ any, err error) {
	const maxDepth = 32 // a list or a dict may contain itself
	if len(path) > maxDepth {
		return nil, fmt.Errorf("it is nested over %d deep", maxDepth)
	}
	switch v := untyped(v).(type) {
	case *tensor:
		if g.kernel.Writes(arg, path...) {
			a, err := v.forWriting(c)
			return a.Array(), err
		}
		return c.arrayOf(v)
	case starlark.Bool:
		return bool(v), nil
	case starlark.Int:
		if v.Sign() > 0 && v.BigInt().BitLen() == 64 {
			return convertTo[uint64](c, v)
		}
		return convertTo[int](c, v)
	case starlark.Float:
		return float64(v), nil
	case *starlark.Dict:
		fields := kernel.Fields{}
		for key, field := range v.Entries() {
			name, ok := starlark.AsString(key)
			if !ok {
				return nil, typeMismatch(key, "the name of a field")
			}
			if fields[name], err = g.argument(c, field, arg, append(path, name)); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case *starlark.List, starlark.Tuple:
		var items []any
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			converted, err := g.argument(c, item, arg, append(path, strconv.Itoa(len(items))))
			if err != nil {
				return nil, err
			}
			items = append(items, converted)
		}
		return items, nil
	}
	return nil, typeMismatch(v, "a number, a dict of fields, or a tensor, which tensor(values) makes")
}

func (g *goKernel) Type() string        { return "kernel" }
func (g *goKernel) String() string      { return "<kernel " + g.kernel.String() + ">" }
func (g *goKernel) AttrNames() []string { return []string{"cuda", "wgsl"} }

func (g *goKernel) Attr(name string) (starlark.Value, error) {
	switch name {
	case "cuda":
		return starlark.String(g.kernel.CUDA()), nil
	case "wgsl":
		return starlark.String(g.kernel.WGSL()), nil
	}
	return nil, nil
}
