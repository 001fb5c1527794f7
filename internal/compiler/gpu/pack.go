package gpu

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// WebGPU promises only eight storage buffers for a launch, though most adapters allow more. If a program
// has more buffers than the device binds, some are copied into one binding before the launch, and back
// after it if the program changes them.

// A pack is a list of buffers that share a binding. They have one type, and the program changes either all
// or none of them.
type pack struct {
	buffers []int
	typ     ir.Type
	written bool
}

// planPacks divides p's buffers among at most limit packs, and leaves as many alone as it can. It reports
// false if there are too many kinds of buffer.
func planPacks(p *ir.Program, limit int) (packs []pack, ok bool) {
	excess := len(p.Buffers) - limit
	for i, b := range p.Buffers {
		written, _ := p.Access(i)
		at := slices.IndexFunc(packs, func(other pack) bool { return other.typ == b.Type && other.written == written })
		if at < 0 || excess <= 0 {
			packs = append(packs, pack{[]int{i}, b.Type, written})
			continue
		}
		packs[at].buffers = append(packs[at].buffers, i)
		excess--
	}
	return packs, excess <= 0
}

// withPacks returns p with a buffer for each pack. Each of a pack's buffers but the first gets an extra
// scalar, which is the index at which it starts.
func withPacks(p *ir.Program, packs []pack) *ir.Program {
	b := ir.Extend(p)
	var bindings []ir.Buffer
	bindingOf, starts := make([]uint64, len(p.Buffers)), map[uint64]ir.Reg{}
	for i, pack := range packs {
		bindings = append(bindings, p.Buffers[pack.buffers[0]])
		for j, buffer := range pack.buffers {
			if bindingOf[buffer] = uint64(i); j > 0 {
				starts[uint64(buffer)] = b.Scalar(ir.Int32)
			}
		}
	}
	body := ir.Rewrite(p.Body, func(in ir.Instr) []ir.Instr {
		return b.Nested(func() {
			if b.Line = in.Line; in.Op.AccessesBuffer() {
				if start, ok := starts[in.Imm]; ok {
					in.A = b.Do(ir.Add, b.Convert(ir.Int32, in.A), start)
				}
				in.Imm = bindingOf[in.Imm]
			}
			b.Emit(in)
		})
	})
	packed := b.Program(p.Results...)
	packed.Buffers, packed.Body = bindings, append(packed.Body, body...)
	return packed
}

// Bind calls launch with the scalars and the regions that [Kernel.Launch] needs in place of those of the
// program. They differ only if the program has more than [ir.MaxBuffers] buffers.
func (k *Kernel) Bind(g kernels.GPU, name string, scalars []uint64, regions []kernels.Region, launch func([]uint64, []kernels.Region)) {
	if k.packs == nil {
		launch(scalars, regions)
		return
	}
	scalars = slices.Clip(scalars)
	var bindings []kernels.Region
	var copiesBack [][2]kernels.Region
	for _, pack := range k.packs {
		if len(pack.buffers) == 1 {
			bindings = append(bindings, regions[pack.buffers[0]])
			continue
		}
		starts, size := make([]int, len(pack.buffers)), 0
		for i, buffer := range pack.buffers {
			starts[i], size = size, size+8*kernels.CeilDiv(regions[buffer].Size, 8)
		}
		if caps := g.Caps(); size > caps.MaxBinding {
			panic(kernels.Abort{Err: kernels.Unsupported("%s: the kernel uses %d slices and fields, and this GPU binds %d; the others are too large to share a binding. "+
				"Use several kernels, or the device cpu or auto", name, len(regions), caps.MaxRegions-1)})
		}
		binding := g.Scratch(max(size, 8))
		for i, buffer := range pack.buffers {
			part := binding.Slice(starts[i], regions[buffer].Size)
			if g.Copy(part, regions[buffer]); pack.written {
				copiesBack = append(copiesBack, [2]kernels.Region{regions[buffer], part})
			}
			if i > 0 {
				scalars = append(scalars, uint64(starts[i]/pack.typ.Size()))
			}
		}
		bindings = append(bindings, binding)
	}
	launch(scalars, bindings)
	for _, pair := range copiesBack {
		g.Copy(pair[0], pair[1])
	}
}

// fitBindings returns p, packed if it has more buffers than a device with the capabilities c binds.
func fitBindings(p *ir.Program, c kernels.Caps) (_ *ir.Program, packs []pack, _ error) {
	if limit := max(c.MaxRegions-1, ir.MaxBuffers); len(p.Buffers) > limit { // one region is left for the guard
		var ok bool
		if packs, ok = planPacks(p, limit); !ok {
			return nil, nil, kernels.Unsupported("the kernel's slices and fields need %d bindings, even when those of one type share one, and this GPU has %d; "+
				"use fewer types, or the device cpu or auto", len(packs), limit)
		}
		p = withPacks(p, packs)
	}
	words := 4 // the words that Launch puts before the scalars
	for _, t := range p.Scalars {
		words += t.Size() / 4
	}
	if words > c.MaxScalars() {
		return nil, nil, kernels.Unsupported("the kernel has too many parameters for this GPU; use several kernels, or the device cpu or auto")
	}
	return p, packs, nil
}
