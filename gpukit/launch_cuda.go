package gpukit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/driver/cudac"
	"github.com/gpukit-go/gpukit/internal/driver/datatype"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/rawkernel"
)

// cudaKernels caches each prepared source, since preparing takes longer than a launch.
var cudaKernels memo.Cache[sourceKey, *cachedCUDA]

// A cachedCUDA is replaced when one of the source's headers changes.
type cachedCUDA struct {
	sync.Mutex
	kernel *cudac.Kernel
}

func (k Kernel) prepareCUDA() (_ *cudac.Kernel, err error) {
	cached, _ := cudaKernels.Get(k.sourceKey(), func() (*cachedCUDA, error) { return &cachedCUDA{}, nil })
	cached.Lock()
	defer cached.Unlock()
	if cached.kernel == nil || cached.kernel.Stale() {
		cached.kernel, err = cudac.Prepare(cudac.Source{Text: k.Source, Entry: k.Entry, Include: k.Include, Constants: k.Constants})
	}
	return cached.kernel, err
}

func (k Kernel) writesCUDA(path string) bool {
	kernel, err := k.prepareCUDA()
	if err != nil {
		return false
	}
	t := &datatype.Type{}
	for _, p := range kernel.Parameters {
		t.Fields = append(t.Fields, datatype.Field{Name: p.Name, Type: p.Type})
	}
	t = t.At(path)
	return t != nil && t.Pointer && !t.Const
}

func (s *Session) launchCUDA(ctx context.Context, k Kernel, groups [3]int) error {
	kernel, err := k.prepareCUDA()
	if err != nil {
		return s.fail("launch", err)
	}
	a := cudaArguments{session: s}
	a.CUDAParams = rawkernel.CUDAParams{Source: kernel.Source, Entry: kernel.Entry, Groups: groups, Shared: k.Shared}
	if a.Block, err = k.block(); err != nil {
		return s.fail("launch", err)
	}
	var log *Tensor
	if kernel.Prints {
		if log, err = s.newLog(ctx); err != nil {
			return err
		}
		defer log.Release()
		a.addTensor(log, true)
	}
	if err := a.addAll(k, kernel); err != nil {
		return s.fail("launch", fmt.Errorf("%s: %w", kernel.Place, err))
	}
	tensors := a.numberTensors()
	if err := s.Run(ctx, rawkernel.LaunchCUDA.With(a.CUDAParams), tensors.in, tensors.out); err != nil || log == nil {
		return err
	}
	return printLog(ctx, log)
}

// newLog returns an empty log for a kernel that calls printf.
func (s *Session) newLog(ctx context.Context) (*Tensor, error) {
	words := cudac.LogWords
	if limit := s.Info().MaxBinding; limit > 0 {
		words = min(words, limit/4)
	}
	log, err := s.Zeros(ctx, Uint32, words)
	if err != nil {
		return nil, err
	}
	if err := log.Write(ctx, cudac.LogHeader-1, []uint32{uint32(words - cudac.LogHeader)}); err != nil {
		log.Release()
		return nil, err
	}
	return log, nil
}

// printLog waits for a kernel, and prints what it has passed to printf.
func printLog(ctx context.Context, log *Tensor) error {
	header := make([]uint32, cudac.LogHeader)
	if err := log.Read(ctx, 0, header); err != nil || header[0] == 0 {
		return err
	}
	records := make([]uint32, min(header[0], uint32(log.Len()-cudac.LogHeader)))
	if err := log.Read(ctx, cudac.LogHeader, records); err != nil {
		return err
	}
	text := cudac.FormatLog(records)
	if lost := header[1]; lost > 0 {
		text = fmt.Sprintf("%s\n(%d more calls of printf did not fit in its buffer)\n", strings.TrimSuffix(text, "\n"), lost)
	}
	progress.Print(ctx, text)
	return nil
}

// cudaArguments builds the layout, the scalars and the pointers of a launch.
type cudaArguments struct {
	rawkernel.CUDAParams
	session *Session
	targets []*Tensor // of each pointer
	written []*Tensor
}

func (a *cudaArguments) addAll(k Kernel, kernel *cudac.Kernel) error {
	values, err := k.cudaValues(kernel)
	if err != nil {
		return err
	}
	for i, p := range kernel.Parameters {
		if err := a.add(p, values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *cudaArguments) add(p cudac.Parameter, value any) error {
	encoded, err := datatype.Encode(p.Name, p.Type, value)
	if err != nil {
		return err
	}
	a.Layout += "{"
	words, pointers := paddedWords(encoded.Bytes), encoded.Pointers
	for i := 0; i < len(words); i++ {
		if len(pointers) == 0 || pointers[0].Offset != 4*i {
			a.Layout, a.Scalars = a.Layout+"4", append(a.Scalars, words[i])
			continue
		}
		if err := a.addPointer(p, pointers[0]); err != nil {
			return err
		}
		pointers, i = pointers[1:], i+1
	}
	a.Layout += "}"
	return nil
}

func (a *cudaArguments) addPointer(in cudac.Parameter, p datatype.Pointer) error {
	t, ok := p.Target.(*Tensor)
	if p.Target == nil {
		a.Layout, a.Scalars = a.Layout+"8", append(a.Scalars, 0, 0)
		return nil
	} else if !ok {
		return fmt.Errorf("%s is a pointer, and takes a tensor", p.Path)
	}
	if err := a.session.owns(t); err != nil {
		return fmt.Errorf("%s: %w", p.Path, err)
	}
	element := p.Type.Element
	if element != nil && element.Vector {
		element = element.Fields[0].Type
	}
	if element != nil && element.Number != "" && !acceptsTensor(element.Number, t.dtype) {
		name := p.Path
		if in.Type.Pointer {
			name = in.Declaration
		}
		return fmt.Errorf("the tensor for %q is %v, not of %s; convert the tensor, or change the declaration", name, t, element.Number)
	}
	a.addTensor(t, !p.Type.Const)
	return nil
}

func (a *cudaArguments) addTensor(t *Tensor, written bool) {
	a.Layout, a.targets = a.Layout+"p", append(a.targets, t)
	if written {
		a.written = append(a.written, t)
	}
}

// numberTensors fills in a.Pointers, and returns the tensors that they refer to. A tensor that is passed
// for several pointers is listed once.
func (a *cudaArguments) numberTensors() (tensors launchTensors) {
	find := func(list []*Tensor, t *Tensor) int {
		return slices.IndexFunc(list, func(u *Tensor) bool { return u.id == t.id })
	}
	for i, t := range a.targets {
		if find(a.targets, t) == i {
			tensors.add(t, find(a.written, t) >= 0)
		}
	}
	all := slices.Concat(tensors.in, tensors.out)
	for _, t := range a.targets {
		a.Pointers = append(a.Pointers, find(all, t))
	}
	return tensors
}

func (k Kernel) block() ([3]int, error) {
	block, ok := threeAxes(k.Block)
	switch {
	case !ok:
		return block, errors.New("CUDA C needs a block size: one to three counts of threads")
	case slices.Min(block[:]) < 1 || slices.Max(block[:]) > kernels.MaxBlock || block[2] > 64 || block[0]*block[1]*block[2] > kernels.MaxBlock:
		return block, fmt.Errorf("a block of %v threads: it may have 1 to %d in all, and 64 along the third axis", k.Block, kernels.MaxBlock)
	case k.Shared < 0 || k.Shared > kernels.MaxShared:
		return block, fmt.Errorf("%d bytes of shared memory: a block may have %d", k.Shared, kernels.MaxShared)
	}
	return block, nil
}

// cudaValues returns the argument for each of the kernel's parameters.
func (k Kernel) cudaValues(kernel *cudac.Kernel) (values []any, _ error) {
	var all, in, out, others []string
	for _, p := range kernel.Parameters {
		value := k.Bind[p.Name]
		switch all = append(all, p.Name); {
		case !p.Type.Pointer:
			value, others = itemOr(k.Params, len(others), value), append(others, p.Name)
		case p.Type.Const:
			value, in = itemOr(k.In, len(in), value), append(in, p.Name)
		default:
			value, out = itemOr(k.Out, len(out), value), append(out, p.Name)
		}
		values = append(values, value)
	}
	if len(k.Bind) > 0 {
		return values, k.checkNames(kernel.Entry, all, nil)
	}
	if len(in) == len(k.In) && len(out) == len(k.Out) && len(others) == len(k.Params) {
		return values, nil
	}
	return nil, fmt.Errorf("%s takes the inputs (%s), the outputs (%s) and the parameters (%s), but was given %d, %d and %d; an input is a pointer to const",
		kernel.Entry, strings.Join(in, ", "), strings.Join(out, ", "), strings.Join(others, ", "), len(k.In), len(k.Out), len(k.Params))
}

func itemOr[T any](list []T, i int, otherwise any) any {
	if i < len(list) {
		return list[i]
	}
	return otherwise
}
