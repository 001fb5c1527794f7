package random

import "math"

// Gamma returns a gamma number with the given shape, which must not be negative, and scale 1.
func (g *Generator) Gamma(shape float64) float64 {
	switch {
	case shape == 0:
		return 0
	case shape < 1:
		return g.smallGamma(shape)
	case shape == 1:
		return g.Exponential()
	}
	// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
	d := shape - 1.0/3
	for c := 1 / math.Sqrt(9*d); ; {
		x := g.Normal()
		root := 1 + c*x
		if root <= 0 {
			continue
		}
		v, u := root*root*root, g.Float64()
		if u < 1-0.0331*(x*x)*(x*x) || math.Log(u) < x*x/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}

// smallGamma rejects from a density that is a power of x up to a point, and has an exponential tail beyond it.
// Devroye's "Non-Uniform Random Variate Generation" (1986) gives the method in chapter IX.
func (g *Generator) smallGamma(shape float64) float64 {
	for {
		base, limit := g.Float64(), g.Exponential()
		if base > 1-shape {
			tail := -math.Log((1 - base) / shape)
			base, limit = 1-shape+shape*tail, limit+tail
		}
		if x := math.Pow(base, 1/shape); x <= limit {
			return x
		}
	}
}

// Beta returns a beta number. a and b must be above zero.
func (g *Generator) Beta(a, b float64) float64 {
	if a > 1 || b > 1 {
		x := g.Gamma(a)
		return x / (x + g.Gamma(b))
	}
	for { // Jöhnk's method
		u, v := g.Float64(), g.Float64()
		x, y := math.Pow(u, 1/a), math.Pow(v, 1/b)
		switch {
		case x+y > 1 || u+v == 0:
		case x > 0 && y > 0 || g.legacy && x+y > 0:
			return x / (x + y)
		default: // a power has underflowed, so take the ratio from the logarithms
			return 1 / (1 + math.Exp(math.Log(v)/b-math.Log(u)/a))
		}
	}
}
