package amplicon

// A substitution is 4·position in the query + the centre's base there.
type substitution = uint16

// A rateTable is an error matrix laid out so that a base's rate takes one
// look-up, at 128·code + quality, with the last column repeated.
//
// A code has five bits. That of a base read correctly is its letter's own, and
// those of substitutions are numbers that no letter has.
type rateTable [32 << 7]float64

// wrongCode is the code of reading the true base from, 0 to 3, as letter. Bits
// 1 and 2 tell the four letters apart. It gives 8 to 15 and 24 to 31, while the
// letters have 1, 3, 7 and 20.
func wrongCode(from uint16, letter byte) byte { return byte(from&2<<3|from&1) | letter&6 | 8 }

func newRateTable(e Errors) *rateTable {
	t := new(rateTable)
	for row, rates := range e {
		code := bases[row%4] & 31
		if !isDiagonal(row) {
			code = wrongCode(uint16(row/4), code)
		}
		for q := range 1 << 7 {
			t[int(code)<<7|q] = rates[min(q, len(rates)-1)]
		}
	}
	return t
}

func (t *rateTable) rate(code, quality byte) float64 {
	return t[(uint(code)<<7|uint(quality))%uint(len(t))]
}

// exceeds reports whether λ·total can be above threshold. It multiplies only
// the rates of the substitutions. The factors left out are at most 1 and
// rounding is monotonic, so this bounds the float64 λ itself, and most pairs
// are dismissed after a few of their substitutions.
func (t *rateTable) exceeds(query string, scores []byte, subs []substitution, total, threshold float64) bool {
	scores = scores[:len(query)]
	wrong := func(s substitution) float64 { return t.rate(wrongCode(s, query[s>>2]), scores[s>>2]) }
	bound := 1.0
	for ; len(subs) >= 4; subs = subs[4:] {
		if bound = bound * wrong(subs[0]) * wrong(subs[1]) * wrong(subs[2]) * wrong(subs[3]); bound*total <= threshold {
			return false
		}
	}
	for _, s := range subs {
		bound *= wrong(s)
	}
	return bound*total > threshold
}

// chainCount products run at once, because each multiplication must wait four
// cycles for the one before it.
const chainCount = 4

// chains computes λ for a few queries at a time. λ is the product of the rates
// of all a query's bases from first to last: only that order is sure to break
// near-ties as DADA2 does.
type chains struct {
	n             int
	uniques       [chainCount]int32
	codes, scores [chainCount][]byte
}

// add takes a query, and reports whether c is now full.
func (c *chains) add(unique int32, query string, scores []byte, subs []substitution) bool {
	codes := append(c.codes[c.n][:0], query...)
	for _, s := range subs {
		codes[s>>2] = wrongCode(s, codes[s>>2])
	}
	c.uniques[c.n], c.codes[c.n], c.scores[c.n] = unique, codes, scores
	c.n++
	return c.n == chainCount
}

// flush gives each query's λ to done, and empties c.
func (c *chains) flush(t *rateTable, done func(unique int32, lambda float64)) {
	products, shared := [chainCount]float64{1, 1, 1, 1}, 0
	if c.n == chainCount {
		shared = min(len(c.codes[0]), len(c.codes[1]), len(c.codes[2]), len(c.codes[3]))
		products = t.multiplyFour(&c.codes, &c.scores, shared)
	}
	for k, lambda := range products[:c.n] {
		for p := shared; p < len(c.codes[k]); p++ {
			lambda *= t.rate(c.codes[k][p], c.scores[k][p])
		}
		done(c.uniques[k], lambda)
	}
	c.n = 0
}

func (t *rateTable) multiplyFour(codes, scores *[chainCount][]byte, n int) [chainCount]float64 {
	c0, c1, c2, c3 := codes[0][:n], codes[1][:n], codes[2][:n], codes[3][:n]
	s0, s1, s2, s3 := scores[0][:n], scores[1][:n], scores[2][:n], scores[3][:n]
	a, b, c, d := 1.0, 1.0, 1.0, 1.0
	for p := range c0 {
		a *= t.rate(c0[p], s0[p])
		b *= t.rate(c1[p], s1[p])
		c *= t.rate(c2[p], s2[p])
		d *= t.rate(c3[p], s3[p])
	}
	return [chainCount]float64{a, b, c, d}
}
