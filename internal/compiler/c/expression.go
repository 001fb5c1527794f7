package c

import (
	"fmt"
	"math"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
)

// A shape says whether a C expression is a scalar or a vector. The string is the prefix of the
// matching names in prelude.h. The methods return C expressions that need no enclosing parentheses,
// and that have no undefined behaviour for any operand values.
type shape string

const (
	scalar shape = "s_"
	vector shape = "v_"
)

func (s shape) typeName(t ir.Type) string { return string(s) + t.String() }

func (s shape) call(name any, t ir.Type, args ...string) string {
	return fmt.Sprintf("%s%v_%v(%s)", s, name, t, strings.Join(args, ", "))
}

// spread returns the C scalar x, broadcast to all lanes if s is vector.
func (s shape) spread(t ir.Type, x string) string {
	switch {
	case s == scalar:
		return x
	case t == ir.Bool:
		return s.call("splat", t, "-"+x)
	}
	return s.call("splat", t, x)
}

// fromBits returns the value of type t whose bits are in the scalar integer x.
func fromBits(t ir.Type, x string) string {
	if t.IsFloat() {
		return scalar.call("from_bits", t, x)
	}
	return scalar.cast(t, x)
}

func (s shape) constant(t ir.Type, bits uint64) string {
	return s.spread(t, fromBits(t, fmt.Sprintf("%#xu", bits)))
}

func (s shape) number(t ir.Type, v float64) string { return s.constant(t, t.Bits(v)) }

// cast returns a C cast of x to type t. A cast converts a scalar's value but reinterprets a vector's
// bits. The two effects agree between integer types of equal size.
func (s shape) cast(t ir.Type, x string) string { return fmt.Sprintf("((%s)%s)", s.typeName(t), x) }

// convert returns a C expression that converts the value of x to type t. If x is a float, it must lie
// in t's range.
func (s shape) convert(t ir.Type, x string) string {
	if s == scalar {
		return s.cast(t, x)
	}
	return fmt.Sprintf("__builtin_convertvector(%s, %s)", x, s.typeName(t))
}

func (s shape) bitcast(to, from ir.Type, x string) string {
	if s == vector {
		return s.cast(to, x)
	}
	if from.IsFloat() {
		x = s.call("bits", from, x)
	}
	return fromBits(to, x)
}

func infix(a, operator, b string) string { return "(" + a + " " + operator + " " + b + ")" }

func (s shape) compare(a, operator, b string) string {
	return s.convert(ir.Bool, infix(a, operator, b))
}

func (s shape) choose(t ir.Type, condition, a, b string) string {
	if s == scalar {
		return fmt.Sprintf("(%s ? %s : %s)", condition, a, b)
	}
	return s.call("select", t, condition, a, b)
}

// wrapping returns the C expression "a operator b", computed in t's unsigned type so that an overflow
// wraps around.
func (s shape) wrapping(t ir.Type, a, operator, b string) string {
	return s.cast(t, infix(s.cast(t.Unsigned(), a), operator, s.cast(t.Unsigned(), b)))
}

// integerRange returns the bits of the least and the greatest value of an integer type.
func integerRange(t ir.Type) (least, greatest uint64) {
	return t.Bits(math.Inf(-1)), t.Bits(math.Inf(1))
}

// operation returns the expression of an ALU operation, as [ir.Eval] defines it.
func (s shape) operation(op ir.Op, to, t ir.Type, operands ...string) string {
	a, b := operands[0], operands[min(1, len(operands)-1)]
	switch op {
	case ir.Move:
		return a
	case ir.Convert:
		return s.conversion(to, t, a)
	case ir.Bitcast:
		return s.bitcast(to, t, a)
	case ir.Select:
		return s.choose(t, a, b, operands[2])
	case ir.Less, ir.LessEqual, ir.Equal, ir.NotEqual:
		return s.compare(a, render.Operators[op], b)
	case ir.IsNaN:
		return s.compare(a, "!=", a)
	case ir.And, ir.Or, ir.Xor:
		return infix(a, render.Operators[op], b)
	case ir.Not:
		if s == scalar && t == ir.Bool {
			return "(!" + a + ")"
		}
		return "(~" + a + ")"
	}
	if t.IsFloat() {
		return s.floatOperation(op, t, a, b, operands)
	}
	return s.integerOperation(op, t, a, b)
}

func (s shape) conversion(to, from ir.Type, a string) string {
	switch {
	case to == ir.Bool:
		return s.compare(a, "!=", s.number(from, 0))
	case from == ir.Bool && to.IsFloat(): // AVX2 converts only 32-bit integers to floats
		return s.convert(to, s.conversion(ir.Int32, from, a))
	case from == ir.Bool:
		return s.convert(to, infix(a, "&", "1"))
	case !from.IsFloat() || to.IsFloat():
		return s.convert(to, a)
	}
	least, greatest := integerRange(to)
	low, high := s.number(from, to.Value(least)), s.number(from, to.Value(greatest)+1) // neither bound is rounded
	within := infix(s.compare(a, ">=", low), "&", s.compare(a, "<", high))
	truncated := s.convert(to, s.choose(from, within, a, s.number(from, 0)))
	return s.choose(to, s.compare(a, ">=", high), s.constant(to, greatest), s.choose(to, s.compare(a, "<", low), s.constant(to, least), truncated))
}

func (s shape) floatOperation(op ir.Op, t ir.Type, a, b string, operands []string) string {
	u, digits, bias := ir.Uint32, 23, 127.0
	if t == ir.Float64 {
		u, digits, bias = ir.Uint64, 52, 1023
	}
	// Adding the constant whole (2^digits) to a small integer leaves that integer in the low bits of the
	// sum.
	whole, bits := math.Ldexp(1, digits), s.bitcast(u, t, a)
	switch op {
	case ir.Add, ir.Sub, ir.Mul, ir.Div:
		return infix(a, render.Operators[op], b)
	case ir.Neg:
		return "(-" + a + ")"
	case ir.FMA: // mulAdd is always fused here
		op = ir.MulAdd
	case ir.Abs:
		return s.bitcast(t, u, infix(bits, "&", s.constant(u, 1<<(8*t.Size()-1)-1)))
	case ir.Max:
		return "(-" + s.call(ir.Min, t, "-"+a, "-"+b) + ")"
	case ir.Pow2:
		return s.bitcast(t, u, infix(s.bitcast(u, t, infix(a, "+", s.number(t, whole+bias))), "<<", fmt.Sprint(digits)))
	case ir.Exponent:
		biased := infix(infix(bits, ">>", fmt.Sprint(digits)), "|", s.constant(u, t.Bits(whole)))
		return infix(s.bitcast(t, u, biased), "-", s.number(t, whole+bias))
	case ir.Mantissa:
		return s.bitcast(t, u, infix(infix(bits, "&", s.constant(u, 1<<digits-1)), "|", s.constant(u, t.Bits(1))))
	}
	return s.call(op, t, operands...)
}

func (s shape) integerOperation(op ir.Op, t ir.Type, a, b string) string {
	u, zero := t.Unsigned(), s.number(t, 0)
	negated := s.wrapping(t, zero, "-", a)
	switch op {
	case ir.Neg:
		return negated
	case ir.MulHigh:
		return s.call(op, t, a, b)
	case ir.Abs:
		return s.choose(t, s.compare(a, "<", zero), negated, a)
	case ir.Min:
		return s.choose(t, s.compare(a, "<", b), a, b)
	case ir.Max:
		return s.choose(t, s.compare(a, "<", b), b, a)
	case ir.Div, ir.Rem:
		// C leaves a division by 0 undefined, and also that of the least integer by −1.
		special, instead := s.compare(b, "==", zero), zero
		if t.IsSigned() {
			special = infix(special, "|", s.compare(b, "==", s.number(t, -1)))
			if op == ir.Div {
				instead = s.wrapping(t, a, "*", b)
			}
		}
		return s.choose(t, special, instead, infix(a, render.Operators[op], s.choose(t, special, s.number(t, 1), b)))
	case ir.Shl, ir.Shr:
		count, most := s.cast(u, b), s.number(u, float64(8*t.Size()-1))
		within := s.compare(count, "<=", most)
		if op == ir.Shr && t.IsSigned() {
			return infix(a, ">>", s.cast(t, s.choose(u, within, count, most)))
		}
		operator := map[ir.Op]string{ir.Shl: "<<", ir.Shr: ">>"}[op]
		return s.choose(t, within, s.wrapping(t, a, operator, infix(count, "&", most)), zero)
	}
	return s.wrapping(t, a, render.Operators[op], b)
}
