package gofrontend

import (
	"regexp"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// atomicUpdates gives the update that each atomic function of package kernel makes. Those of sync/atomic
// have the same names, followed by a type.
var atomicUpdates = map[string]ir.Update{
	"Load": ir.Fetch, "Store": ir.Swap, "Swap": ir.Swap, "Add": ir.FetchAdd, "Min": ir.FetchMin, "Max": ir.FetchMax,
	"And": ir.FetchAnd, "Or": ir.FetchOr, "CompareAndSwap": ir.CompareAndSwap,
}

var typeSuffix = regexp.MustCompile(`(Int|Uint)(32|64)$`)

// atomicCall lowers a call of a library function that has no body. ok is false if it is not an atomic one.
func (l *lowerer) atomicCall(f *function, args []value) (results []value, ok bool) {
	u, ok := atomicUpdates[typeSuffix.ReplaceAllString(f.name, "")]
	if !ok {
		return nil, false
	}
	place := l.dereference(args[0])
	x := l.Const(l.typeOf(place.typ), 0)
	if len(args) > 1 {
		x = l.snapshotReg(l.load(args[len(args)-1]))
	}
	expected := x
	if u == ir.CompareAndSwap {
		expected = l.snapshotReg(l.load(args[1]))
	}
	result := l.atomic(u, place, x, expected)
	switch {
	case f.signature.Results().Len() == 0:
		return nil, true
	case u == ir.CompareAndSwap:
		return []value{l.number(f.signature.Results().At(0).Type(), l.Do(ir.Equal, result, expected))}, true
	case u == ir.FetchAdd:
		result = l.Do(ir.Add, result, x)
	}
	return []value{l.number(place.typ, result)}, true
}

// atomic updates place, and returns its old value.
func (l *lowerer) atomic(u ir.Update, place value, x, expected ir.Reg) ir.Reg {
	switch {
	case place.location == inBuffer:
		return l.Atomic(u, place.container, place.offset, x, expected)
	case l.isShared(place) && place.location == inArray:
		return l.AtomicShared(u, place.container, place.offset, x, expected)
	case l.isShared(place):
		return l.AtomicShared(u, l.cell(place.reg), l.integer(0), x, expected)
	}
	old := l.Do(ir.Move, l.load(place))
	if u != ir.Fetch {
		l.assign(place, l.number(place.typ, l.Updated(u, old, x, expected)))
	}
	return old
}

// dropUnreadSums turns each atomic addition to a buffer whose result is not read into an AtomicAdd, which
// every device does faster.
func dropUnreadSums(p *ir.Program) {
	reads := p.Reads(p.Body)
	ir.Walk(p.Body, func(in *ir.Instr) {
		if in.Op == ir.Atomic && in.Update == ir.FetchAdd && reads[in.Dst] == 0 {
			in.Op, in.Update = ir.AtomicAdd, 0
		}
	})
}
