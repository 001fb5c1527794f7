package amplicon

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// maxShuffles bounds the passes that follow one birth.
const maxShuffles = 10

// A comparison is a unique's λ and Hamming distance against a cluster's centre.
type comparison struct {
	lambda  float64
	cluster int32
	hamming uint16
	listed  bool // whether the unique is among the cluster's contested
}

// A member is the state of one unique.
type member struct {
	current comparison
	stored  []comparison // those that could win, by rising cluster
	// threshold is the most reads that any centre is sure to explain. A comparison
	// that cannot beat it even with every read of the sample is not stored.
	threshold float64
	place     int32 // in its cluster's list
	hope      int32 // 1 + its place among its cluster's hopefuls, or 0
	visited   int32 // the last pass that chose a cluster for it
	prior     bool
}

type cluster struct {
	// members has the centre first. Its order breaks ties between candidates.
	members []int32
	// contested includes all the uniques that could come or go as the totals change.
	contested []int32
	hopefuls  []hopeful
	// reads is the members' total, and settled the total that the last pass saw.
	reads, settled int
	// Once a member has come or gone, a cluster is listed for the next pass and the next birth.
	unsettled, stale bool

	birthP                   float64
	birthHamming, alignments int
}

// A partition divides a sample's uniques among clusters, starting from one and
// splitting off the least plausible member until errors explain all the rest.
// The work of a birth follows the uniques that it can affect.
type partition struct {
	*Options
	sample   *resident
	reads    []int
	total    float64
	errors   Errors
	rates    []float64 // by align.Cell
	ceilings *ceilings
	members  []member
	// floors follow the thresholds, except for the locks: uniques that greedy mode compares no more.
	floors   []level
	locks    int
	clusters []*cluster

	pass             int32
	unsettled, stale []int32 // clusters
	// By cluster, the best candidates for a birth among all members and among priors.
	best, bestPrior      []candidate
	logOmegaA, logOmegaP float64

	ahead                      []int32           // uniques with a ready row that are not centres
	rises                      map[*ceilings]int // of the ceilings, since earlier rates
	prospects                  int               // the clusters that there may be in the end
	pairsPerRow, entriesPerRow int               // in the rows made ready last

	workspace
}

// A workspace is the memory that a partition leaves to the next one of its sample.
type workspace struct {
	offers  []offer
	moves   []move
	guesses []guess
	fetched int32 // a sum of no meaning, whose loads warm the cache
	// spare clusters are in order of birth, since the next ones are born in much the same.
	spare []*cluster
}

type move struct {
	unique int32
	to     comparison
	order  uint64
}

// newPartition partitions a sample. It takes over the memory of the sample's latest partition.
func newPartition(ctx context.Context, sample *resident, o *Options, e Errors, priors map[string]bool) (*partition, error) {
	u := sample.uniques
	n, total := len(u.Reads), u.Total()
	p := &partition{
		Options: o, sample: sample, reads: u.Reads, total: float64(total), errors: e,
		rates: e.byCell(), floors: slices.Repeat([]level{noFloor}, n),
		logOmegaA: logOf(o.OmegaA) - math.Log(float64(n)), logOmegaP: logOf(o.OmegaP),
	}
	p.ceilings = newCeilings(p.rates, &sample.present)
	p.rises = map[*ceilings]int{nil: 0}
	if sample.latest != nil {
		p.prospects = len(sample.latest.clusters)
		p.members, p.workspace, p.spare = sample.latest.members, sample.latest.workspace, sample.latest.clusters
		sample.latest = nil
	} else {
		p.members = newMembers(n)
	}
	first := p.newCluster()
	first.members, first.reads, first.settled, first.birthHamming = slices.Grow(first.members, n)[:n], total, total, -1
	p.touch(0)
	for i := range p.members {
		first.members[i] = int32(i)
		p.members[i] = member{stored: p.members[i].stored[:0], place: int32(i), prior: priors[u.Sequences[i]]}
	}
	for {
		if err := p.compare(ctx); err != nil {
			return nil, err
		}
		for pass := 0; pass < maxShuffles && p.shuffle(); pass++ {
		}
		p.lock()
		if len(p.clusters) == o.MaxClusters || !p.bud() {
			break
		}
	}
	for _, centre := range p.ahead {
		sample.shelve(sample.rows[centre])
	}
	clear(p.offers[:cap(p.offers)]) // they point into rows that may have been dropped
	return p, nil
}

func newMembers(n int) []member {
	const room = 3 // most uniques store no more comparisons than this
	members, slab := make([]member, n), make([]comparison, room*n)
	for i := range members {
		members[i].stored = slab[room*i : room*i : room*(i+1)]
	}
	return members
}

func (p *partition) newCluster() *cluster {
	var c *cluster
	if len(p.spare) > 0 {
		c, p.spare = p.spare[0], p.spare[1:]
		*c = cluster{members: c.members[:0], contested: c.contested[:0], hopefuls: c.hopefuls[:0]}
	} else {
		c = new(cluster)
	}
	p.clusters, p.best, p.bestPrior = append(p.clusters, c), append(p.best, candidate{}), append(p.bestPrior, candidate{})
	return c
}

// touch notes that a cluster's members have changed.
func (p *partition) touch(id int32) {
	c := p.clusters[id]
	if !c.unsettled {
		c.unsettled, p.unsettled = true, append(p.unsettled, id)
	}
	if !c.stale {
		c.stale, p.stale = true, append(p.stale, id)
	}
}

// shuffle moves each unique to the cluster that explains the most of its reads,
// and reports whether any moved. Every unique was in its best cluster under the
// settled totals, so only two kinds can move: members of a cluster that has
// shrunk, and uniques compared with one that has grown.
func (p *partition) shuffle() bool {
	p.pass++
	p.moves = p.moves[:0]
	for _, id := range p.unsettled {
		c := p.clusters[id]
		if c.reads != c.settled {
			p.review(id, c.reads < c.settled)
		}
		c.settled, c.unsettled = c.reads, false
	}
	p.unsettled = p.unsettled[:0]
	slices.SortFunc(p.moves, func(a, b move) int { return cmp.Compare(a.order, b.order) })
	for _, mv := range p.moves {
		p.move(mv.unique, mv.to)
	}
	return len(p.moves) > 0
}

// review chooses anew for a cluster's contested uniques: for its members if it
// has shrunk, and otherwise for the others. It unlists those that are no longer contested.
func (p *partition) review(id int32, shrunk bool) {
	c := p.clusters[id]
	kept := c.contested[:0]
	for _, i := range c.contested {
		m := &p.members[i]
		inside := m.current.cluster == id
		switch {
		case m.place == 0:
		case inside && len(m.stored) == 1 && m.stored[0].cluster == id:
			m.stored[0].listed = false
		case inside != shrunk || m.visited == p.pass:
			kept = append(kept, i)
		case p.choose(i, id):
			kept = append(kept, i)
		}
	}
	c.contested = kept
}

// choose queues a move if unique i has a better cluster. The earliest cluster wins
// a tie, even against the present one. It reports whether i still stores a
// comparison with the given cluster.
func (p *partition) choose(i, id int32) (stores bool) {
	m := &p.members[i]
	m.visited = p.pass
	best, most := 0, -1.0
	for k, s := range m.stored {
		if expected := s.lambda * float64(p.clusters[s.cluster].reads); expected > most {
			best, most = k, expected
		}
		stores = stores || s.cluster == id
	}
	if to := m.stored[best]; to.cluster != m.current.cluster {
		// Clusters are emptied in order, each from the end of its list.
		p.moves = append(p.moves, move{i, to, uint64(m.current.cluster)<<32 | uint64(^uint32(m.place))})
	}
	return stores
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
	p.dropHopeful(from, m)
	p.touch(m.current.cluster)

	into := p.clusters[to.cluster]
	m.place = int32(len(into.members))
	into.members = append(into.members, i)
	into.reads += p.reads[i]
	p.settle(i, to)
	p.touch(to.cluster)
}

// lock spares further comparisons for the newest centre, and for each member
// that the centre's own reads already explain.
func (p *partition) lock() {
	if !p.Greedy {
		return
	}
	c := p.clusters[len(p.clusters)-1]
	centreReads := float64(p.reads[c.members[0]])
	for k, i := range c.members {
		if p.floors[i] != locked && (k == 0 || p.members[i].current.lambda*centreReads > float64(p.reads[i])) {
			p.floors[i] = locked
			p.locks++
		}
	}
}

// expected is the number of reads of unique i that errors in c explain.
func (p *partition) expected(c *cluster, i int32) float64 {
	return float64(p.members[i].current.lambda * float64(c.reads))
}
