package repl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

type binaryFunction = func(x, y starlark.Value) (starlark.Value, error)

var operatorTokens = map[string]syntax.Token{
	"<": syntax.LT, "<=": syntax.LE, ">": syntax.GT, ">=": syntax.GE, "==": syntax.EQL, "!=": syntax.NEQ,
	"&": syntax.AMP, "|": syntax.PIPE, "^": syntax.CIRCUMFLEX, "-": syntax.MINUS,
	"&=": syntax.AMP, "|=": syntax.PIPE, "^=": syntax.CIRCUMFLEX, "-=": syntax.MINUS, "*=": syntax.STAR,
}

// updates reports whether op is an operator such as *=.
func updates(op string) bool {
	return strings.HasSuffix(op, "=") && !strings.ContainsAny(op[:1], "<>=!")
}

// pythonOperator returns the function for one of python.Operators.
func pythonOperator(op string) binaryFunction {
	switch op {
	case "is":
		return func(x, y starlark.Value) (starlark.Value, error) { return starlark.Bool(identical(x, y)), nil }
	case "in":
		return func(x, y starlark.Value) (starlark.Value, error) {
			found, err := contains(y, x)
			return starlark.Bool(found), err
		}
	case "**", "**=":
		return func(x, y starlark.Value) (starlark.Value, error) { return power(x, y, op == "**=") }
	case "@", "@=":
		return func(x, y starlark.Value) (starlark.Value, error) {
			if z, err := operateOnTensors(matmulOperator, x, y, op == "@="); z != nil || err != nil {
				return z, err
			}
			return nil, fmt.Errorf("unknown binary op: %s @ %s", x.Type(), y.Type())
		}
	}
	token := operatorTokens[op]
	switch {
	case updates(op):
		return func(x, y starlark.Value) (starlark.Value, error) { return update(token, x, y) }
	case strings.ContainsAny(op, "&|^-"):
		return func(x, y starlark.Value) (starlark.Value, error) { return withBools(token, x, y) }
	}
	return func(x, y starlark.Value) (starlark.Value, error) {
		if result, ok := compareNumbers(token, x, y); ok {
			return comparisonOf(x, y, result), nil
		}
		if z, err := operateOnTensors(operators[token], x, y, false); z != nil || err != nil {
			return z, err
		}
		result, err := pythonCompare(token, x, y, starlark.CompareLimit*10)
		return comparisonOf(x, y, result), err
	}
}

// tensorAmong returns whichever of x and y is a tensor, or nil.
func tensorAmong(x, y starlark.Value) *tensor {
	if t, ok := x.(*tensor); ok {
		return t
	}
	t, _ := y.(*tensor)
	return t
}

// operateOnTensors gives "x op y" or "x op= y". It returns nil and no error unless the operands are arrays.
func operateOnTensors(op *operator, x, y starlark.Value, inPlace bool) (starlark.Value, error) {
	switch t := tensorAmong(x, y); {
	case t == nil:
		return nil, nil
	case inPlace:
		return t.shell.active.operateInPlace(op, x, y)
	default:
		return t.shell.active.operate(op, x, y)
	}
}

// typedNumber returns the scalar in v if v is a tensor with no dimensions, and otherwise v.
func typedNumber(v starlark.Value) (starlark.Value, error) {
	if t, ok := v.(*tensor); ok && len(t.shape) == 0 {
		return t.scalarAt(nil)
	}
	return v, nil
}

// plainNumber returns the number in v if v is a scalar or a tensor with no dimensions, and otherwise v.
func plainNumber(v starlark.Value) (starlark.Value, error) {
	v, err := typedNumber(v)
	return untyped(v), err
}

// boolAsInt returns 1 for True, 0 for False, and any other value as it is.
func boolAsInt(v starlark.Value) starlark.Value {
	switch b, ok := v.(starlark.Bool); {
	case !ok:
		return v
	case bool(b):
		return starlark.MakeInt(1)
	}
	return starlark.MakeInt(0)
}

// scalarOf returns v as an int or a float, if it is a bool, a scalar or a tensor with no dimensions.
func scalarOf(v starlark.Value) (starlark.Value, error) {
	v, err := plainNumber(v)
	return boolAsInt(v), err
}

// withBools gives "x op y", where a bool counts as a number. A bitwise operator on two bools gives a bool.
func withBools(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	_, left := x.(starlark.Bool)
	_, right := y.(starlark.Bool)
	if !left && !right || tensorAmong(x, y) != nil || isScalar(x) || isScalar(y) {
		return starlark.Binary(op, x, y)
	}
	z, err := starlark.Binary(op, boolAsInt(x), boolAsInt(y))
	if err == nil && left && right && op != syntax.MINUS && op != syntax.STAR {
		z = z.Truth()
	}
	return z, err
}

// update does "x op= y". It changes a list, a set or a dict in place, where Starlark makes a new one.
func update(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if s, ok := x.(*pythonSet); ok && isSetLike(y) && op != syntax.STAR {
		return s, s.assign(op, y)
	}
	z, err := withBools(op, x, y)
	switch x := x.(type) {
	case *starlark.List:
		if z, ok := z.(*starlark.List); ok {
			return x, listView{x}.replace(slices.Collect(z.Elements()))
		}
	case *starlark.Dict:
		if z, ok := z.(*starlark.Dict); ok {
			for key, v := range z.Entries() {
				err = cmp.Or(err, dictView{x}.SetKey(key, v))
			}
			return x, err
		}
	}
	return z, err
}

// An invertedBool is a plain bool under the operator ~, which is refused. Python gives -2 for ~True, and NumPy
// gives False for its own True, for which a plain bool sometimes stands in the shell.
type invertedBool struct{ starlark.Bool }

func (invertedBool) Unary(syntax.Token) (starlark.Value, error) {
	return nil, errors.New("~ does not apply to a plain bool; write not x to negate it, or ~int(x)")
}

// divisor returns what stands for y in x // y.
func divisor(y starlark.Value) starlark.Value {
	switch y := boolAsInt(y).(type) {
	case starlark.Float:
		return floatDivisor{y}
	case starlark.Int:
		return intDivisor{y}
	}
	return y
}

// An intDivisor is an int on the right of //. It divides a float as a floatDivisor does.
type intDivisor struct{ starlark.Int }

func (y intDivisor) Binary(op syntax.Token, x starlark.Value, side starlark.Side) (starlark.Value, error) {
	if _, ok := x.(starlark.Float); ok && isFinite(float64(y.Float())) {
		return floatDivisor{y.Float()}.Binary(op, x, side)
	}
	return starlark.Binary(op, x, y.Int)
}

// A floatDivisor is a float on the right of //. Starlark rounds the quotient before it takes the floor, so
// that 1 // 0.1 is 10, where Python gives 9.
type floatDivisor struct{ starlark.Value }

func (y floatDivisor) Binary(op syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	a, isNumber := starlark.AsFloat(x)
	b := float64(y.Value.(starlark.Float))
	if !isNumber || a == 0 || b == 0 {
		return starlark.Binary(op, x, y.Value)
	}
	quotient, _ := floatDivMod(a, b)
	return starlark.Float(quotient), nil
}

const maxPowerBits = 1 << 24 // the size of the largest whole number that a power may give

// power implements "x ** y" and "x **= y".
func power(x, y starlark.Value, inPlace bool) (starlark.Value, error) {
	if z, err := operateOnTensors(powerOperator, x, y, inPlace); z != nil || err != nil {
		return z, err
	}
	if z, err := scalarPower(x, y); z != nil || err != nil {
		return z, err
	}
	x, y = boolAsInt(x), boolAsInt(y)
	a, aIsNumber := starlark.AsFloat(x)
	b, bIsNumber := starlark.AsFloat(y)
	base, wholeBase := x.(starlark.Int)
	exponent, wholeExponent := y.(starlark.Int)
	switch {
	case !aIsNumber || !bIsNumber:
		return nil, fmt.Errorf("unknown binary op: %s ** %s", x.Type(), y.Type())
	case b == 2:
		if wholeBase && wholeExponent {
			return base.Mul(base), nil
		}
		return starlark.Float(a * a), nil
	case wholeBase && wholeExponent && b >= 0:
		if n := base.BigInt(); float64(n.BitLen()-1)*b <= maxPowerBits {
			return starlark.MakeBigInt(new(big.Int).Exp(n, exponent.BigInt(), nil)), nil
		}
		return nil, errors.New("the power is too large")
	case a == 0 && b < 0:
		return nil, errors.New("zero cannot be raised to a negative power")
	case a < 0 && b != math.Trunc(b) && !math.IsNaN(b) && !math.IsInf(a, 0):
		return nil, errors.New("a negative number to a fractional power is complex, and the shell does not support complex numbers")
	case a == 10 && b == math.Trunc(b) && math.Abs(b) < 300:
		return starlark.Float(math.Pow10(int(b))), nil
	}
	return starlark.Float(math.Pow(a, b)), nil
}
