package amplicon

// A rateTable is an error matrix indexed by 512·true base + 128·read base +
// quality, with its last column repeated.
type rateTable [16 << 7]float64

func newRateTable(e Errors) *rateTable {
	t := new(rateTable)
	for row, rates := range e {
		for q := range 1 << 7 {
			t[row<<7|q] = rates[min(q, len(rates)-1)]
		}
	}
	return t
}

// A substitution is 4·position in the query + the centre's base there.
type substitution = uint16

func (t *rateTable) wrong(s substitution, query string, scores []byte) float64 {
	return t[(uint(s&3)<<9|uint(baseCode[query[s>>2]])<<7|uint(scores[s>>2]))&2047]
}

// exceeds reports whether λ·total can be above threshold. It multiplies only
// the rates of the substitutions. The factors left out are at most 1 and
// rounding is monotonic, so this bounds the float64 λ itself, and most pairs
// are dismissed after a few of their substitutions.
func (t *rateTable) exceeds(query string, scores []byte, subs []substitution, total, threshold float64) bool {
	bound := 1.0
	for _, s := range subs {
		if bound *= t.wrong(s, query, scores); bound*total <= threshold {
			return false
		}
	}
	return true
}

// lambda multiplies the rates of all the query's bases, first to last. Only
// this order is sure to break near-ties as DADA2 does.
func (t *rateTable) lambda(query string, scores []byte, subs []substitution) float64 {
	product, from := 1.0, 0
	for _, s := range subs {
		at := int(s >> 2)
		product = t.timesRight(product, query[from:at], scores[from:at]) * t.wrong(s, query, scores)
		from = at + 1
	}
	return t.timesRight(product, query[from:], scores[from:])
}

func (t *rateTable) timesRight(product float64, query string, scores []byte) float64 {
	for p, q := range scores[:len(query)] {
		product *= t[(uint(baseCode[query[p]])*5<<7|uint(q))&2047]
	}
	return product
}
