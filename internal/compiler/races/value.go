package races

import "github.com/gpukit-go/gpukit/internal/compiler/ir"

// A symbol stands for a number that is not known, such as the group's. Within one run of a Threads loop
// it is the same number wherever it appears.
type symbol int32

const (
	// noSymbol marks a value that is known.
	noSymbol symbol = iota
	// unknown marks a value that may differ each time that it is computed.
	unknown
)

// A value is what a symbolic run knows about a register. Without a symbol, bits is the register's
// content. With one, the low 32 bits of the register are those of symbol + bits. An index has only 32
// bits, so two indices with one symbol are equal exactly if their bits are, whatever overflows.
type value struct {
	symbol symbol
	bits   uint64
}

var unknownValue = value{symbol: unknown}

// A formula says how a symbol is computed from others.
type formula struct {
	op   ir.Op
	a, b symbol
	// factor is the constant of a Mul.
	factor uint32
}

// A symbolTable hands out symbols, and gives equal formulas the same one.
type symbolTable struct {
	formulas map[formula]symbol
	count    symbol
}

func (s *symbolTable) fresh() value {
	s.count++
	return value{symbol: unknown + s.count}
}

func (s *symbolTable) of(f formula) symbol {
	known, ok := s.formulas[f]
	if !ok {
		known = s.fresh().symbol
		s.formulas[f] = known
	}
	return known
}

func (s *symbolTable) add(a, b value) value {
	sum := value{max(a.symbol, b.symbol), uint64(uint32(a.bits + b.bits))}
	if low := min(a.symbol, b.symbol); low != noSymbol {
		sum.symbol = s.of(formula{op: ir.Add, a: low, b: sum.symbol})
	}
	return sum
}

func (s *symbolTable) scale(a value, factor uint32) value {
	a.bits = uint64(uint32(a.bits) * factor)
	if a.symbol != noSymbol && factor != 1 {
		a.symbol = s.of(formula{op: ir.Mul, a: a.symbol, factor: factor})
	}
	return a
}

// compute returns the result of an ALU instruction of p whose operands have the values a, b and c.
func (s *symbolTable) compute(p *ir.Program, in *ir.Instr, a, b, c value) value {
	to, t := p.Registers[in.Dst], p.OperandType(in)
	switch {
	case in.Op == ir.Move:
		return a
	case in.Op == ir.Select && (a == value{} || b == c):
		return c
	case in.Op == ir.Select && a.symbol == noSymbol:
		return b
	case !to.IsInteger() && to != ir.Bool, t.IsFloat():
		return unknownValue
	case a.symbol == noSymbol && b.symbol == noSymbol && c.symbol == noSymbol:
		return value{bits: ir.Eval(in.Op, to, t, a.bits, b.bits, c.bits)}
	case t == ir.Bool && in.Op == ir.And && (a == value{} || b == value{}):
		return value{}
	case t == ir.Bool && in.Op == ir.Or && (a == value{bits: 1} || b == value{bits: 1}):
		return value{bits: 1}
	case t == ir.Bool, to == ir.Bool, a.symbol == unknown, b.symbol == unknown:
	case in.Op == ir.Convert:
		return a
	case in.Op == ir.Add:
		return s.add(a, b)
	case in.Op == ir.Sub:
		return s.add(a, s.scale(b, ^uint32(0)))
	case in.Op == ir.Mul && a.symbol == noSymbol:
		return s.scale(b, uint32(a.bits))
	case in.Op == ir.Mul && b.symbol == noSymbol:
		return s.scale(a, uint32(b.bits))
	case in.Op == ir.Shl && b.symbol == noSymbol:
		return s.scale(a, 1<<b.bits)
	}
	return unknownValue
}
