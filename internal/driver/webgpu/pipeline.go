//go:build cgo

package webgpu

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/driver/wgsl"
	"github.com/gpukit-go/gpukit/kernels"
)

// A pipeline is a compiled shader with an explicit bind group layout. WebGPU's automatic layout has no
// dynamic offsets, and drops the bindings that an entry point does not use.
type pipeline struct {
	compute *wgpu.ComputePipeline
	layout  *wgpu.BindGroupLayout
	storage []int // the storage bindings in order
}

func (p *pipeline) release() {
	release(p.compute)
	release(p.layout)
}

type binding struct {
	pipeline *pipeline
	group    *wgpu.BindGroup
	args     []driver.Range
	usedIn   uint64
}

func (d *device) Compile(program kernels.Program) (driver.Pipeline, error) {
	// wgpu aborts on an empty string, and C would cut a string short at a NUL.
	if strings.TrimSpace(program.Source) == "" || program.Entry == "" || strings.Contains(program.Source+program.Entry, "\x00") {
		return nil, errors.New("the WGSL source or its entry point is empty or holds a NUL")
	}
	module, err := d.gpu.CreateShaderModule(&wgpu.ShaderModuleDescriptor{WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: program.Source}})
	if err != nil {
		return nil, cleanError(err)
	}
	defer module.Release()
	p := &pipeline{}
	if err := d.link(p, module, program); err != nil {
		p.release()
		return nil, cleanError(err)
	}
	return p, nil
}

// Drop releases a pipeline once the batch that may use it has been submitted.
func (d *device) Drop(p driver.Pipeline) {
	if d.encoder == nil {
		p.(*pipeline).release()
	} else {
		d.releaseAfter(d.serial, p.(*pipeline).release)
	}
}

func (d *device) link(p *pipeline, module *wgpu.ShaderModule, program kernels.Program) error {
	writable, err := wgsl.Storage(program.Source)
	if err != nil {
		return err
	}
	p.storage = slices.Sorted(maps.Keys(writable))
	entries := []wgpu.BindGroupLayoutEntry{{
		Visibility: wgpu.ShaderStageCompute,
		Buffer:     wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeUniform, HasDynamicOffset: true},
	}}
	for _, n := range p.storage {
		kind := wgpu.BufferBindingTypeReadOnlyStorage
		if writable[n] {
			kind = wgpu.BufferBindingTypeStorage
		}
		entries = append(entries, wgpu.BindGroupLayoutEntry{Binding: uint32(n), Visibility: wgpu.ShaderStageCompute, Buffer: wgpu.BufferBindingLayout{Type: kind}})
	}
	if p.layout, err = d.gpu.CreateBindGroupLayout(&wgpu.BindGroupLayoutDescriptor{Entries: entries}); err != nil {
		return err
	}
	layout, err := d.gpu.CreatePipelineLayout(&wgpu.PipelineLayoutDescriptor{BindGroupLayouts: []*wgpu.BindGroupLayout{p.layout}})
	if err != nil {
		return err
	}
	defer layout.Release()
	p.compute, err = d.gpu.CreateComputePipeline(&wgpu.ComputePipelineDescriptor{
		Layout: layout, Compute: wgpu.ProgrammableStageDescriptor{Module: module, EntryPoint: program.Entry},
	})
	return err
}

// Prime launches one workgroup on zeroed buffers, because some drivers compile to machine code only at
// the first launch.
func (d *device) Prime(compiled driver.Pipeline) error {
	const size = 16 << 10 // bytes per buffer, enough for any fixed-size binding in gpukit's shaders
	p := compiled.(*pipeline)
	var args []driver.Range
	for _, n := range p.storage {
		m, err := d.Alloc(size)
		if err != nil {
			return err
		}
		defer d.Free(m)
		for len(args) < n {
			args = append(args, driver.Range{Mem: m, Size: size})
		}
	}
	b, err := d.Bind(p, args)
	if err != nil {
		return err
	}
	defer d.Unbind(b)
	return d.Launch(b, [3]int{1, 1, 1}, nil)
}

func (d *device) Bind(compiled driver.Pipeline, args []driver.Range) (driver.Binding, error) {
	p := compiled.(*pipeline)
	entries := []wgpu.BindGroupEntry{{Buffer: d.scalars, Size: scalarSlot}}
	for _, n := range p.storage {
		if n > len(args) {
			return nil, fmt.Errorf("the source declares @binding(%d), but the launch has %d buffers", n, len(args))
		}
		a := args[n-1]
		entries = append(entries, wgpu.BindGroupEntry{Binding: uint32(n), Buffer: a.Mem.(*buffer).Buffer, Offset: uint64(a.Offset), Size: uint64(a.Size)})
	}
	group, err := d.gpu.CreateBindGroup(&wgpu.BindGroupDescriptor{Layout: p.layout, Entries: entries})
	if err != nil {
		return nil, cleanError(err)
	}
	b := &binding{pipeline: p, group: group, args: slices.Clone(args)}
	// Some mistakes, such as one buffer bound to read and to write, show only at a
	// dispatch. A trial dispatch finds them without invalidating the queued work.
	trial, err := d.gpu.CreateCommandEncoder(nil)
	if err == nil {
		pass := trial.BeginComputePass(nil)
		b.dispatch(pass, [3]int{1, 1, 1}, 0)
		err = pass.End()
		pass.Release()
		trial.Release()
	}
	if err != nil {
		group.Release()
		return nil, cleanError(err)
	}
	return b, nil
}

func (d *device) Unbind(bound driver.Binding) {
	b := bound.(*binding)
	d.releaseAfter(b.usedIn, b.group.Release)
}

func (b *binding) dispatch(pass *wgpu.ComputePassEncoder, groups [3]int, scalarOffset int) {
	pass.SetPipeline(b.pipeline.compute)
	pass.SetBindGroup(0, b.group, []uint32{uint32(scalarOffset)})
	pass.DispatchWorkgroups(uint32(groups[0]), uint32(groups[1]), uint32(groups[2]))
}

func (d *device) Launch(bound driver.Binding, groups [3]int, scalars []uint32) error {
	if len(d.scalarData) == scalarBytes {
		if err := d.submit(); err != nil {
			return err
		}
	}
	var slot [scalarSlot]byte
	copy(slot[:], kernels.Bytes(scalars))
	offset := len(d.scalarData)
	d.scalarData = append(d.scalarData, slot[:]...)

	b := bound.(*binding)
	b.usedIn = d.serial
	for _, a := range b.args {
		d.use(a.Mem)
	}
	return d.record(func(e *wgpu.CommandEncoder) error {
		return d.passes.pass(e, func(pass *wgpu.ComputePassEncoder) { b.dispatch(pass, groups, offset) })
	})
}
