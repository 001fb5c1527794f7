package ir

import (
	"math"
	"math/bits"
)

// Eval defines the result of every ALU operation. It applies op to a, b and c, which are the
// bits of values of type t. to is the result's type, which only Convert uses.
//
// The math functions, Exp to Pow, are those of package math rounded to t. Other back ends
// approximate these functions, and give the same bits for every other operation.
func Eval(op Op, to, t Type, a, b, c uint64) uint64 {
	switch op {
	case Move, Bitcast:
		return a
	case Convert:
		return convert(to, t, a)
	case Select:
		if a != 0 {
			return b
		}
		return c
	case Less, LessEqual, Equal, NotEqual:
		switch t {
		case Int64:
			return boolBits(compare(op, int64(a), int64(b)))
		case Uint64:
			return boolBits(compare(op, a, b))
		}
		return boolBits(compare(op, t.Value(a), t.Value(b)))
	case MulHigh:
		if t == Uint32 {
			return a * b >> 32
		}
		high, _ := bits.Mul64(a, b)
		return high
	case FMA:
		if t == Float32 {
			return uint64(math.Float32bits(FMA32(float32(t.Value(a)), float32(t.Value(b)), float32(t.Value(c)))))
		}
	case IsNaN:
		return boolBits(math.IsNaN(t.Value(a)))
	}
	switch t {
	case Float32:
		// A float64 has more than twice a float32's digits. Computing in float64 and
		// rounding again therefore gives the correctly rounded sum, product, quotient or
		// root.
		return uint64(math.Float32bits(float32(evalFloat(op, t.Value(a), t.Value(b), t.Value(c)))))
	case Float64:
		return math.Float64bits(evalFloat(op, t.Value(a), t.Value(b), t.Value(c)))
	case Int32:
		return uint64(uint32(evalInteger(op, int32(a), int32(b))))
	case Uint32:
		return uint64(evalInteger(op, uint32(a), uint32(b)))
	case Int64:
		return uint64(evalInteger(op, int64(a), int64(b)))
	case Uint64:
		return evalInteger(op, a, b)
	}
	return uint64(evalInteger(op, uint32(a), uint32(b)) & 1)
}

// FMA32 returns a·b + c, rounded once. The product is exact in float64. The sum is rounded to the
// neighbouring float64 that is odd, so that rounding it again gives the nearest float32.
func FMA32(a, b, c float32) float32 {
	product, addend := float64(a)*float64(b), float64(c)
	sum := product + addend
	part := sum - product
	lost := (product - (sum - part)) + (addend - part)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

func boolBits(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func compare[T int64 | uint64 | float64](op Op, a, b T) bool {
	switch op {
	case Less:
		return a < b
	case LessEqual:
		return a <= b
	case Equal:
		return a == b
	}
	return a != b
}

func convert(to, from Type, a uint64) uint64 {
	v := from.Value(a)
	switch {
	case to == Bool:
		return boolBits(v != 0)
	case to == Float32 && from == Int64: // converting through float64 would round twice
		return uint64(math.Float32bits(float32(int64(a))))
	case to == Float32 && from == Uint64:
		return uint64(math.Float32bits(float32(a)))
	case to == Float32:
		return uint64(math.Float32bits(float32(v)))
	case to == Float64:
		return math.Float64bits(v)
	case !from.IsFloat() && to.IsInteger64():
		return uint64(from.Int(a))
	case !from.IsFloat():
		return uint64(uint32(a))
	case math.IsNaN(v):
		return 0
	case to == Int64 && v >= 0x1p63:
		return math.MaxInt64
	case to == Int64:
		return uint64(int64(max(v, math.MinInt64)))
	case to == Uint64 && v >= 0x1p64:
		return math.MaxUint64
	case to == Uint64:
		return uint64(max(v, 0))
	case to == Int32:
		return uint64(uint32(int32(min(max(v, math.MinInt32), math.MaxInt32))))
	}
	return uint64(min(max(v, 0), math.MaxUint32))
}

func evalFloat(op Op, a, b, c float64) float64 {
	switch op {
	case Neg:
		return -a
	case Abs:
		return math.Abs(a)
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Rem:
		return math.Mod(a, b)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Sqrt:
		return math.Sqrt(a)
	case Floor:
		return math.Floor(a)
	case Ceil:
		return math.Ceil(a)
	case Trunc:
		return math.Trunc(a)
	case Exp:
		return exp(a)
	case Log:
		return log(a)
	case Log1p:
		return math.Log1p(a)
	case Tanh:
		return math.Tanh(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	case Pow:
		return pow(a, b)
	case FMA, MulAdd:
		return math.FMA(a, b, c)
	case Pow2:
		return math.Ldexp(1, int(int16(a)))
	case Exponent:
		return math.Logb(a)
	case Mantissa:
		half, _ := math.Frexp(a)
		return 2 * half
	}
	panic(unknown(op, Float64))
}

// exp is math.Exp with a fix: on amd64, math.Exp overflows from x = 709.44 on, although eˣ is
// finite up to 709.78.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log corrects math.Log, which on amd64 is wrong for subnormal numbers.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// pow corrects math.Pow, which calls math.Log and so is also wrong for a subnormal x.
func pow(x, y float64) float64 {
	if x > 0 && x < 0x1p-1022 && math.Abs(y) < 2 {
		return math.Pow(x*0x1p54, y) * math.Pow(0x1p-54, y)
	}
	return math.Pow(x, y)
}

func evalInteger[T int32 | uint32 | int64 | uint64](op Op, a, b T) T {
	switch op {
	case Neg:
		return -a
	case Abs:
		if a < 0 {
			return -a
		}
		return a
	case Not:
		return ^a
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		if b == 0 {
			return 0
		}
		return a / b
	case Rem:
		if b == 0 {
			return 0
		}
		return a % b
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shl:
		return a << uint64(b)
	case Shr:
		return a >> uint64(b)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	}
	panic(unknown(op, Int32))
}
