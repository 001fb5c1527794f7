package amplicon

import (
	"cmp"
	"context"
	"slices"
)

// maxShuffles bounds the passes that follow one birth.
const maxShuffles = 10

// A comparison is a unique's λ and Hamming distance against a cluster's centre.
type comparison struct {
	lambda           float64
	cluster, hamming int32
}

// A member is the state of one unique.
type member struct {
	current comparison
	stored  []comparison // those worth keeping, by rising cluster
	place   int32        // in its cluster's list
	visited int32        // the last pass that chose a cluster for it
	prior   bool
}

type cluster struct {
	// members has the centre first. Its order breaks ties between candidates.
	members []int32
	// compared lists the uniques that stored a comparison with this centre.
	compared []int32
	// reads is the members' total, and settled the total that the last pass saw.
	reads, settled int

	// The best candidates for a birth, among all members and among priors. They
	// are stale once a member has come or gone.
	best, bestPrior candidate
	stale           bool

	birthP                   float64
	birthHamming, alignments int
}

// A candidate without reads stands for none.
type candidate struct {
	p      float64
	reads  int
	unique int32
}

// consider keeps the smaller p, then the more reads, then the earlier.
func (c *candidate) consider(other candidate) {
	if other.reads > 0 && (c.reads == 0 || other.p < c.p || other.p == c.p && other.reads > c.reads) {
		*c = other
	}
}

// A partition divides a sample's uniques among clusters, starting from one and
// splitting off the least plausible member until errors explain all the rest.
type partition struct {
	*Options
	sample  *resident
	reads   []int
	total   float64
	errors  Errors
	rates   *rateTable
	members []member
	// A unique's threshold is the most reads that any centre is sure to explain. A
	// comparison that cannot beat it even with every read of the sample is not
	// stored. A locked unique is not compared at all.
	thresholds []float64
	locked     []bool
	clusters   []*cluster

	pass    int32
	queries []int32 // scratch
	moves   []move  // scratch
	scorers []*scorer
}

type move struct {
	unique int32
	to     comparison
}

func newPartition(ctx context.Context, sample *resident, o *Options, e Errors, priors map[string]bool) (*partition, error) {
	u := sample.uniques
	n, total := len(u.Reads), u.Total()
	p := &partition{
		Options: o, sample: sample, reads: u.Reads, total: float64(total), errors: e, rates: newRateTable(e),
		members: make([]member, n), thresholds: make([]float64, n), locked: make([]bool, n),
	}
	first := &cluster{members: make([]int32, n), reads: total, settled: total, stale: true, birthHamming: -1}
	const room = 3 // most uniques store no more comparisons than this
	slab := make([]comparison, room*n)
	for i := range p.members {
		first.members[i] = int32(i)
		p.members[i] = member{stored: slab[room*i : room*i : room*(i+1)], place: int32(i), prior: priors[u.Sequences[i]]}
	}
	p.clusters = []*cluster{first}
	for {
		if err := p.compare(ctx); err != nil {
			return nil, err
		}
		for pass := 0; pass < maxShuffles && p.shuffle(); pass++ {
		}
		p.lock()
		if len(p.clusters) == o.MaxClusters || !p.bud() {
			return p, nil
		}
	}
}

// shuffle moves each unique to the cluster that explains the most of its reads,
// and reports whether any moved. Every unique was in its best cluster under the
// settled totals, so only two kinds can move: members of a cluster that has
// shrunk, and uniques compared with one that has grown.
func (p *partition) shuffle() bool {
	p.pass++
	p.moves = p.moves[:0]
	for _, c := range p.clusters {
		if c.reads < c.settled {
			p.choose(c.members)
		} else if c.reads > c.settled {
			p.choose(c.compared)
		}
		c.settled = c.reads
	}
	// Clusters are emptied in order, each from the end of its list.
	slices.SortFunc(p.moves, func(x, y move) int {
		a, b := &p.members[x.unique], &p.members[y.unique]
		return cmp.Or(cmp.Compare(a.current.cluster, b.current.cluster), cmp.Compare(b.place, a.place))
	})
	for _, mv := range p.moves {
		p.move(mv.unique, mv.to)
	}
	return len(p.moves) > 0
}

// choose queues a move for each of the uniques that has a better cluster. The
// earliest cluster wins a tie, even against the present one.
func (p *partition) choose(uniques []int32) {
	for _, i := range uniques {
		m := &p.members[i]
		if len(m.stored) < 2 || m.visited == p.pass || m.place == 0 {
			continue
		}
		m.visited = p.pass
		best, most := 0, -1.0
		for k, s := range m.stored {
			if expected := s.lambda * float64(p.clusters[s.cluster].reads); expected > most {
				best, most = k, expected
			}
		}
		if m.stored[best].cluster != m.current.cluster {
			p.moves = append(p.moves, move{i, m.stored[best]})
		}
	}
}

// move appends unique i to another cluster, and fills its place with the last
// member of the list that it leaves.
func (p *partition) move(i int32, to comparison) {
	m := &p.members[i]
	from := p.clusters[m.current.cluster]
	last := from.members[len(from.members)-1]
	from.members[m.place], p.members[last].place = last, m.place
	from.members = from.members[:len(from.members)-1]
	from.reads -= p.reads[i]

	into := p.clusters[to.cluster]
	m.current, m.place = to, int32(len(into.members))
	into.members = append(into.members, i)
	into.reads += p.reads[i]
	from.stale, into.stale = true, true
}

// lock spares further comparisons for the newest centre, and for each member
// that the centre's own reads already explain.
func (p *partition) lock() {
	c := p.clusters[len(p.clusters)-1]
	centreReads := float64(p.reads[c.members[0]])
	for k, i := range c.members {
		if k == 0 || p.members[i].current.lambda*centreReads > float64(p.reads[i]) {
			p.locked[i] = true
		}
	}
}

// pValue is the chance that errors in c give unique i that many reads.
func (p *partition) pValue(c *cluster, i int32) float64 {
	m := &p.members[i]
	unconditional := m.prior || p.DetectSingletons
	switch {
	case p.reads[i] == 1 && !unconditional, m.current.hamming == 0:
		return 1
	case m.current.lambda == 0:
		return 0
	case unconditional:
		return poissonTail(p.reads[i], p.expected(c, i))
	}
	return tailGivenSeen(p.reads[i], p.expected(c, i))
}

// expected is the number of reads of unique i that errors in c explain.
func (p *partition) expected(c *cluster, i int32) float64 {
	return float64(p.members[i].current.lambda * float64(c.reads))
}

func (p *partition) findCandidates(c *cluster) {
	c.best, c.bestPrior, c.stale = candidate{}, candidate{}, false
	for _, i := range c.members[1:] {
		m, reads := &p.members[i], p.reads[i]
		// Nothing beats p = 0 but more reads.
		if c.best.p == 0 && reads <= c.best.reads && !m.prior {
			continue
		}
		if reads < p.MinAbundance || int(m.current.hamming) < p.MinHamming ||
			p.MinFold > 1 && float64(reads) < p.MinFold*m.current.lambda*float64(c.reads) {
			continue
		}
		next := candidate{p.pValue(c, i), reads, i}
		c.best.consider(next)
		if m.prior {
			c.bestPrior.consider(next)
		}
	}
}

// bud makes the least plausible unique the centre of a new cluster, if it is
// implausible enough.
func (p *partition) bud() bool {
	var best, prior candidate
	for _, c := range p.clusters {
		if c.stale {
			p.findCandidates(c)
		}
		best.consider(c.best)
		prior.consider(c.bestPrior)
	}
	if best.p *= float64(len(p.members)); best.reads == 0 || !(best.p < p.OmegaA) {
		if best = prior; prior.reads == 0 || !(prior.p < p.OmegaP) {
			return false
		}
	}
	m := &p.members[best.unique]
	p.clusters = append(p.clusters, &cluster{birthP: best.p, birthHamming: int(m.current.hamming)})
	p.locked[best.unique] = false
	p.move(best.unique, comparison{cluster: int32(len(p.clusters) - 1)})
	return true
}
