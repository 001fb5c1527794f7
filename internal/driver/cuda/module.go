//go:build cuda && cgo && linux

package cuda

import (
	"cmp"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/assembled"
)

// A module is a program's code after it has been loaded onto the device.
type module struct {
	cu.Module
	symbol    string          // the kernel's mangled name; empty for PTX, whose kernels keep their names
	key       kernels.Program // in device.modules
	pipelines int             // how many pipelines use the module
}

func (d *device) Compile(program kernels.Program) (driver.Pipeline, error) {
	p := &pipeline{Program: program}
	for i, threads := range p.Block {
		p.Block[i] = max(threads, 1)
	}
	m, err := d.module(program)
	if err != nil {
		return nil, err
	}
	p.module = m
	m.pipelines++
	err = d.do("loading the kernel "+p.Entry, func() (err error) {
		p.function, err = m.Function(cmp.Or(m.symbol, p.Entry))
		return err
	})
	if err != nil {
		d.Drop(p)
		return nil, err
	}
	return p, nil
}

// Drop unloads the pipeline's module, unless another pipeline uses it.
func (d *device) Drop(p driver.Pipeline) {
	m := p.(*pipeline).module
	if m.pipelines--; m.pipelines == 0 {
		delete(d.modules, m.key)
		d.retire(m.Unload)
	}
}

// module returns the loaded code of p. Each source is loaded only once, whatever the block size.
func (d *device) module(p kernels.Program) (*module, error) {
	if p.Hopper != "" && d.target.capability >= 90 {
		p.Source = p.Hopper
	}
	key := kernels.Program{Source: p.Source}
	if p.CUDAC {
		key = kernels.Program{Source: p.Source, Entry: p.Entry, CUDAC: true, Unfused: p.Unfused}
	}
	m, loaded := d.modules[key]
	if loaded {
		return m, nil
	}
	m = &module{key: key}
	image := p.Source
	if p.CUDAC {
		var err error
		image, m.symbol, err = compileC(p, d.target)
		if err != nil {
			return nil, err
		}
	}
	err := d.do("loading the kernel "+p.Entry, func() (err error) {
		if p.CUDAC && d.info.Emulated {
			describeSource(p, m.symbol)
		}
		if code := assembled.For(image, d.target.capability); code != nil {
			// If the driver refuses the machine code, it can still compile the PTX.
			if m.Module, err = cu.LoadData(string(code)); err == nil {
				return nil
			}
		}
		m.Module, err = cu.LoadData(image)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.modules[key] = m
	d.counters.Objects++
	return m, nil
}
