package wgsl

import (
	"go/constant"
	gotoken "go/token"
	"math"
	"slices"
	"strconv"
)

// The standard computes with numbers without a suffix, and with constants made of them, in 64 bits. Our
// wgpu gives such a constant 32 bits at once. So downlevel computes these expressions itself, and writes
// each result as a literal. A value is nil where it is unknown.

var arithmetic = map[string]gotoken.Token{
	"+": gotoken.ADD, "-": gotoken.SUB, "*": gotoken.MUL, "/": gotoken.QUO, "%": gotoken.REM,
	"&": gotoken.AND, "|": gotoken.OR, "^": gotoken.XOR, "<<": gotoken.SHL, ">>": gotoken.SHR,
}

// compute applies a binary operator.
func compute(x constant.Value, operator string, y constant.Value) constant.Value {
	op, ok := arithmetic[operator]
	if !ok || x == nil || y == nil || (op == gotoken.QUO || op == gotoken.REM) && constant.Sign(y) == 0 {
		return nil
	}
	integers := x.Kind() == constant.Int && y.Kind() == constant.Int
	switch {
	case integers && (op == gotoken.SHL || op == gotoken.SHR):
		if n, ok := constant.Uint64Val(y); ok && n < 64 {
			return constant.Shift(x, op, uint(n))
		}
	case integers && op == gotoken.QUO:
		return constant.BinaryOp(x, gotoken.QUO_ASSIGN, y) // This is how go/constant spells the division of integers.
	case integers || op == gotoken.ADD || op == gotoken.SUB || op == gotoken.MUL || op == gotoken.QUO:
		return constant.BinaryOp(x, op, y)
	}
	return nil
}

// computeCall applies one of the built-in functions whose result depends on the signs of integers.
func computeCall(name string, arguments []*expression) constant.Value {
	var values []int64
	for _, a := range arguments {
		if a.value == nil || a.value.Kind() != constant.Int {
			return nil
		}
		n, _ := constant.Int64Val(a.value)
		values = append(values, n)
	}
	switch n := len(values); {
	case name == "abs" && n == 1:
		return constant.MakeInt64(max(values[0], -values[0]))
	case name == "min" && n == 2:
		return constant.MakeInt64(slices.Min(values))
	case name == "max" && n == 2:
		return constant.MakeInt64(slices.Max(values))
	case name == "clamp" && n == 3:
		return constant.MakeInt64(min(max(values[0], values[1]), values[2]))
	}
	return nil
}

func isAbstract(typ string) bool { return typ == abstractInt || typ == abstractFloat }

// fold gives e its value. If e is abstract and more than arithmetic on literals, which our wgpu computes
// correctly, a literal takes its place in the source.
func (r *reader) fold(e *expression, value constant.Value) {
	var text string
	switch {
	case value == nil || !isAbstract(e.typ):
		return
	case e.typ == abstractInt:
		n, fits := constant.Int64Val(value)
		if !fits {
			return
		}
		text, e.isLarge = strconv.FormatInt(n, 10), n > math.MaxInt32
	default:
		x, _ := constant.Float64Val(value)
		if math.IsInf(x, 0) {
			return
		}
		text, value = strconv.FormatFloat(x, 'e', -1, 64), constant.MakeFloat64(x)
	}
	if e.value = value; !e.hasNames {
		return
	}
	if text[0] == '-' {
		text = "(" + text + ")"
	}
	r.replace(e.start, e.end, text)
	e.isConst, e.hasNames, e.hasCalls, e.operands = true, false, false, nil
}
