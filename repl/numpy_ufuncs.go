package repl

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
)

// A ufunc is one of NumPy's elementwise functions. It has one operand or two.
type ufunc struct {
	names, doc string
	unary      func(arr) arr
	binary     func(arr, any) arr
	// number, if set, computes a function of one plain number without the device.
	number func(float64) float64
	// reduce and accumulate are set for the functions that have a faster way than pairs.
	reduce      func(arr, ...int) arr
	accumulate  func(arr, int) arr
	associative bool
	bare        bool // the function is also there without "np."
	widens      bool // it may give a wider type than NumPy's; see checkNotWidened
}

func float64Power(a arr, x any) arr { return a.AsType(gpukit.Float64).Pow(x) }

func absolute(a arr) arr {
	if a.DType() == gpukit.Bool {
		return a.Copy()
	}
	return a.Abs()
}

var ufuncs = []ufunc{
	{names: "add", doc: "Give a + b.", binary: arr.Add, associative: true, reduce: arr.Sum, accumulate: arr.Cumsum},
	{names: "subtract", doc: "Give a - b.", binary: arr.Sub},
	{names: "multiply", doc: "Give a * b.", binary: arr.Mul, associative: true, reduce: arr.Prod, accumulate: arr.Cumprod},
	{names: "divide|true_divide", doc: "Give a / b.", binary: arr.Div},
	{names: "floor_divide", doc: "Give a // b.", binary: arr.FloorDiv},
	{names: "remainder|mod", doc: "Give a % b, which has the sign of b.", binary: arr.Mod},
	{names: "fmod", doc: "Give the remainder of a / b that has the sign of a.", binary: arr.Fmod},
	{names: "power|pow", doc: "Raise each element of a to the power b.", binary: arr.Pow, bare: true},
	{names: "float_power", doc: "Raise a to the power b in float64.", binary: float64Power},
	{names: "negative", doc: "Give -x.", unary: arr.Neg},
	{names: "positive|conj|conjugate", doc: "Give a copy of x, whose elements are real.", unary: arr.Copy},
	{names: "imag", doc: "Give zeros, since the elements are real.", unary: func(a arr) arr { return a.Scope().Zeros(a.DType(), a.Shape()...) }},
	{names: "absolute|abs", doc: "Drop the sign of each element.", unary: absolute},
	{names: "fabs", doc: "Drop the sign of each element, and give floats.", unary: func(a arr) arr { return a.CopySign(1) }, number: math.Abs},
	{names: "sign", doc: "Give -1, 0 or 1.", unary: arr.Sign},
	{names: "copysign", doc: "Give the magnitude of a with the sign of b.", binary: arr.CopySign},
	{names: "nextafter", doc: "Give the float next to a in the direction of b.", binary: arr.NextAfter},
	{names: "heaviside", doc: "Give 0 where a is negative, 1 where it is positive, and b where it is zero.", binary: arr.Heaviside},
	{names: "square", doc: "Give x * x.", unary: arr.Square},
	{names: "reciprocal", doc: "Give 1 / x, in the type of x.", unary: arr.Reciprocal},
	{names: "sqrt", doc: "Take the square root of each element.", unary: arr.Sqrt, number: math.Sqrt, bare: true},
	{names: "cbrt", doc: "Take the cube root of each element.", unary: arr.Cbrt, number: math.Cbrt},
	{names: "hypot", doc: "Give sqrt(a*a + b*b), without overflow.", binary: arr.Hypot, associative: true},
	{names: "maximum", doc: "Take the greater of each two elements, or NaN if either is.", binary: arr.Maximum, associative: true, reduce: arr.Max, bare: true},
	{names: "minimum", doc: "Take the lesser of each two elements, or NaN if either is.", binary: arr.Minimum, associative: true, reduce: arr.Min, bare: true},
	{names: "fmax", doc: "Take the greater of each two elements, and prefer a number to a NaN.", binary: arr.Fmax, associative: true},
	{names: "fmin", doc: "Take the lesser of each two elements, and prefer a number to a NaN.", binary: arr.Fmin, associative: true},

	{names: "exp", doc: "Raise e to each element.", unary: arr.Exp, number: math.Exp, bare: true},
	{names: "exp2", doc: "Raise 2 to each element.", unary: arr.Exp2, number: math.Exp2},
	{names: "expm1", doc: "Give exp(x) - 1, accurately even for a tiny x.", unary: arr.Expm1, number: math.Expm1},
	{names: "log", doc: "Take the natural logarithm of each element.", unary: arr.Log, number: math.Log, bare: true},
	{names: "log2", doc: "Take the logarithm to base 2.", unary: arr.Log2},
	{names: "log10", doc: "Take the logarithm to base 10.", unary: arr.Log10},
	{names: "log1p", doc: "Take log(1 + x) of each element, accurately even for a tiny x.", unary: arr.Log1p, number: math.Log1p, bare: true},
	{names: "logaddexp", doc: "Give log(exp(a) + exp(b)), without overflow.", binary: arr.LogAddExp, associative: true},

	{names: "sin", doc: "Take the sine of each element.", unary: arr.Sin, number: math.Sin, bare: true},
	{names: "cos", doc: "Take the cosine of each element.", unary: arr.Cos, number: math.Cos, bare: true},
	{names: "tan", doc: "Take the tangent of each element.", unary: arr.Tan, number: math.Tan},
	{names: "arcsin|asin", doc: "Take the inverse sine.", unary: arr.Asin, number: math.Asin},
	{names: "arccos|acos", doc: "Take the inverse cosine.", unary: arr.Acos},
	{names: "arctan|atan", doc: "Take the inverse tangent.", unary: arr.Atan, number: math.Atan},
	{names: "arctan2|atan2", doc: "Give the angle of the point (b, a).", binary: arr.Atan2},
	{names: "sinh", doc: "Take the hyperbolic sine.", unary: arr.Sinh, number: math.Sinh},
	{names: "cosh", doc: "Take the hyperbolic cosine.", unary: arr.Cosh, number: math.Cosh},
	{names: "tanh", doc: "Take the hyperbolic tangent of each element.", unary: arr.Tanh, number: math.Tanh, bare: true},
	{names: "arcsinh|asinh", doc: "Take the inverse hyperbolic sine.", unary: arr.Asinh, number: math.Asinh},
	{names: "arccosh|acosh", doc: "Take the inverse hyperbolic cosine.", unary: arr.Acosh, number: math.Acosh},
	{names: "arctanh|atanh", doc: "Take the inverse hyperbolic tangent.", unary: arr.Atanh, number: math.Atanh},
	{names: "sinc", doc: "Give sin(pi*x) / (pi*x).", unary: arr.Sinc},
	{names: "radians|deg2rad", doc: "Convert degrees to radians.", unary: arr.Radians},
	{names: "degrees|rad2deg", doc: "Convert radians to degrees.", unary: arr.Degrees},

	{names: "floor", doc: "Round each element down.", unary: arr.Floor, bare: true},
	{names: "ceil", doc: "Round each element up.", unary: arr.Ceil},
	{names: "trunc|fix", doc: "Round each element towards zero.", unary: arr.Trunc},
	{names: "rint", doc: "Round to the nearest whole number, and a half to the even one.", unary: arr.Rint, number: math.RoundToEven},

	{names: "less", doc: "Tell where a < b.", binary: arr.Less, bare: true},
	{names: "less_equal", doc: "Tell where a <= b.", binary: arr.LessEqual, bare: true},
	{names: "greater", doc: "Tell where a > b.", binary: arr.Greater, bare: true},
	{names: "greater_equal", doc: "Tell where a >= b.", binary: arr.GreaterEqual, bare: true},
	{names: "equal", doc: "Tell where a == b.", binary: arr.Equal, bare: true},
	{names: "not_equal", doc: "Tell where a != b.", binary: arr.NotEqual, bare: true},
	{names: "isnan", doc: "Tell which elements are NaN.", unary: arr.IsNaN, bare: true},
	{names: "isinf", doc: "Tell which elements are infinite.", unary: arr.IsInf},
	{names: "isfinite", doc: "Tell which elements are neither infinite nor NaN.", unary: arr.IsFinite},
	{names: "signbit", doc: "Tell which elements are negative or -0.0.", unary: arr.SignBit},
	{names: "logical_and", doc: "Tell where neither a nor b is zero.", binary: arr.And, associative: true, reduce: arr.All},
	{names: "logical_or", doc: "Tell where a or b is not zero.", binary: arr.Or, associative: true, reduce: arr.Any},
	{names: "logical_xor", doc: "Tell where exactly one of a and b is not zero.", binary: arr.Xor, associative: true},
	{names: "logical_not", doc: "Tell where x is zero.", unary: arr.Not},
	{names: "bitwise_and", doc: "Give a & b.", binary: arr.BitAnd, associative: true},
	{names: "bitwise_or", doc: "Give a | b.", binary: arr.BitOr, associative: true},
	{names: "bitwise_xor", doc: "Give a ^ b.", binary: arr.BitXor, associative: true},
	{names: "invert|bitwise_invert|bitwise_not", doc: "Give ~x.", unary: arr.Invert},
	{names: "left_shift|bitwise_left_shift", doc: "Give a << b.", binary: arr.LeftShift},
	{names: "right_shift|bitwise_right_shift", doc: "Give a >> b.", binary: arr.RightShift},
}

func init() {
	for i := range ufuncs {
		ufuncs[i].define()
	}
	define(topicArrays, "abs(x)", "Drop the sign of a number, or of each element.", func(c *call, v starlark.Value) (starlark.Value, error) {
		if _, isTensor := v.(*tensor); isTensor {
			return starlark.Call(c.thread, numpy.members["abs"], starlark.Tuple{v}, nil)
		} else if s, ok := v.(scalar); ok {
			return s.abs()
		}
		return starlark.Universe["abs"].(starlark.Callable).CallInternal(c.thread, starlark.Tuple{v}, nil)
	})
	defineNumPy("where(condition, a=None, b=None)", `Take a where the condition is not zero, and b elsewhere.
With only a condition, give the indices at which it holds, as nonzero does.`, numpyWhere).computing()
	define(topicArrays, "where(condition, a, b)", `Take a where the condition is not zero, and b elsewhere.
    relu = where(x > 0, x, 0)`, func(_ *call, condition ndarray, a, b ndarrayOrNumber) arr { return condition.Where(a.Array, b.Array) })
	defineNumPy("select(condlist, choicelist, default=0)", "Take each element from the choice of the first condition that holds there.", selectFirst)
	defineNumPy("clip(x, min=None, max=None, *, a_min=None, a_max=None)", "Limit each element to the range between two bounds, either of which may be None.",
		func(_ *call, x ndarray, low, high, otherLow, otherHigh *ndarrayOrNumber) arr {
			a := x.Array
			if low = cmp.Or(low, otherLow); low != nil {
				a = a.Maximum(low.Array)
			}
			if high = cmp.Or(high, otherHigh); high != nil {
				a = a.Minimum(high.Array)
			}
			if a == x.Array {
				return a.Copy()
			}
			return a
		}).computing().andMethod().andBare()
	defineNumPy("round|around(a, decimals=0)", "Round to a number of decimal places, and a half to the even neighbour.",
		func(_ *call, a ndarray, decimals int) arr { return a.Round(decimals) }).computing().andMethod()
	defineNumPy("nan_to_num(x, *, nan=0.0, posinf=None, neginf=None)", "Replace NaN by a number, and infinities by the largest finite numbers.",
		func(_ *call, x ndarray, nan float64, positive, negative *float64) arr {
			return x.NaNToNum(nan, *cmp.Or(positive, new(math.Inf(1))), *cmp.Or(negative, new(math.Inf(-1))))
		})
	defineNumPy("divmod(a, b)", "Give a // b and a % b.", func(c *call, a, b starlark.Value) (starlark.Value, error) {
		x, err := c.ufuncOperands(starlark.Tuple{a, b}, c.ndarrayOf)
		if err != nil {
			return nil, err
		}
		return c.tupleOf(x[0].FloorDiv(x[1]), x[0].Mod(x[1]))
	})
	defineComparisons()
}

func defineComparisons() {
	const tolerances = "(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)"
	orBothNaN := func(same arr, a, b ndarray, equalNaN bool) arr {
		if equalNaN {
			return same.Or(a.IsNaN().And(b.IsNaN()))
		}
		return same
	}
	isClose := func(_ *call, a, b ndarray, relative, absolute float64, equalNaN bool) arr {
		return orBothNaN(a.IsClose(b.Array, relative, absolute), a, b, equalNaN)
	}
	defineNumPy("isclose"+tolerances, "Tell where abs(a - b) <= atol + rtol * abs(b).", isClose)
	defineNumPy("allclose"+tolerances, "Tell whether isclose holds everywhere.", func(c *call, a, b ndarray, relative, absolute float64, equalNaN bool) (bool, error) {
		return truthOf(isClose(c, a, b, relative, absolute, equalNaN))
	})
	defineNumPy("array_equal(a1, a2, equal_nan=False)", "Tell whether two arrays have the same shape and elements.", func(_ *call, a, b ndarray, equalNaN bool) (bool, error) {
		if !slices.Equal(a.Shape(), b.Shape()) {
			return false, nil
		}
		return truthOf(orBothNaN(a.Equal(b.Array), a, b, equalNaN))
	})
}

// ufuncOperands converts the operands of one operation. A plain number takes the type of the arrays
// among them, and if there are none, a float is a float64. other converts anything but a plain number.
func (c *call) ufuncOperands(values starlark.Tuple, other func(starlark.Value) (arr, error)) (operands []arr, err error) {
	operands = make([]arr, len(values))
	onlyNumbers := !slices.ContainsFunc(values, func(v starlark.Value) bool { return !isPlainNumber(v) })
	for i, v := range values {
		switch {
		case onlyNumbers:
			operands[i], err = c.ndarrayOf(v)
		case isPlainNumber(v):
			operands[i], err = c.arrayOf(v)
		default:
			operands[i], err = other(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return operands, nil
}

// call applies u to its operands, converted to dtype unless that is nil. Numbers give a scalar.
func (u *ufunc) call(c *call, args starlark.Tuple, dtype *gpukit.DType) (starlark.Value, error) {
	if s, _ := args[0].(scalar); u.number != nil && dtype == nil && (isPlainNumber(args[0]) || s.dtype.Size() >= 4) {
		x, _ := asFloat(args[0])
		return floatScalar(promotedByNumber(s.dtype, true), u.number(x)), nil
	}
	x, err := c.ufuncOperands(args, c.ndarrayOf)
	if err != nil {
		return nil, err
	}
	result := asType(x[0], dtype)
	if u.unary != nil {
		result = u.unary(result)
	} else {
		result = u.binary(result, asType(x[1], dtype))
	}
	if err := checkNotWidened(result, args...); err != nil && dtype == nil && !u.widens {
		return nil, err
	}
	if slices.ContainsFunc(args, isTensor) {
		return c.result(result)
	}
	return c.numberOf(result)
}

// function returns u's parameters, and a function that takes them.
func (u *ufunc) function() (params string, fn any) {
	if u.unary != nil {
		return "(x, *, dtype=None)", func(c *call, x starlark.Value, dtype *gpukit.DType) (starlark.Value, error) {
			return u.call(c, starlark.Tuple{x}, dtype)
		}
	}
	return "(a, b, *, dtype=None)", func(c *call, a, b starlark.Value, dtype *gpukit.DType) (starlark.Value, error) {
		return u.call(c, starlark.Tuple{a, b}, dtype)
	}
}

func (u *ufunc) define() {
	params, fn := u.function()
	f := defineNumPy(u.names+params, u.doc, fn)
	f.arity, f.fresh, f.elementwise = 1, true, true
	if u.binary != nil {
		f.arity, f.methods = 2, u.methods(f.name)
	}
	f.direct = func(c *call, args starlark.Tuple) (starlark.Value, error) { return u.call(c, args, nil) }
	if u.bare {
		bare := *u
		bare.widens = true
		_, fn := bare.function()
		define(topicArrays, f.Name()+params, u.doc, fn)
	}
}

// methods returns the methods of a function of two operands.
func (u *ufunc) methods(name string) starlark.StringDict {
	methods := starlark.StringDict{}
	add := func(signature, doc string, fn any) {
		method, _, _ := strings.Cut(signature, "(")
		methods[method] = &numpyFunction{builtin: newBuiltin(topicArrays, name+"."+signature, doc, fn), fresh: method != "at"}
	}
	add("outer(a, b)", "Apply the function to each element of a with each element of b.", func(_ *call, a, b ndarray) arr { return a.Outer(u.binary, b.Array) })
	if !u.associative {
		return methods
	}
	reduce, accumulate := u.reduce, u.accumulate
	if reduce == nil {
		reduce = func(a arr, axes ...int) arr { return a.Reduce(u.binary, axes...) }
	}
	if accumulate == nil {
		accumulate = func(a arr, axis int) arr { return a.Accumulate(u.binary, axis) }
	}
	add("reduce(array, axis=0, *, keepdims=False)", "Combine the elements along an axis.",
		func(_ *call, a ndarray, axes axisList, keep bool) arr { return axes.reduce(a.Array, keep, reduce) })
	add("accumulate(array, axis=0)", "Give the running results along an axis.", func(_ *call, a ndarray, axis int) arr { return accumulate(a.Array, axis) })
	if name == "np.add" {
		add("at(a, indices, b)", "Add b to a[indices] in place, once for each time that an index occurs. indices are integers, or a tuple of them.", addAt)
	}
	return methods
}

func addAt(c *call, target *tensor, index starlark.Value, values ndarray) error {
	a, err := c.arrayOf(target)
	if err != nil {
		return err
	}
	if _, several := index.(starlark.Tuple); !several {
		index = starlark.Tuple{index}
	}
	indices, err := convertTo[arrayList](c, index)
	if err != nil {
		return err
	}
	return c.assign(target, a.AddedAt(values.Array, indices...))
}

func numpyWhere(c *call, condition ndarray, a, b starlark.Value) (starlark.Value, error) {
	if (a == starlark.None) != (b == starlark.None) {
		return nil, errors.New("give both a and b, or neither")
	} else if a == starlark.None {
		return c.tupleOf(condition.Nonzero()...)
	}
	x, err := c.ufuncOperands(starlark.Tuple{a, b}, c.ndarrayOf)
	if err != nil {
		return nil, err
	}
	return c.result(condition.Where(x[0], x[1]))
}

func selectFirst(c *call, conditions arrayList, choices []starlark.Value, otherwise starlark.Value) (arr, error) {
	if len(conditions) != len(choices) || len(choices) == 0 {
		return nil, errors.New("want a choice for each condition")
	}
	x, err := c.ufuncOperands(append(choices, otherwise), c.ndarrayOf)
	if err != nil {
		return nil, err
	}
	result := x[len(choices)].AsType(array.ResultType(x...))
	for i, condition := range slices.Backward(conditions) {
		result = condition.Where(x[i], result)
	}
	return result, nil
}
