package random

import "math"

func logFactorial(k float64) float64 {
	value, _ := math.Lgamma(k + 1)
	return value
}

// Poisson returns a Poisson number with the given mean, which must not be negative.
func (g *Generator) Poisson(mean float64) int64 {
	if mean >= 10 {
		return g.largePoisson(mean)
	}
	// Count the uniform numbers whose product stays above exp(−mean).
	count := int64(0)
	for product, least := 1.0, math.Exp(-mean); mean > 0; count++ {
		if product *= g.Float64(); product <= least {
			break
		}
	}
	return count
}

// largePoisson is algorithm PTRS of Hörmann, "The transformed rejection method for generating Poisson random
// variables" (1993).
func (g *Generator) largePoisson(mean float64) int64 {
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := -0.059 + 0.02483*b
	inverseAlpha, squeeze := 1.1239+1.1328/(b-3.4), 0.9277-3.6224/(b-2)
	for {
		u, v := g.Float64()-0.5, g.Float64()
		fromEdge := 0.5 - math.Abs(u)
		k := math.Floor((2*a/fromEdge+b)*u + mean + 0.43)
		switch {
		case fromEdge >= 0.07 && v <= squeeze:
			return int64(k)
		case k < 0 || fromEdge < 0.013 && v > fromEdge:
		case math.Log(v*inverseAlpha/(a/(fromEdge*fromEdge)+b)) <= k*math.Log(mean)-mean-logFactorial(k):
			return int64(k)
		}
	}
}

// Binomial returns the number of successes in n trials, each of which has the probability p.
func (g *Generator) Binomial(n int64, p float64) int64 {
	switch {
	case !g.legacy && (n == 0 || p == 0):
		return 0
	case p > 0.5:
		return n - g.binomial(float64(n), 1-p)
	}
	return g.binomial(float64(n), p)
}

// binomial takes a p of at most one half. Both its methods are from Kachitvichyanukul and Schmeiser, "Binomial
// random variate generation" (1988).
func (g *Generator) binomial(n, p float64) int64 {
	if n*p > 30 {
		return g.largeBinomial(n, p)
	}
	// Inversion subtracts the probabilities from a uniform number. It starts again if rounding has made it run too far.
	q := 1 - p
	for most := min(n, n*p+10*math.Sqrt(n*p*q+1)); ; {
		u, mass := g.Float64(), math.Exp(n*math.Log1p(-p))
		for k := 0.0; k <= most; k++ {
			if u <= mass {
				return int64(k)
			}
			u, mass = u-mass, mass*(n-k)*p/((k+1)*q)
		}
	}
}

// largeBinomial is algorithm BTPE. It rejects from a triangle around the mode, parallelograms beside that, and
// two exponential tails.
func (g *Generator) largeBinomial(n, p float64) int64 {
	q, peak := 1-p, n*p+p
	mode := math.Floor(peak)
	halfWidth := math.Floor(2.195*math.Sqrt(n*p*q)-4.6*q) + 0.5
	middle := mode + 0.5
	left, right, height := middle-halfWidth, middle+halfWidth, 0.134+20.5/(15.3+mode)
	rate := func(a float64) float64 { return a * (1 + a/2) }
	leftRate, rightRate := rate((peak-left)/(peak-left*p)), rate((right-peak)/(right*q))
	// These are the running sums of the regions' areas. That of the triangle is halfWidth.
	withSides := halfWidth * (1 + 2*height)
	withLeft := withSides + height/leftRate
	for total := withLeft + height/rightRate; ; {
		u, v := g.Float64()*total, g.Float64()
		var k float64
		switch {
		case u <= halfWidth:
			return int64(math.Floor(middle - halfWidth*v + u))
		case u <= withSides:
			x := left + (u-halfWidth)/height
			k, v = math.Floor(x), v*height+1-math.Abs(middle-x)/halfWidth
		case u <= withLeft:
			k, v = math.Floor(left+math.Log(v)/leftRate), v*(u-withSides)*leftRate
		default:
			k, v = math.Floor(right-math.Log(v)/rightRate), v*(u-withLeft)*rightRate
		}
		// Accept if v is under the probability of k, relative to that of the mode.
		if k >= 0 && k <= n && v <= 1 && math.Log(v) <= logFactorialRatio(mode, k)+logFactorialRatio(n-mode, n-k)+(k-mode)*math.Log(p/q) {
			return int64(k)
		}
	}
}

// logFactorialRatio returns log(a! / b!). For large numbers it uses Stirling's series, since the difference of
// two large logarithms would lose its digits.
func logFactorialRatio(a, b float64) float64 {
	if min(a, b) < 1000 {
		return logFactorial(a) - logFactorial(b)
	}
	return (b+0.5)*math.Log1p((a-b)/b) + (a-b)*(math.Log(a)-1) + (1/a-1/b)/12
}
