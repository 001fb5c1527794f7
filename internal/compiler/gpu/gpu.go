// Package gpu launches a program on a GPU. It renders the program with package wgsl
// or package cuda, and passes the arguments in the order that both of them declare.
package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/cuda"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
	"github.com/gpukit-go/gpukit/internal/compiler/wgsl"
	"github.com/gpukit-go/gpukit/internal/compiler/workgroup"
	"github.com/gpukit-go/gpukit/kernels"
)

// A Kernel is a program rendered for one kind of GPU.
type Kernel struct {
	program  *ir.Program
	source   kernels.Program
	order    []int
	requires []*ir.Instr
	guarded  bool
	packs    []pack // nil if each buffer has a binding of its own
	perGroup int    // the invocations in a workgroup
}

// Render returns p's kernel for a device with the capabilities c, or an Unsupported error.
// Rendering takes far longer than a launch, so callers cache the result.
func Render(p *ir.Program, c kernels.Caps) (*Kernel, error) {
	if p.UsesFloat64() && !c.F64 {
		return nil, kernels.Unsupported("this adapter has no float64; use float32, or the device cpu or auto")
	}
	p, packs, err := fitBindings(p, c)
	if err != nil {
		return nil, err
	}
	k := &Kernel{packs: packs, program: p, order: render.ScalarOrder(p), requires: p.Requires(), perGroup: ir.GroupSize}
	if p.Threads() > 0 {
		k.perGroup = 1
		if err := checkGroup(p, c); err != nil {
			return nil, err
		}
	}
	k.guarded = len(k.requires) > 0
	if c.CUDA {
		k.source = kernels.Program{Source: cuda.Source(p), Entry: render.Entry, CUDAC: true, Unfused: true, Block: [3]int{render.GroupSize(p), 1, 1}}
		return k, nil
	}
	if err := wgsl.CheckAtomics(p); err != nil {
		return nil, kernels.Unsupported("%v, or the device cpu or cuda", err)
	}
	if err := checkFXC(p, c); err != nil {
		return nil, err
	}
	k.source = kernels.Program{Source: wgsl.Source(p), Entry: render.Entry}
	if c.NoCompareAndSwap && strings.Contains(k.source.Source, "atomicCompareExchangeWeak(") {
		return nil, kernels.Unsupported("only Vulkan gives WebGPU a compare-and-swap, which a float's atomic operations need too, except for a plain +=; " +
			"use other atomic operations on int32 or uint32, or the device cpu or auto")
	}
	k.guarded = k.guarded || wgsl.HasLoops(p)
	return k, nil
}

// checkGroup returns an Unsupported error if p's groups are too large for the device.
func checkGroup(p *ir.Program, c kernels.Caps) error {
	if threads := p.Threads(); threads > c.MaxGroupSize {
		return kernels.Unsupported("a group has %d threads, and this GPU allows %d; use smaller groups, or the device cpu or auto", threads, c.MaxGroupSize)
	}
	bytes := workgroup.SharedBytes(workgroup.Lower(p, !c.CUDA))
	if !c.CUDA && render.ThreadsMayFail(p) {
		bytes += 4
	}
	if bytes > c.MaxGroupMemory {
		return kernels.Unsupported("a group's shared arrays take %d bytes, and this GPU has %d; use smaller arrays, or the device cpu or auto", bytes, c.MaxGroupMemory)
	}
	return nil
}

// Launch queues the invocations numbered first to first+count−1, with one region for each of
// the program's buffers. A failed Require makes reads of the operation's outputs fail, with an error
// that starts with name.
func (k *Kernel) Launch(g kernels.GPU, name string, first, count int, scalars []uint64, regions ...kernels.Region) {
	if count == 0 {
		return
	}
	words := append(make([]uint32, 0, 4+2*len(scalars)), uint32(count), uint32(first), 0, 0)
	for _, i := range k.order {
		words = append(words, uint32(scalars[i]))
		if k.program.Scalars[i].Size() == 8 {
			words = append(words, uint32(scalars[i]>>32))
		}
	}
	if len(k.requires) > 0 {
		words[2] = g.Ticket(func(site uint32, x, y uint64) error {
			return fmt.Errorf("%s: %w", name, k.program.RequireError(k.requires[site], x, y))
		})
	}
	if k.guarded {
		regions = append(slices.Clip(regions), g.Guard())
	}
	g.Launch(k.source, kernels.Grid(kernels.CeilDiv(count, k.perGroup)), words, regions...)
}
