package gpukit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/driver/datatype"
	"github.com/gpukit-go/gpukit/internal/driver/wgsl"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/rawkernel"
)

// shaders caches the declarations of each source, since parsing takes longer than a launch.
var shaders memo.Cache[sourceKey, *wgsl.Shader]

// reboundSources caches the source of a shader for each list of bindings.
var reboundSources memo.Cache[rebinding, string]

type rebinding struct {
	shader   *wgsl.Shader
	bindings string
}

func (k Kernel) shader() (*wgsl.Shader, error) {
	return shaders.Get(k.sourceKey(), func() (*wgsl.Shader, error) { return wgsl.Parse(k.Source, k.Entry, k.Constants) })
}

func (k Kernel) writesWGSL(name string) bool {
	shader, err := k.shader()
	return err == nil && slices.ContainsFunc(shader.Variables, func(v wgsl.Variable) bool { return v.Name == name && v.Writable })
}

func (k Kernel) lowerWGSL(s *Session, groups [3]int) (kernels.Call, launchTensors, error) {
	tensors := launchTensors{k.In, k.Out}
	if len(k.Block) > 0 || k.Shared != 0 || len(k.Include) > 0 {
		return nil, tensors, errors.New("a block size, shared memory and headers are for CUDA C; WGSL states everything in its source")
	}
	shader, err := k.shader()
	if err != nil {
		return nil, tensors, err
	}
	p := rawkernel.Params{Source: shader.Source, Entry: shader.Entry, Groups: groups}
	if len(k.Bind) > 0 {
		tensors, err = k.bindByName(s, shader, &p)
	} else {
		p.Scalars, err = k.bindInOrder(shader)
	}
	return rawkernel.Launch.With(p), tensors, err
}

// bindByName fills in the source, the scalars and the uploads of p, and returns the launch's tensors. The
// first uniform that is small enough goes in the scalars, and other values are uploaded.
func (k Kernel) bindByName(s *Session, shader *wgsl.Shader, p *rawkernel.Params) (tensors launchTensors, _ error) {
	var names []string
	for _, v := range shader.Variables {
		names = append(names, v.Name)
	}
	if err := k.checkNames(shader.Entry, names, shader.Unused); err != nil {
		return tensors, err
	}
	var read, written, uploaded []int // indices of variables
	for i, v := range shader.Variables {
		if t, ok := k.Bind[v.Name].(*Tensor); ok {
			if err := k.checkBound(s, shader, v, t); err != nil {
				return tensors, err
			}
			if tensors.add(t, v.Writable); v.Writable {
				written = append(written, i)
			} else {
				read = append(read, i)
			}
			continue
		}
		if v.Writable || v.Type == nil {
			return tensors, fmt.Errorf("line %d: %s takes a tensor", v.Line, v.Name)
		}
		value, err := datatype.Encode(v.Name, v.Type, k.Bind[v.Name])
		if err != nil {
			return tensors, fmt.Errorf("line %d: %w", v.Line, err)
		}
		if p.Scalars == nil && v.FitsScalars() {
			p.Scalars = paddedWords(value.Bytes)
		} else {
			p.Uploads, uploaded = append(p.Uploads, value.Bytes), append(uploaded, i)
		}
	}
	bindings := make([]int, len(shader.Variables))
	for n, i := range slices.Concat(read, written, uploaded) {
		bindings[i] = n + 1
	}
	p.Source, _ = reboundSources.Get(rebinding{shader, fmt.Sprint(bindings)}, func() (string, error) { return shader.Rebound(bindings), nil })
	return tensors, nil
}

// paddedWords returns data as 32-bit words, the last of them filled up with zeros.
func paddedWords(data []byte) []uint32 {
	words := make([]uint32, (len(data)+3)/4)
	copy(kernels.Bytes(words), data)
	return words
}

// checkBound returns an error unless t can be bound by name to v.
func (k Kernel) checkBound(s *Session, shader *wgsl.Shader, v wgsl.Variable, t *Tensor) error {
	if err := s.owns(t); err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	if size := t.Len() * t.dtype.Size(); v.Type != nil && size > 0 && kernels.RoundUp(size, 4) < v.Type.Size {
		return fmt.Errorf("line %d: %s takes at least %d bytes, but its tensor is %v", v.Line, v.Name, v.Type.Size, t)
	}
	for _, other := range shader.Variables {
		if u, _ := k.Bind[other.Name].(*Tensor); v.Writable && u != nil && u.id == t.id && other.Name != v.Name {
			return fmt.Errorf("%s and %s have the same tensor, which WebGPU forbids when one is read_write", v.Name, other.Name)
		}
	}
	return checkBuffer(v, t)
}

// checkPadding returns an error if the shape of t shows that it lacks the padding of v's elements, as
// does a tensor of three columns for an array<vec3f>.
func checkPadding(v wgsl.Variable, t *Tensor) error {
	if v.Type == nil || v.Type.Element == nil || v.Type.Vector {
		return nil
	}
	packed, stride := v.Type.Element.PackedSize(), v.Type.Element.Stride()
	size, shape := t.Len()*t.dtype.Size(), t.Shape()
	isPacked := size%stride != 0 && size%packed == 0
	for axis, row := len(shape)-1, t.dtype.Size(); axis > 0; axis-- {
		if row *= shape[axis]; row == stride {
			return nil
		}
		isPacked = isPacked || row == packed && packed > t.dtype.Size()
	}
	if packed == stride || !isPacked {
		return nil
	}
	return fmt.Errorf("line %d: each element of %s, an %s, takes %d bytes with its padding, but its tensor is %v, which has %d for each; pad the tensor, or declare an array of numbers",
		v.Line, v.Name, v.TypeName, stride, t, packed)
}

// bindInOrder checks k.In and k.Out against the bindings from 1 on, and returns the words of the uniform
// at binding 0.
func (k Kernel) bindInOrder(shader *wgsl.Shader) ([]uint32, error) {
	if shader.OutOfOrder != nil {
		return nil, fmt.Errorf("%w; or bind the variables by name", shader.OutOfOrder)
	}
	tensors := slices.Concat(k.In, k.Out)
	var uniform wgsl.Variable
	for _, v := range shader.Variables {
		switch {
		case v.Binding == 0:
			uniform = v
			continue
		case v.Binding > len(tensors):
			return nil, fmt.Errorf("the source declares @binding(%d), but there are %d tensors", v.Binding, len(tensors))
		case v.Binding <= len(k.In) && v.Writable:
			return nil, fmt.Errorf("@binding(%d) is read_write, so its tensor is an output, not an input", v.Binding)
		}
		if err := checkBuffer(v, tensors[v.Binding-1]); err != nil {
			return nil, err
		}
	}
	params := make([]datatype.Number, len(k.Params))
	for i, param := range k.Params {
		var ok bool
		if params[i], ok = datatype.NumberOf(param); !ok {
			return nil, fmt.Errorf("parameter %d is %T %v; want an integer or a float", i+1, param, param)
		}
	}
	return fillUniform(uniform, params)
}

// checkBuffer returns an error if the elements of t do not match the type that the shader declares for v.
func checkBuffer(v wgsl.Variable, t *Tensor) error {
	if err := checkPadding(v, t); err != nil {
		return err
	}
	fits := func(n wgsl.Number) bool { return acceptsTensor(wgsl.GoTypes[n.Type], t.dtype) }
	if v.Numbers == nil || slices.ContainsFunc(v.Numbers, fits) {
		return nil
	}
	declared := v.Numbers[0].Type
	otherFloat := t.dtype.isFloat() && declared[0] == 'f'
	// A 64-bit number may be declared as vec2u, since WGSL has no such integers and some adapters no f64.
	inPairs := t.dtype.Size() == 8 && len(v.Numbers)%2 == 0 && declared[0] != 'f'
	if !otherFloat && (inPairs || v.AsBits && (t.dtype.Size() < 8 || t.dtype.isFloat())) {
		return nil
	}
	return fmt.Errorf("line %d: %s is %s, but its tensor is %v; convert the tensor to %s, or change the declaration",
		v.Line, v.Name, v.TypeName, t, wgsl.GoTypes[declared])
}

// fillUniform encodes params as the words of v, the uniform at binding 0. Normally each parameter
// fills one of v's numeric fields, in order. If there are more parameters than fields, each parameter
// fills one 32-bit word instead, so params must then also cover the padding and both halves of each
// f64.
func fillUniform(v wgsl.Variable, params []datatype.Number) ([]uint32, error) {
	slots := v.Numbers
	if len(params) > len(slots) {
		slots = wordSlots(v.Numbers, len(params))
	}
	var words []uint32
	for i, slot := range slots {
		if i >= len(params) {
			if slot.Read && !slot.Later {
				return nil, fmt.Errorf("line %d: there is no parameter for %s; %s takes %s", v.Line, slot.Path, v.Name, listNumbers(v.Numbers))
			}
			continue
		}
		goType := wgsl.GoTypes[slot.Type]
		if goType == "" || slot.Recast && slot.Words() == 1 {
			if goType = "int32"; params[i].IsFloat {
				goType = "float32"
			}
		}
		bits, err := params[i].Bits(goType)
		if err != nil {
			return nil, fmt.Errorf("parameter %d (%s): %w", i+1, cmp.Or(strings.TrimSpace(slot.Path+" "+slot.Type), "not declared"), err)
		}
		if slot.Offset/4 >= kernels.MaxScalars {
			return nil, fmt.Errorf("parameter %d lies beyond the %d words that a launch can pass", i+1, kernels.MaxScalars)
		}
		words = append(words, make([]uint32, max(0, slot.Offset/4-len(words)))...)
		words = append(words, []uint32{uint32(bits), uint32(bits >> 32)}[:slot.Words()]...)
	}
	return words, nil
}

// wordSlots lays out a uniform so that n parameters fill one 32-bit word each. It returns an entry
// for each of the first n words, followed by the fields in numbers that extend beyond those words.
// An entry for padding or for half of an f64 has no type.
func wordSlots(numbers []wgsl.Number, n int) []wgsl.Number {
	slots := make([]wgsl.Number, n)
	for i := range slots {
		slots[i].Offset = 4 * i
	}
	for _, number := range numbers {
		switch {
		case number.Offset/4+number.Words() > n:
			slots = append(slots, number)
		case number.Words() == 1:
			slots[number.Offset/4] = number
		}
	}
	return slots
}

func listNumbers(numbers []wgsl.Number) string {
	var names []string
	for _, n := range numbers {
		if !n.Later {
			names = append(names, n.Path+" ("+n.Type+")")
		}
	}
	return strings.Join(names, ", ")
}
