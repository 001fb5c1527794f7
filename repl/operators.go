package repl

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
)

// An operator is one of Python's binary operators, as it applies to arrays.
type operator struct {
	symbol   string
	apply    func(arr, any) arr
	compares bool
}

// operators holds the operators for which Starlark has a token.
var operators = [syntax.WHILE]*operator{
	syntax.PLUS:       {"+", arr.Add, false},
	syntax.MINUS:      {"-", arr.Sub, false},
	syntax.STAR:       {"*", arr.Mul, false},
	syntax.SLASH:      {"/", arr.Div, false},
	syntax.SLASHSLASH: {"//", arr.FloorDiv, false},
	syntax.PERCENT:    {"%", arr.Mod, false},
	syntax.AMP:        {"&", arr.BitAnd, false},
	syntax.PIPE:       {"|", arr.BitOr, false},
	syntax.CIRCUMFLEX: {"^", arr.BitXor, false},
	syntax.LTLT:       {"<<", arr.LeftShift, false},
	syntax.GTGT:       {">>", arr.RightShift, false},
	syntax.LT:         {"<", arr.Less, true},
	syntax.LE:         {"<=", arr.LessEqual, true},
	syntax.GT:         {">", arr.Greater, true},
	syntax.GE:         {">=", arr.GreaterEqual, true},
	syntax.EQL:        {"==", arr.Equal, true},
	syntax.NEQ:        {"!=", arr.NotEqual, true},
}

var (
	powerOperator  = &operator{symbol: "**", apply: arr.Pow}
	matmulOperator = &operator{symbol: "@", apply: arr.MatMul}
)

var unaryOperators = map[syntax.Token]func(arr) arr{syntax.PLUS: arr.Copy, syntax.MINUS: arr.Neg, syntax.TILDE: arr.Invert}

// isArrayLike reports whether arrayOf can convert a value of v's type.
func isArrayLike(v starlark.Value) bool {
	switch v.(type) {
	case *tensor, scalar, starlark.Float, starlark.Int, starlark.Bool:
		return true
	}
	return isList(v)
}

// appliesToArrays reports whether one of two operands is a tensor, and the other can be an array.
func appliesToArrays(x, y starlark.Value) bool {
	_, left := x.(*tensor)
	_, right := y.(*tensor)
	return left && isArrayLike(y) || right && isArrayLike(x)
}

// Binary implements the operators that Starlark lets a value define, and their in-place forms.
func (t *tensor) Binary(token syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	op, c := operators[token], t.shell.active
	if op == nil || !isArrayLike(other) {
		return nil, nil
	}
	use := c.operatorUse()
	switch {
	case t.scalar && token == syntax.STAR && !isFloat(t.dtype) && isList(other): // [0] * x.sum() repeats the list
		count, err := t.item()
		if err != nil {
			return nil, err
		}
		return starlark.Binary(token, other, boolAsInt(count))
	case side == starlark.Right:
		return c.evaluate(op, other, t, use)
	case use.inPlace:
		return c.applyInPlace(op, t, other, use)
	}
	return c.evaluate(op, t, other, use)
}

// Unary implements +x, -x and ~x.
func (t *tensor) Unary(token syntax.Token) (starlark.Value, error) {
	apply, c := unaryOperators[token], t.shell.active
	if apply == nil {
		return nil, nil
	}
	x, err := c.arrayOf(t)
	if err != nil {
		return nil, err
	}
	use := c.operatorUse()
	c.makingTemporary = use.result
	result := apply(x)
	c.makingTemporary = false
	discard(x, use.right)
	return c.result(result)
}

// operate gives "x op y". It returns nil and no error unless the operands are arrays, or an array and a
// number or a list, or op is == or !=.
func (c *call) operate(op *operator, x, y starlark.Value) (starlark.Value, error) {
	if appliesToArrays(x, y) {
		return c.evaluate(op, x, y, c.operatorUse())
	}
	t, differs := tensorAmong(x, y), op == operators[syntax.NEQ]
	if t == nil || len(t.shape) == 0 || !differs && op != operators[syntax.EQL] {
		return nil, nil
	}
	sc, err := c.scope()
	if err != nil {
		return nil, err
	}
	return c.result(sc.Full(gpukit.Bool, boolScalar(differs).float(), t.shape...)) // no element equals None or a string
}

// operateInPlace is like operate, for "x op= y". It returns the new value of x.
func (c *call) operateInPlace(op *operator, x, y starlark.Value) (starlark.Value, error) {
	if t, ok := x.(*tensor); ok && isArrayLike(y) {
		return c.applyInPlace(op, t, y, c.operatorUse())
	}
	return c.operate(op, x, y)
}

// evaluate gives "x op y" as a value of the shell. A comparison of two single numbers is read back.
func (c *call) evaluate(op *operator, x, y starlark.Value, use operatorUse) (starlark.Value, error) {
	result, err := c.apply(op, x, y, use)
	if err != nil {
		return nil, err
	}
	if op.compares && len((*array.Handle)(result).Shape()) == 0 {
		bits, err := (*array.Handle)(result).Element(nil)
		return boolScalar(bits != 0).value(), err
	}
	return c.result(result)
}

// apply gives "x op y" as an array, and frees the operands that are temporaries.
func (c *call) apply(op *operator, x, y starlark.Value, use operatorUse) (arr, error) {
	x, y = besideTensor(x, y), besideTensor(y, x)
	left, err := c.arrayOf(x)
	if err != nil {
		return nil, err
	}
	var right any = y // package array takes a starlark.Float as a plain number
	if _, isFloat := y.(starlark.Float); !isFloat {
		if right, err = c.arrayOf(y); err != nil {
			return nil, err
		}
	}
	c.makingTemporary = use.result && op != matmulOperator // a product has intermediate results of its own
	result := op.apply(left, right)
	c.makingTemporary = false
	discard(left, use.left)
	discard(right, use.right)
	return result, result.Err()
}

// applyInPlace does "t op= y", and returns the new value of t. That is t itself, unless t is a single
// result such as a sum, which is a number in NumPy and so cannot change.
func (c *call) applyInPlace(op *operator, t *tensor, y starlark.Value, use operatorUse) (starlark.Value, error) {
	if t.scalar {
		return c.evaluate(op, t, y, use)
	}
	use.result = true
	result, err := c.apply(op, t, y, use)
	if err != nil {
		return nil, err
	}
	defer discard(result, true)
	switch {
	case !slices.Equal((*array.Handle)(result).Shape(), t.shape):
		return nil, fmt.Errorf("%s= gives %v, which does not have the shape of %v%v", op.symbol, result, t.dtype, t.shape)
	case kindRank(result.DType()) > kindRank(t.dtype):
		return nil, fmt.Errorf("%s= gives %v, which a tensor of %v cannot hold; write x = x %[1]s y for a new tensor", op.symbol, result.DType(), t.dtype)
	}
	to, err := t.forWriting(c)
	if err != nil {
		return nil, err
	}
	return t, to.SetAt(nil, result, true)
}

// kindRank orders the kinds of element as NumPy's casting rule "same_kind" does: an in-place operator
// cannot store its result in a type of a lower rank.
func kindRank(dtype gpukit.DType) int {
	switch dtype {
	case gpukit.Bool:
		return 0
	case gpukit.Uint8, gpukit.Uint32, gpukit.Uint64:
		return 1
	case gpukit.Int32, gpukit.Int64:
		return 2
	}
	return 3
}

// CompareSameType compares two tensors where Starlark needs one truth value, as in sorted, max or a
// comparison of lists. As in Python, that works only for tensors of one element.
func (t *tensor) CompareSameType(token syntax.Token, other starlark.Value, _ int) (bool, error) {
	if t == other && (token == syntax.EQL || token == syntax.NEQ) {
		return token == syntax.EQL, nil
	}
	result, err := t.shell.active.apply(operators[token], t, other, operatorUse{})
	if err != nil {
		return false, err
	}
	if result.Len() != 1 {
		return false, fmt.Errorf("%s of two tensors gives %v, which is not one truth value; use any() or all()", token, result)
	}
	truth, err := result.Bools()
	return err == nil && truth[0], err
}
