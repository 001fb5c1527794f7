package repl

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
)

func init() {
	define(topicMatrices, "launch(source, groups, inputs=[], outputs=[], params=[], entry='', block=[], shared=0, bind=None, constants=None, include=[])",
		`Run your own WGSL on webgpu, or CUDA C on cuda.
groups is one to three counts of workgroups or blocks. The arguments are checked against the source.
bind is a dict that gives each buffer, uniform or parameter a tensor, a number, a list, or a dict for a struct.
constants is a dict of WGSL's overrides, or of CUDA C's macros and __constant__ variables.
entry names the entry point if there are several, with any template arguments, as in "sum<float>".
In CUDA C, block gives the threads of a block, shared its bytes of dynamic shared memory,
and include the folders of your headers.
The arguments may be given in order instead of by name. In WGSL, params fill the var<uniform> at
binding 0, inputs are bound from 1 as var<storage, read>, and outputs follow as read_write.
In CUDA C, inputs go to the const pointers, outputs to the other pointers and params to the rest.
Ctrl-C stops a kernel that never ends, at the cost of the device; reopen() brings it back.
    use("webgpu")
    x = tensor([1, 2, 3])
    launch("""
      @group(0) @binding(0) var<storage, read_write> data: array<f32>;
      @compute @workgroup_size(1)
      fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= 2.0; }
    """, groups=3, bind={"data": x})`, launch)
}

func launch(c *call, s *gpukit.Session, source string, groups shape, inputs []*gpukit.Tensor, outputs []*tensor, params []starlark.Value,
	entry string, block shape, shared int, bind, constants starlark.Value, include []path,
) error {
	k := gpukit.Kernel{Source: source, Entry: entry, Groups: groups, In: inputs, Block: block, Shared: shared}
	for _, folder := range include {
		k.Include = append(k.Include, string(folder))
	}
	a := launchArguments{call: c, kernel: &k, written: slices.Clone(outputs)}
	var err error
	if k.Constants, err = a.dict("constants", constants); err != nil {
		return err
	}
	a.takesTensors = true
	if k.Bind, err = a.dict("bind", bind); err != nil {
		return err
	}
	a.takesTensors, k.Params = false, make([]any, len(params))
	for i, v := range params {
		if err := a.convert(fmt.Sprintf("params[%d]", i), v, 0, func(x any) { k.Params[i] = x }); err != nil {
			return err
		}
	}
	return c.update(a.written, func(out []*gpukit.Tensor) error {
		k.Out = out[:len(outputs)]
		for _, place := range a.places {
			if i := slices.Index(a.written, place.tensor); i >= 0 {
				place.set(out[i])
			} else if t, err := place.tensor.on(c.ctx, s); err != nil {
				return err
			} else {
				place.set(t)
			}
		}
		return s.Launch(c.ctx, k)
	})
}

// launchArguments converts the values of a launch to Go. A tensor is filled in later, once it is known
// whether the kernel writes to it under any name.
type launchArguments struct {
	*call
	kernel *gpukit.Kernel
	// takesTensors is set while tensors are passed as such. Otherwise their values are read.
	takesTensors bool
	written      []*tensor
	places       []tensorPlace
}

// A tensorPlace is an entry of a map or of a list that is waiting for its tensor.
type tensorPlace struct {
	tensor *tensor
	set    func(any)
}

// maxLaunchNesting limits the depth of lists and dicts, which may contain themselves.
const maxLaunchNesting = 16

func (a *launchArguments) dict(keyword string, v starlark.Value) (map[string]any, error) {
	if v == nil || v == starlark.None {
		return nil, nil
	}
	d, ok := v.(starlark.IterableMapping)
	if !ok {
		return nil, fmt.Errorf("%s: %w", keyword, typeMismatch(v, "a dict"))
	}
	converted, err := a.entries("", d, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keyword, err)
	}
	return converted, nil
}

func (a *launchArguments) entries(prefix string, d starlark.IterableMapping, depth int) (map[string]any, error) {
	converted := map[string]any{}
	for _, item := range d.Items() {
		name, ok := starlark.AsString(item[0])
		if !ok {
			name = item[0].String()
		}
		if err := a.convert(prefix+name, item[1], depth+1, func(x any) { converted[name] = x }); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// convert passes the Go form of v to set. name is v's path, as Kernel.Writes takes it.
func (a *launchArguments) convert(name string, v starlark.Value, depth int, set func(any)) (err error) {
	if depth > maxLaunchNesting {
		return errors.New("the value is nested too deeply")
	}
	if t, ok := v.(*tensor); ok && t.scalar {
		v, err = typedNumber(t)
	} else if ok && !a.takesTensors {
		v, err = t.list(elementNumber)
	}
	if err != nil {
		return err
	}
	var x any
	switch v := untyped(v).(type) {
	case starlark.NoneType:
	case starlark.String:
		x = string(v)
	case starlark.Bool:
		x = bool(v)
	case starlark.Float:
		x = float64(v)
	case starlark.Int:
		if x, err = convertTo[int64](a.call, v); err != nil {
			x, err = convertTo[uint64](a.call, v)
		}
	case *tensor:
		a.places = append(a.places, tensorPlace{v, set})
		if a.kernel.Writes(name) && !slices.Contains(a.written, v) {
			a.written = append(a.written, v)
		}
	case starlark.IterableMapping:
		x, err = a.entries(name+".", v, depth)
		set(x)
		return err
	case starlark.Indexable:
		if err := checkHostSize(v.Len()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		items := make([]any, v.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			err = a.convert(fmt.Sprintf("%s[%d]", name, i), v.Index(i), depth+1, func(x any) { items[i] = x })
		}
		set(items)
		return err
	default:
		err = typeMismatch(v, "a number, a tensor, a list or a dict")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	set(x)
	return nil
}
