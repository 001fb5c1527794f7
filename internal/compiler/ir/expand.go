package ir

import (
	"math"
	"slices"
)

// Expand returns p with each math function (see [Op.IsMathFunction]) replaced by simpler
// operations. The WGSL back end uses it because WGSL's built-in functions are imprecise in
// float32 and wrong in float64. The CPU's vector assembly is generated from the same
// expansion.
func Expand(p *Program) *Program {
	b := Builder{p: *p}
	b.p.Registers = slices.Clone(p.Registers)
	var block func(body []Instr) []Instr
	block = func(body []Instr) []Instr {
		return b.Nested(func() {
			for _, in := range body {
				b.Line = in.Line
				if in.Op.IsALU() && in.Op.IsMathFunction(b.Type(in.A)) {
					b.Assign(in.Dst, newMathBuilder(&b, b.Type(in.A)).function(in.Op, in.A, in.B))
					continue
				}
				in.Body, in.Else = block(in.Body), block(in.Else)
				b.Emit(in)
			}
		})
	}
	b.p.Body = block(p.Body)
	return b.Program(p.Results...)
}

// TrigLimit returns the largest |x| for which the Sin and Cos that [Expand] generates are accurate.
// Beyond that limit, their error is as large as the effect of rounding x itself.
func TrigLimit(t Type) float64 { return newMathBuilder(nil, t).byPrecision(0x1p20, 0x1p46) }

// A mathBuilder emits the math functions for one float type. Every series is a Taylor
// series, cut off where the next term is below half a unit in the last place.
type mathBuilder struct {
	*Builder
	t Type
}

func newMathBuilder(b *Builder, t Type) mathBuilder { return mathBuilder{b, t} }

func (m mathBuilder) byPrecision(single, double float64) float64 {
	if m.t == Float32 {
		return single
	}
	return double
}

func (m mathBuilder) c(v float64) Reg             { return m.Const(m.t, v) }
func (m mathBuilder) add(a, b Reg) Reg            { return m.Do(Add, a, b) }
func (m mathBuilder) sub(a, b Reg) Reg            { return m.Do(Sub, a, b) }
func (m mathBuilder) mul(a, b Reg) Reg            { return m.Do(Mul, a, b) }
func (m mathBuilder) mulAdd(a, b, c Reg) Reg      { return m.Do(MulAdd, a, b, c) }
func (m mathBuilder) less(a, b Reg) Reg           { return m.Do(Less, a, b) }
func (m mathBuilder) is(a Reg, v float64) Reg     { return m.Do(Equal, a, m.c(v)) }
func (m mathBuilder) choose(c, a, b Reg) Reg      { return m.Do(Select, c, a, b) }
func (m mathBuilder) finite(a Reg) Reg            { return m.less(a, m.c(math.Inf(1))) }
func (m mathBuilder) smallestNormal() Reg         { return m.c(m.byPrecision(0x1p-126, 0x1p-1022)) }
func (m mathBuilder) floor(x Reg, by float64) Reg { return m.Do(Floor, m.mul(x, m.c(by))) }

// nearest returns the whole number nearest to x·by.
func (m mathBuilder) nearest(x Reg, by float64) Reg {
	return m.Do(Floor, m.mulAdd(x, m.c(by), m.c(0.5)))
}

// clamp limits x to the range from low to high. A NaN stays a NaN.
func (m mathBuilder) clamp(x Reg, low, high float64) Reg {
	floor, ceiling := m.c(low), m.c(high)
	x = m.choose(m.less(x, floor), floor, x)
	return m.choose(m.less(ceiling, x), ceiling, x)
}

// series returns the sum of term(i)·xⁱ for i below n.
func (m mathBuilder) series(x Reg, n float64, term func(i float64) float64) Reg {
	sum := m.c(term(n - 1))
	for i := n - 2; i >= 0; i-- {
		sum = m.mulAdd(sum, x, m.c(term(i)))
	}
	return sum
}

func factorial(n float64) float64 {
	if n < 2 {
		return 1
	}
	return n * factorial(n-1)
}

func (m mathBuilder) function(op Op, x, y Reg) Reg {
	switch op {
	case Exp:
		return m.exp(x)
	case Log:
		return m.log(x)
	case Log1p:
		return m.log1p(x)
	case Tanh:
		return m.tanh(x)
	case Sin:
		return m.choose(m.is(x, 0), x, m.sine(x, 0))
	case Cos:
		return m.sine(x, 1)
	case Pow:
		return m.pow(x, y)
	}
	return m.rem(x, y)
}

// ln2 returns ln 2 as high + low. high has few significant bits, so its product with an
// exponent is exact.
func (m mathBuilder) ln2() (high, low float64) {
	const single, double = 0x1.62ep-1, 0x1.62e42feep-1
	return m.byPrecision(single, double), m.byPrecision(math.Ln2-single, math.Ln2-double)
}

// expParts returns k and q with eˣ = 2ᵏ·(1+q) and |q| < 0.42.
func (m mathBuilder) expParts(x Reg) (k, q Reg) {
	high, low := m.ln2()
	k = m.nearest(x, math.Log2E)
	r := m.mulAdd(k, m.c(-low), m.mulAdd(k, m.c(-high), x))
	tail := m.series(r, m.byPrecision(6, 12), func(i float64) float64 { return 1 / factorial(i+2) })
	return k, m.mulAdd(m.mul(r, r), tail, r)
}

// exp computes eˣ as 2ᵏ·(1+q). It applies 2ᵏ as two factors, because 2ᵏ alone could overflow
// or underflow where the result does not.
func (m mathBuilder) exp(x Reg) Reg {
	k, q := m.expParts(m.clamp(x, m.byPrecision(-105, -746), m.byPrecision(89, 710)))
	half := m.floor(k, 0.5)
	scale := m.Do(Pow2, half)
	return m.mul(m.mulAdd(q, scale, scale), m.Do(Pow2, m.sub(k, half)))
}

// tanh is u/(u+2) with u = e²ˣ − 1, which has no cancellation near zero.
func (m mathBuilder) tanh(x Reg) Reg {
	k, q := m.expParts(m.clamp(m.add(x, x), -40, 40))
	scale := m.Do(Pow2, k)
	u := m.mulAdd(q, scale, m.sub(scale, m.c(1)))
	return m.choose(m.is(x, 0), x, m.Do(Div, u, m.add(u, m.c(2))))
}

// log computes ln x by writing x as 2ᵉ·(1+f) with 1+f between √½ and √2. Then ln(1+f) =
// 2·atanh s for s = f/(2+f), and 2s = f − s·f.
func (m mathBuilder) log(x Reg) Reg {
	const lift = 60 // scaling by 2^lift makes a subnormal number normal
	tiny := m.less(x, m.smallestNormal())
	normal := m.choose(tiny, m.mul(x, m.c(1<<lift)), x)
	e := m.sub(m.Do(Exponent, normal), m.choose(tiny, m.c(lift), m.c(0)))
	mantissa := m.Do(Mantissa, normal)
	halve := m.less(m.c(math.Sqrt2), mantissa)
	e = m.add(e, m.choose(halve, m.c(1), m.c(0)))
	f := m.mulAdd(mantissa, m.choose(halve, m.c(0.5), m.c(1)), m.c(-1))
	s := m.Do(Div, f, m.add(f, m.c(2)))
	z := m.mul(s, s)
	tail := m.series(z, m.byPrecision(4, 10), func(i float64) float64 { return -2 / (2*i + 3) })
	high, low := m.ln2()
	y := m.sub(f, m.mulAdd(s, m.mulAdd(z, tail, f), m.mul(e, m.c(-low))))
	y = m.choose(m.finite(x), m.mulAdd(e, m.c(high), y), x)
	y = m.choose(m.is(x, 0), m.c(math.Inf(-1)), y)
	return m.choose(m.less(x, m.c(0)), m.c(math.NaN()), y)
}

// log1p computes ln(1+x), and adds a correction for the error of rounding 1+x.
func (m mathBuilder) log1p(x Reg) Reg {
	u := m.add(x, m.c(1))
	y := m.log(u)
	corrected := m.add(y, m.Do(Div, m.sub(x, m.sub(u, m.c(1))), u))
	return m.choose(m.is(u, 1), x, m.choose(m.finite(m.Do(Abs, y)), corrected, y))
}

// halfPi returns π/2 as a sum of parts, for Cody-Waite range reduction. Multiplying a leading part by
// any integer less than the result unit is exact, because those parts have few significant bits.
func (m mathBuilder) halfPi() (parts []float64, unit float64) {
	if m.t == Float32 {
		const a, b, c = 0x1.92p0, 0x1.fb4p-12, 0x1.444p-24
		return []float64{a, b, c, math.Pi/2 - a - b - c}, 0x1p12
	}
	const a, b, c = 0x1.921fb5p0, 0x1.110b46p-26, 0x1.1a6263p-54
	return []float64{a, b, c, math.Pi/2 - a - b - c}, 0x1p26
}

// sine returns sin(x + quarters·π/2). It reduces x to k·π/2 + r, and uses k to choose
// between the series for sin r and cos r, and to set the sign.
func (m mathBuilder) sine(x Reg, quarters float64) Reg {
	k := m.nearest(x, 2/math.Pi)
	parts, unit := m.halfPi()
	upper := m.mul(m.Do(Trunc, m.mul(k, m.c(1/unit))), m.c(unit))
	lower := m.sub(k, upper)
	r := x
	for _, part := range parts {
		r = m.mulAdd(lower, m.c(-part), m.mulAdd(upper, m.c(-part), r))
	}
	r = m.clamp(r, -1, 1)
	z := m.mul(r, r)
	sign := func(i float64) float64 { return 2*math.Mod(i, 2) - 1 }
	odd := m.series(z, m.byPrecision(4, 8), func(i float64) float64 { return sign(i) / factorial(2*i+3) })
	even := m.series(z, m.byPrecision(5, 8), func(i float64) float64 { return sign(i) / factorial(2*i+2) })
	k = m.add(k, m.c(quarters))
	y := m.choose(m.is(m.mulAdd(m.floor(k, 0.5), m.c(-2), k), 0), m.mulAdd(m.mul(z, r), odd, r), m.mulAdd(z, even, m.c(1)))
	return m.choose(m.less(m.mulAdd(m.floor(k, 0.25), m.c(-4), k), m.c(2)), y, m.Do(Neg, y))
}

// pow computes xʸ as exp(y·ln|x|). For a small integer y it uses repeated squaring instead, so that
// the result is exact whenever the type can represent it.
func (m mathBuilder) pow(x, y Reg) Reg {
	const exponentBits = 5
	size, one := m.Do(Abs, x), m.c(1)
	result := m.choose(m.is(size, 1), one, m.exp(m.mul(y, m.log(size))))

	product, square, left := one, size, y
	for range exponentBits {
		half := m.floor(left, 0.5)
		product = m.choose(m.is(m.mulAdd(half, m.c(-2), left), 1), m.mul(product, square), product)
		square, left = m.mul(square, square), half
	}
	whole := m.Do(Equal, m.Do(Floor, y), y)
	result = m.choose(m.Do(And, whole, m.is(left, 0)), product, result)

	odd := m.is(m.mulAdd(m.floor(y, 0.5), m.c(-2), y), 1)
	negative := m.less(m.choose(m.is(x, 0), m.Do(Div, one, x), x), m.c(0))
	result = m.choose(m.Do(And, negative, odd), m.Do(Neg, result), result)
	complex := m.Do(And, m.Do(And, m.less(x, m.c(0)), m.finite(size)), m.Do(Not, whole))
	undefined := m.Do(Or, complex, m.Do(IsNaN, y))
	return m.choose(m.is(x, 1), one, m.choose(undefined, m.c(math.NaN()), result))
}

// rem computes the remainder by subtracting from |x| the largest |y|·2ᵏ that fits, until
// none fits. Each subtraction is exact. A subnormal y is treated as zero.
func (m mathBuilder) rem(x, y Reg) Reg {
	left, divisor := m.Do(Abs, x), m.Do(Abs, y)
	defined := m.Do(And, m.finite(left), m.Do(LessEqual, m.smallestNormal(), divisor))
	mantissa := m.Do(Mantissa, divisor)
	m.Loop(func() {
		m.While(m.Do(And, defined, m.Do(LessEqual, divisor, left)))
		step := m.mul(mantissa, m.Do(Pow2, m.Do(Exponent, left)))
		m.Assign(left, m.sub(left, m.choose(m.less(left, step), m.mul(step, m.c(0.5)), step)))
	}, nil)
	signed := m.choose(m.is(x, 0), x, m.choose(m.less(x, m.c(0)), m.Do(Neg, left), left))
	return m.choose(defined, signed, m.c(math.NaN()))
}
