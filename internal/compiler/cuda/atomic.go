package cuda

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
)

var atomicNames = map[ir.Update]string{
	ir.Swap: "atomicExch", ir.FetchAdd: "atomicAdd", ir.FetchMin: "atomicMin", ir.FetchMax: "atomicMax", ir.FetchAnd: "atomicAnd", ir.FetchOr: "atomicOr",
}

// atomic returns the expression of an AtomicAdd, an Atomic or an AtomicShared.
func (w *renderer) atomic(in *ir.Instr) string {
	m, _ := in.Memory()
	t, u, address := w.Registers[in.B], in.Update, fmt.Sprintf("%s + %v", render.Name(m), in.A)
	if in.Op == ir.AtomicAdd {
		u = ir.FetchAdd
	}
	ordered := u == ir.FetchMin || u == ir.FetchMax
	asBits := fmt.Sprintf("(%s *)(%s)", typeNames[bitsType(t)], address)
	switch {
	case u == ir.Fetch:
		return fmt.Sprintf("*(volatile %s *)(%s)", typeNames[t], address)
	case u == ir.CompareAndSwap:
		return fromBits(t, fmt.Sprintf("atomicCAS(%s, %s, %s)", asBits, toBits(t, in.C.String()), toBits(t, in.B.String())))
	case t.IsFloat() && ordered:
		return fmt.Sprintf("%s_%v(%s, %v)", atomicNames[u], t, address, in.B)
	case t.IsFloat() && u == ir.FetchAdd, ordered:
		return fmt.Sprintf("%s(%s, %v)", atomicNames[u], address, in.B)
	}
	return fromBits(t, fmt.Sprintf("%s(%s, %s)", atomicNames[u], asBits, toBits(t, in.B.String())))
}

// atomicHelpers prints the atomic minimum and maximum of floats that the program uses, which CUDA lacks.
func (w *renderer) atomicHelpers() {
	printed := map[string]bool{}
	ir.Walk(w.Body, func(in *ir.Instr) {
		if !in.Op.IsAtomic() || in.Update != ir.FetchMin && in.Update != ir.FetchMax || !w.Registers[in.B].IsFloat() {
			return
		}
		t := w.Registers[in.B]
		name, bits := fmt.Sprintf("%s_%v", atomicNames[in.Update], t), typeNames[bitsType(t)]
		if printed[name] {
			return
		}
		printed[name] = true
		op, _ := in.Update.Op()
		w.Braces(fmt.Sprintf("static __device__ %s %s(%[1]s *element, %[1]s x)", typeNames[t], name), func() {
			w.Braces(fmt.Sprintf("for (%s seen = *(volatile %[1]s *)element;;)", bits), func() {
				w.Printf("%s old = %s, best = %s;", typeNames[t], fromBits(t, "seen"), extreme(op, "old", "x"))
				w.Printf("%s expected = seen, wanted = %s;", bits, toBits(t, "best"))
				w.Printf("if (wanted == seen || (seen = atomicCAS((%s *)element, expected, wanted)) == expected) return old;", bits)
			})
		})
	})
}
