package gofrontend

import (
	"encoding/binary"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// A Variant is a kernel's program, specialised with the facts that package ranges has proved about a
// launch. Typically its ints are narrowed to 32 bits, and its additions to slices are not atomic.
type Variant struct {
	Program *ir.Program
	Code    ir.Code
}

// ForLaunch returns the variant for a launch of count indices with the given scalars. It converts
// scalars, in place, to the variant's types.
func (k *Kernel) ForLaunch(count int, scalars []uint64) *Variant {
	key := binary.AppendUvarint(make([]byte, 0, 64), uint64(count))
	for i, t := range k.Program.Scalars {
		if t.IsInteger() {
			key = binary.AppendUvarint(key, scalars[i])
		}
	}
	v, _ := k.launches.Get(string(key), func() (*Variant, error) {
		return k.variant(ranges.Analyse(k.Program, scalars, 0, count), scalars), nil
	})
	ranges.Scalars(v.Program, scalars)
	return v
}

// ForAnyLaunch returns the variant that is right whatever the arguments are.
func (k *Kernel) ForAnyLaunch() *Variant { return k.variant(ranges.AnalyseAny(k.Program), nil) }

// A variantKey identifies a variant. apart has a bit for each buffer whose additions need no atomics
// although the kernel has threads.
type variantKey struct {
	changes ranges.Specialisation
	apart   uint64
}

// variant returns the variant for the launches that facts describe. scalars is nil if they are not known.
func (k *Kernel) variant(facts *ranges.Facts, scalars []uint64) *Variant {
	key := variantKey{changes: facts.Specialisation()}
	if k.Program.Threads() > 0 {
		var apart []int
		for buffer := range k.Program.Buffers {
			if _, atomic := k.Program.Access(buffer); atomic && facts.Apart(buffer) {
				apart = append(apart, buffer)
			}
		}
		for _, buffer := range races.Uncontended(k.Program, scalars, apart) {
			key.apart |= 1 << buffer
		}
	}
	v, _ := k.variants.Get(key, func() (*Variant, error) {
		p := optimise(withPlainSums(races.WithoutNeedlessAtomics(key.changes.Apply(k.Program)), key.apart))
		return &Variant{p, p.Code()}, nil
	})
	return v
}

// withPlainSums returns p with a load and a store in place of each AtomicAdd to the buffers in the set.
func withPlainSums(p *ir.Program, buffers uint64) *ir.Program {
	b := ir.Extend(p)
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		if buffer := int(in.Imm); in.Op == ir.AtomicAdd && buffers>>buffer&1 != 0 {
			b.Store(buffer, in.A, b.Do(ir.Add, b.Load(buffer, in.A), in.B))
		} else {
			keep(*in)
		}
	})
}
