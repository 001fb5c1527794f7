package c

import (
	"maps"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A threadPolynomial is an integer that is computed from a thread's number t. It maps each d to the
// coefficient of ⌊t/d⌋, and 0 to the constant term. It has no entry that is zero.
type threadPolynomial map[int64]int64

// plus returns a + factor·b, or nil if either is nil or a coefficient grows large enough to risk overflow.
func (a threadPolynomial) plus(factor int64, b threadPolynomial) threadPolynomial {
	const largest = ir.MaxSharedLen
	if a == nil || b == nil || max(factor, -factor) > largest {
		return nil
	}
	sum := maps.Clone(a)
	for d, coefficient := range b {
		if sum[d] += factor * coefficient; sum[d] == 0 {
			delete(sum, d)
		} else if max(sum[d], -sum[d]) > largest {
			return nil
		}
	}
	return sum
}

// threadPolynomials returns the registers of p that are threadPolynomials.
func threadPolynomials(p *ir.Program) map[ir.Reg]threadPolynomial {
	d, constants := blocks.Analyse(p, nil), blocks.Constants(p)
	zero, thread, forms := threadPolynomial{}, threadPolynomial{1: 1}, map[ir.Reg]threadPolynomial{}
	ir.Walk(p.Body, func(in *ir.Instr) {
		if !in.Op.Assigns() || !d.AssignedOnce(in.Dst) || !p.Registers[in.Dst].IsSigned() {
			return
		}
		t, a, b := p.Registers[in.Dst], forms[in.A], forms[in.B]
		number := func(r ir.Reg) (int64, bool) { bits, ok := constants[r]; return t.Int(bits), ok }
		x, constantA := number(in.A)
		y, constantB := number(in.B)
		divides := constantB && y > 1 && maps.Equal(a, thread)
		switch {
		case in.Op == ir.Threads:
			forms[in.Dst] = thread
		case in.Op == ir.Const:
			forms[in.Dst] = zero.plus(t.Int(in.Imm), threadPolynomial{0: 1})
		case in.Op == ir.Move, in.Op == ir.Convert:
			forms[in.Dst] = a
		case in.Op == ir.Add:
			forms[in.Dst] = a.plus(1, b)
		case in.Op == ir.Mul && constantA:
			forms[in.Dst] = zero.plus(x, b)
		case in.Op == ir.Mul && constantB:
			forms[in.Dst] = zero.plus(y, a)
		case in.Op == ir.Div && divides:
			forms[in.Dst] = threadPolynomial{y: 1}
		case in.Op == ir.Rem && divides:
			forms[in.Dst] = thread.plus(-y, threadPolynomial{y: 1})
		}
	})
	return forms
}

// transposeOwnRows changes the layout of each shared array in which every thread uses only a row of its own,
// at constant columns, as in sums[t][2]. The array is stored column by column instead, so that the lanes of a
// vector find their elements side by side.
func transposeOwnRows(p *ir.Program) *ir.Program {
	if !p.Uses(ir.Threads) {
		return p
	}
	forms, rowLengths := threadPolynomials(p), map[uint64]int64{} // a row length of 1 leaves the array as it is
	ir.Walk(p.Body, func(in *ir.Instr) {
		if !in.Op.AccessesArray() {
			return
		}
		a, form := p.Arrays[in.Imm], forms[in.A]
		row, column := form[1], form[0]
		earlier, seen := rowLengths[in.Imm]
		if !a.Shared || row < 1 || column < 0 || column >= row || int64(a.Len)%row != 0 || seen && earlier != row ||
			!maps.Equal(form, threadPolynomial{1: row}.plus(column, threadPolynomial{0: 1})) {
			row = 1
		}
		rowLengths[in.Imm] = row
	})
	b := ir.Extend(p)
	var thread ir.Reg
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		changed := *in
		if in.Op == ir.Threads {
			thread = in.Dst
		} else if row := rowLengths[in.Imm]; in.Op.AccessesArray() && row > 1 {
			changed.A = b.Do(ir.Add, thread, b.Int(ir.Int32, forms[in.A][0]*int64(p.Arrays[in.Imm].Len)/row))
		}
		keep(changed)
	})
}
