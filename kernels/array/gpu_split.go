package array

import (
	"math/big"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// The limits on the operands of one GPU launch, which are lower than those on an expression.
const (
	launchViews = ir.MaxBuffers - 1
	launchWords = 48
	// A reduction has scalars of its own, which leave less room.
	reductionLaunchWords = 40
)

// fitsLaunch reports whether one launch can take those of e's operands for which used returns true. It
// also returns their number, and the words that they take.
func (e *Expression) fitsLaunch(used func(i int) bool) (fits bool, count, words int) {
	views := 0
	for i := range e.Operands {
		if o := &e.Operands[i]; used(i) {
			count, words = count+1, words+o.Words()
			if o.Source != FromNumber {
				views++
			}
		}
	}
	// ArgMin and ArgMax bind a second output.
	if e.Reduction.findsIndex() {
		views++
	}
	limit := launchWords
	if e.Reduction != NoReduction {
		limit = reductionLaunchWords
	}
	return views <= launchViews && words <= limit, count, words
}

// split queues parts of e that write to scratch memory, until the rest fits one launch. It returns
// that rest, and its inputs.
func split(g kernels.GPU, e Expression, in []kernels.Region) (Expression, []kernels.Region) {
	for {
		if fits, _, _ := e.fitsLaunch(func(int) bool { return true }); fits {
			return e, in
		}
		p, _ := e.Code.Program()
		root := e.largestPart(p)
		if root == p.Results[0] { // only unused operands were in the way
			return e.part(p, root, p.Registers[root], nil), in
		}
		t := p.Registers[root]
		if t == ir.Bool {
			t = ir.Uint8
		}
		var stored Operand
		stored, in = store(g, e.part(p, root, t.RegisterType(), nil), t, e.readOrder(), in)
		e = e.part(p, p.Results[0], p.Registers[p.Results[0]], map[ir.Reg]Operand{root: stored})
	}
}

// store queues the evaluation of e, without its reduction, into scratch memory of type t whose dimensions lie
// in the given order. It returns the operand that reads those values, and in with the scratch memory appended.
func store(g kernels.GPU, e Expression, t ir.Type, order dimensionOrder, in []kernels.Region) (Operand, []kernels.Region) {
	e.Shape = e.varyingShape()
	e.Reduction, e.ReducedDims, e.Out, e.OutType = NoReduction, 0, order.dense(e.Shape), t
	scratch := g.Scratch(Count(e.Shape) * t.Size())
	queue(g, e, in, scratch)
	return Operand{Type: t, Tensor: len(in), View: e.Out}, append(slices.Clip(in), scratch)
}

// largestPart returns the register of the largest subexpression that fits one launch and has at least
// two operands.
func (e *Expression) largestPart(p *ir.Program) (root ir.Reg) {
	operands, most := make([]big.Int, len(p.Registers)), 0
	for i := range p.Body {
		in := &p.Body[i]
		set := &operands[in.Dst]
		if in.Op == ir.Scalar {
			set.SetBit(set, int(in.Imm), 1)
		}
		for _, r := range in.Operands() {
			set.Or(set, &operands[r])
		}
		fits, count, words := e.fitsLaunch(func(i int) bool { return set.Bit(i) == 1 })
		if fits && in.Dst == p.Results[0] {
			return in.Dst
		}
		if fits && count > 1 && words >= most {
			root, most = in.Dst, words
		}
	}
	return root
}

// part returns the expression that computes the register root of p as type t, with only the operands
// that it needs. It reads the registers in stored from the given operands.
func (e Expression) part(p *ir.Program, root ir.Reg, t ir.Type, stored map[ir.Reg]Operand) Expression {
	var b ir.Builder
	definitions, copied, all := map[ir.Reg]ir.Instr{}, map[ir.Reg]ir.Reg{}, e.Operands
	for _, in := range p.Body {
		definitions[in.Dst] = in
	}
	e.Operands = nil
	var value func(r ir.Reg) ir.Reg
	value = func(r ir.Reg) ir.Reg {
		if done, ok := copied[r]; ok {
			return done
		}
		in := definitions[r]
		o, isOperand := stored[r]
		if in.Op == ir.Scalar {
			o, isOperand = all[in.Imm], true
		}
		if isOperand {
			e.Operands, copied[r] = append(e.Operands, o), b.Convert(p.Registers[r], b.Scalar(o.Type.RegisterType()))
			return copied[r]
		}
		var args [3]ir.Reg
		for k, operand := range in.Operands() {
			args[k] = value(operand)
		}
		in.Dst, in.A, in.B, in.C = b.Register(p.Registers[r]), args[0], args[1], args[2]
		b.Emit(in)
		copied[r] = in.Dst
		return in.Dst
	}
	e.Code = b.Program(b.Convert(t, value(root))).Code()
	return e
}

// varyingShape returns e's shape, with a size of 1 for each dimension along which no operand varies.
func (e *Expression) varyingShape() []int {
	shape := slices.Clone(e.Shape)
	for d := range shape {
		if !slices.ContainsFunc(e.Operands, func(o Operand) bool { return o.Source != FromNumber && o.Strides[d] != 0 }) {
			shape[d] = 1
		}
	}
	return shape
}
