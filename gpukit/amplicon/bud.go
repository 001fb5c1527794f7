package amplicon

import "math"

// A hopeful is a member that could found a cluster, with what it takes to bound
// its p-value in a few operations.
type hopeful struct {
	lambda, logLambda float64
	// logTerm is ln(λ^reads / reads!).
	logTerm float64
	reads   int
	unique  int32
	// given says that the p-value is conditional on the unique being seen.
	given, prior bool
}

func (p *partition) newHopeful(i int32, lambda float64) hopeful {
	prior := p.members[i].prior
	h := hopeful{lambda: lambda, logLambda: logOf(lambda), reads: p.reads[i], unique: i, given: !prior && !p.DetectSingletons, prior: prior}
	h.logTerm = float64(h.reads) * h.logLambda
	if h.reads < len(logFactorial) {
		h.logTerm -= logFactorial[h.reads]
	} else {
		logFactorial, _ := math.Lgamma(float64(h.reads + 1))
		h.logTerm -= logFactorial
	}
	return h
}

// leastLogP bounds from below the logarithm of the p-value in a cluster with that
// many reads. The tail is at least its first term, and the chance of being seen is
// at most the expected reads. A tail near underflow may give 0.
func (h *hopeful) leastLogP(reads, logReads float64) float64 {
	const margin = 0.01 // for rounding, here and in the p-value
	logTail := h.logTerm + float64(h.reads)*logReads - h.lambda*reads - margin
	if logTail < -700 {
		return math.Inf(-1)
	}
	if h.given {
		return logTail - h.logLambda - logReads
	}
	return logTail
}

// logLimit returns the logarithm of the p-value below which a hopeful can be born.
func (p *partition) logLimit(h *hopeful) float64 {
	if h.prior {
		return max(p.logOmegaA, p.logOmegaP)
	}
	return p.logOmegaA
}

// pValue is the chance that errors in c give h that many reads.
func (p *partition) pValue(c *cluster, h *hopeful) float64 {
	switch {
	case h.lambda == 0:
		return 0
	case h.given:
		return tailGivenSeen(h.reads, p.expected(c, h.unique))
	}
	return poissonTail(h.reads, p.expected(c, h.unique))
}

// settle makes a comparison the current one of unique i, which is in that
// cluster's list. A centre, a unique without substitutions and a lone read that is
// judged as seen have p = 1, and no hope.
func (p *partition) settle(i int32, to comparison) {
	m, reads := &p.members[i], p.reads[i]
	m.current = to
	if to.hamming > 0 && int(to.hamming) >= p.MinHamming && reads >= p.MinAbundance && (reads > 1 || m.prior || p.DetectSingletons) {
		c := p.clusters[to.cluster]
		c.hopefuls = append(c.hopefuls, p.newHopeful(i, to.lambda))
		m.hope = int32(len(c.hopefuls))
	}
}

func (p *partition) dropHopeful(c *cluster, m *member) {
	if m.hope == 0 {
		return
	}
	last := c.hopefuls[len(c.hopefuls)-1]
	c.hopefuls[m.hope-1], p.members[last.unique].hope = last, m.hope
	c.hopefuls, m.hope = c.hopefuls[:len(c.hopefuls)-1], 0
}

// A candidate without reads stands for none.
type candidate struct {
	p             float64
	reads         int
	unique, place int32
}

// beats prefers the smaller p, and then the more reads.
func (c *candidate) beats(other *candidate) bool {
	return c.reads > 0 && (other.reads == 0 || c.p < other.p || c.p == other.p && c.reads > other.reads)
}

// consider keeps the better of two members of a cluster, or else the earlier in its list.
func (c *candidate) consider(other candidate) {
	if other.beats(c) || !c.beats(&other) && other.place < c.place {
		*c = other
	}
}

// findCandidates returns a cluster's best, of those that could be born.
func (p *partition) findCandidates(c *cluster) (best, bestPrior candidate) {
	reads, logReads, logBest := float64(c.reads), math.Log(float64(c.reads)), p.logOmegaA
	for k := range c.hopefuls {
		h := &c.hopefuls[k]
		if best.p == 0 && h.reads < best.reads && !h.prior { // nothing beats p = 0 but more reads
			continue
		}
		least := h.leastLogP(reads, logReads)
		if least > logBest && (!h.prior || least > p.logOmegaP) || p.MinFold > 1 && float64(h.reads) < p.MinFold*h.lambda*reads {
			continue
		}
		next := candidate{p.pValue(c, h), h.reads, h.unique, p.members[h.unique].place}
		if next.beats(&best) {
			logBest = min(logBest, logOf(next.p))
		}
		best.consider(next)
		if h.prior {
			bestPrior.consider(next)
		}
	}
	return best, bestPrior
}

// bestOf returns the best of the clusters' candidates, and the earliest of equals.
func bestOf(candidates []candidate) (best candidate) {
	least := math.Inf(1)
	for _, c := range candidates {
		if c.p <= least && c.reads > 0 && c.beats(&best) {
			best, least = c, c.p
		}
	}
	return best
}

// bud makes the least plausible unique the centre of a new cluster, if it is
// implausible enough.
func (p *partition) bud() bool {
	for _, id := range p.stale {
		c := p.clusters[id]
		p.best[id], p.bestPrior[id] = p.findCandidates(c)
		c.stale = false
	}
	p.stale = p.stale[:0]
	best := bestOf(p.best)
	best.p *= float64(len(p.members))
	if best.reads == 0 || !(best.p < p.OmegaA) {
		best = bestOf(p.bestPrior)
		if best.reads == 0 || !(best.p < p.OmegaP) {
			return false
		}
	}
	c := p.newCluster()
	c.birthP, c.birthHamming = best.p, int(p.members[best.unique].current.hamming)
	if p.floors[best.unique] == locked {
		p.floors[best.unique] = noFloor
		p.locks--
	}
	p.move(best.unique, comparison{cluster: int32(len(p.clusters) - 1)})
	return true
}
