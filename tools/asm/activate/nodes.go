package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These routines take one node at a time. Gathers are no faster than loads on
// current processors, and the work of neighbouring nodes overlaps by itself. The
// bit fields are those of kernels/activate/constants.go.

const packArguments = "entries, records, from, gate *uint32, weights, biases, values, states *float32)"

// A walk holds the pack's arrays that every node needs.
type walk struct{ records, from, weights, values reg.Register }

func newWalk() walk { return walk{param("records"), param("from"), param("weights"), param("values")} }

// field returns word i of a node's record.
func (w walk) field(node reg.Register, i int) operand.Mem {
	twice := build.GP64()
	build.LEAQ(at(node, node, 1), twice)
	return at(w.records, twice, 8).Offset(4 * i)
}

// eachNode emits the loop over n nodes. entry gives the place of the next one's
// entry, and finish takes the node with its argument, and moves on.
func (w walk) eachNode(entry func() operand.Mem, finish func(node reg.Register, x reg.VecVirtual)) {
	n, node, e, end := param("n"), build.GP64(), build.GP64(), build.GP64()
	sum, shift, response, term := build.XMM(), build.XMM(), build.XMM(), build.XMM()

	build.Label("node")
	build.MOVL(entry(), node.As32())
	build.ANDL(operand.U32(shared.value("nodeMask")), node.As32())
	record := w.field(node, 0)
	build.VMOVSS(record.Offset(8), response)
	build.MOVL(record.Offset(4), end.As32())
	build.MOVL(record, e.As32())
	build.VMOVSS(at(param("biases"), node, 4), sum)
	build.VXORPS(shift, shift, shift)
	build.Comment("Sum adds the bias last; Accumulate starts from it.")
	build.TESTB(operand.U8(shared.value("Sum")), end.As8())
	build.JZ(label("count"))
	build.VMOVAPS(sum, shift)
	build.VXORPS(sum, sum, sum)
	build.Label("count")
	build.Comment("The gated bit is the last to be shifted out.")
	build.SHRL(operand.U8(shared.value("countShift")), end.As32())
	build.LEAQ(at(e, end, 1), end)
	build.JZ(label("store"))
	build.JC(label("gated"))

	edge := func(name string, add func(source operand.Mem)) {
		build.Label(name)
		slot := build.GP64()
		build.MOVL(at(w.from, e, 4), slot.As32())
		build.VMOVSS(at(w.weights, e, 4), term)
		add(at(w.values, slot, 4))
		build.INCQ(e)
		build.CMPQ(e, end)
		build.JB(label(name))
	}
	edge("plain", func(source operand.Mem) { build.VFMADD231SS(source, term, sum) })

	build.Label("store")
	build.VMOVSS(sum, at(param("states"), node, 4))
	build.VFMADD213SS(shift, response, sum)
	finish(node, sum)
	build.DECQ(n)
	build.JNZ(label("node"))
	build.RET()

	edge("gated", func(source operand.Mem) {
		build.VMULSS(source, term, term)
		gate := param("gate")
		build.MOVLQSX(at(gate, e, 4), gate)
		build.TESTQ(gate, gate)
		build.JS(label("add"))
		build.VMULSS(at(w.values, gate, 4), term, term)
		build.Label("add")
		build.VADDSS(term, sum, sum)
	})
	build.JMP(label("store"))
}

func sumNodes() {
	build.TEXT("sumNodesAVX2", build.NOSPLIT, "func(x *float32, n int, hints, "+packArguments)
	hints, entries, place := param("hints"), param("entries"), build.GP64()
	newWalk().eachNode(func() operand.Mem {
		build.MOVBQZX(operand.Mem{Base: hints}, place)
		return at(entries, place, 4)
	}, func(_ reg.Register, x reg.VecVirtual) {
		build.VMOVSS(x, at(param("x"), place, 4))
		build.ADDQ(operand.U8(4), hints)
	})
}

// runNodes applies the vector functions to one lane, which gives the same bits.
func runNodes() {
	current = shape{xmm, 1}
	build.TEXT("runNodesAVX2", build.NOSPLIT, "func(n int, "+packArguments)
	entry, w := operand.Mem{Base: param("entries")}, newWalk()
	w.eachNode(func() operand.Mem { return entry }, func(node reg.Register, x reg.VecVirtual) {
		f := build.GP64()
		build.MOVL(entry, f.As32())
		build.SHRL(operand.U8(shared.value("nodeBits")), f.As32())
		branches(f, func(_ string, function func(vec) vec) { build.VMOVAPS(function(vec{x})[0], x) })
		build.VMULSS(w.field(node, 3), x, x)
		build.VMOVSS(x, at(w.values, node, 4))
		build.ADDQ(operand.U8(4), entry.Base)
	})
}
