package main

import "math"

// Adding rounder to a float32 rounds it to the nearest integer, and leaves that integer in the low
// bits of the sum.
const rounder = 3 << 22

// expParts returns power = 2ⁿ and p such that eˣ = power·(1 + p). It clamps x to ±80, so that results
// and their products with weights neither overflow nor become subnormal, which is slow.
func expParts(x vec) (power, p vec) {
	const high = 0.693145751953125 // ln 2 to 15 bits
	x = clamp(x, 80)
	t := fma(k(math.Log2E), x, k(rounder))
	n := sub(t, k(rounder))
	r := fma(k(high-math.Ln2), n, fma(k(-high), n, x))
	p = multiplyAdd(polynomial(r, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040), mul(r, r), r)
	return addInt(shiftLeft(t, 23), k(1)), p
}

func exp(x vec) vec {
	if gpu != nil {
		return formatted("exponential(%s)", x)
	}
	power, p := expParts(x)
	return multiplyAdd(p, power, power)
}

// expm1 computes eˣ − 1. It stays accurate near 0, where a later step function may depend on the sign.
func expm1(x vec) vec {
	if gpu != nil {
		return formatted("exp_minus_1(%s)", x)
	}
	power, p := expParts(x)
	return multiplyAdd(p, power, sub(power, k(1)))
}

func logistic(x vec) vec { return div(k(1), add(exp(neg(x)), k(1))) }

// tanhOfHalf returns tanh(x/2).
func tanhOfHalf(x vec) vec {
	if gpu != nil {
		return formatted("tanh_of_half(%s)", x)
	}
	m := expm1(x)
	return div(m, add(m, k(2)))
}

// log1p is ln(1 + x) = 2·atanh(x/(2 + x)) for x from −1/2 to 1.
func log1p(x vec) vec {
	if gpu != nil {
		return formatted("log_of_1_plus(%s)", x)
	}
	z := div(x, add(x, k(2)))
	return mul(z, polynomial(mul(z, z), 2, 2./3, 2./5, 2./7, 2./9, 2./11, 2./13))
}

// log computes ln x for a positive x, by splitting x into 2ⁿ·m with m from √½ to √2.
func log(x vec) vec {
	if gpu != nil {
		return formatted("logarithm(%s)", x)
	}
	n := shiftDown(subInt(x, k(math.Sqrt2/2)), 23)
	m := subInt(x, shiftLeft(n, 23))
	return fma(k(math.Ln2), toFloat(n), log1p(sub(m, k(1))))
}

func softplus(x vec) vec { return add(atLeast(x, 0), log1p(exp(neg(abs(x))))) }

// sin computes sin x. It first subtracts the nearest multiple of π, with π split into two floats for
// accuracy. Beyond 2²², a float32 is too coarse for a meaningful sine, and the clamp only keeps the
// result in range.
func sin(x vec) vec {
	if gpu != nil {
		return formatted("sine(%s)", x)
	}
	const high = 3.1415927410125732 // π as a float32
	t := fma(k(1/math.Pi), x, k(rounder))
	n := sub(t, k(rounder))
	r := clamp(fma(k(high-math.Pi), n, fma(k(-high), n, x)), 2)
	q := mul(r, r)
	s := multiplyAdd(polynomial(q, -1./6, 1./120, -1./5040, 1./362880, -1./39916800, 1./6227020800), mul(r, q), r)
	return xor(s, shiftLeft(t, 31))
}

// functions maps the name of each Function of kernels/activate/constants.go to its float32
// formula. AVX2, AVX-512, NEON, WGSL and CUDA C are all generated from these.
var functions = map[string]func(x vec) vec{
	"Logistic": logistic,
	"Tanh":     func(x vec) vec { return tanhOfHalf(add(x, x)) },
	"Identity": func(x vec) vec { return x },
	"Step":     func(x vec) vec { return ifPositive(x, k(1), k(0)) },
	"ReLU":     func(x vec) vec { return greater(x, k(0)) },
	"Softsign": func(x vec) vec {
		x = atLeast(atMost(x, 1e18), -1e18) // WGSL may give 0 for a divisor over 2¹²⁶
		return div(x, add(abs(x), k(1)))
	},
	"Sinusoid": sin,
	"Gaussian": func(x vec) vec { return exp(neg(mul(x, x))) },
	"BentIdentity": func(x vec) vec {
		a := atMost(abs(x), 1e18) // uses √(x²+1) − 1 = x²/(√(x²+1) + 1), which avoids cancellation
		return fma(mul(abs(x), k(0.5)), div(a, add(sqrt(fma(a, a, k(1))), k(1))), x)
	},
	"Bipolar":        func(x vec) vec { return ifPositive(x, k(1), k(-1)) },
	"BipolarSigmoid": tanhOfHalf,
	"HardTanh":       func(x vec) vec { return clamp(x, 1) },
	"Absolute":       abs,
	"Inverse":        func(x vec) vec { return sub(k(1), x) },
	"SELU": func(x vec) vec {
		return mul(ifPositive(x, x, mul(expm1(x), k(float32(shared.value("seluAlpha"))))), k(float32(shared.value("seluLambda"))))
	},
	"Softplus": softplus,
	"Swish":    func(x vec) vec { return mul(atLeast(x, -80), logistic(x)) },
	"GELU": func(x vec) vec {
		twice := 2 * shared.value("geluScale") // (1 + tanh z)/2 = σ(2z)
		return mul(atLeast(x, -20), logistic(mul(x, polynomial(mul(x, x), float32(twice), float32(twice*0.044715)))))
	},
	"Mish": func(x vec) vec {
		e := exp(atMost(x, 20)) // tanh(ln(1+e)) = n/(n+2), where n = e·(e+2)
		n := mul(e, add(e, k(2)))
		return mul(atLeast(x, -80), div(n, add(n, k(2))))
	},
	"SteepLogistic": func(x vec) vec { return logistic(clamp(mul(x, k(5)), 60)) },
	"SteepTanh":     func(x vec) vec { return tanhOfHalf(mul(x, k(5))) },
	"SteepSinusoid": func(x vec) vec { return sin(clamp(mul(x, k(5)), 60)) },
	"SteepSoftplus": func(x vec) vec { return mul(softplus(atMost(mul(x, k(5)), 60)), k(0.2)) },
	"SteepGaussian": func(x vec) vec { return exp(mul(atMost(mul(x, x), 3.4*3.4), k(-5))) },
	"Exp":           func(x vec) vec { return exp(clamp(x, 60)) },
	"Reciprocal":    func(x vec) vec { return ifPositive(abs(x), div(k(1), x), k(0)) },
	"Log":           func(x vec) vec { return log(atLeast(x, 1e-7)) },
	"LeakyReLU":     func(x vec) vec { return ifPositive(x, x, mul(x, k(0.005))) },
	"ELU":           func(x vec) vec { return ifPositive(x, x, expm1(x)) },
	"Hat":           func(x vec) vec { return atLeast(sub(k(1), abs(x)), 0) },
	"Square":        func(x vec) vec { return mul(x, x) },
	"Cube":          func(x vec) vec { return mul(mul(x, x), x) },
}
