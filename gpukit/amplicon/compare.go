package amplicon

import (
	"context"
	"sync"
)

// shareBytes is the least of a row that is worth handing to another thread.
const shareBytes = 256 << 10

// compare sets the newest centre against every unique.
func (p *partition) compare(ctx context.Context) error {
	c := p.clusters[len(p.clusters)-1]
	centre := c.members[0]
	p.queries = p.queries[:0]
	for i, locked := range p.locked {
		if !p.Greedy || !locked && p.reads[i] <= p.reads[centre] {
			p.queries = append(p.queries, int32(i))
		}
	}
	row, passed, err := p.sample.compare(ctx, centre, p.queries)
	if err != nil {
		return err
	}
	c.alignments = row.alignments

	// Uniques are scored independently, so a large sample uses idle threads.
	threads := cap(p.sample.slots)
	shares := max(1, min(threads-len(p.sample.slots)+1, 2*len(row.subs)/shareBytes))
	for len(p.scorers) < shares {
		p.scorers = append(p.scorers, &scorer{partition: p})
	}
	share := func(k int) []int32 { return passed[k*len(passed)/shares : (k+1)*len(passed)/shares] }
	var wg sync.WaitGroup
	for k := 1; k < shares; k++ {
		wg.Go(func() { p.scorers[k].score(row, share(k)) })
	}
	p.scorers[0].score(row, share(0))
	wg.Wait()
	for _, s := range p.scorers[:shares] {
		c.compared = append(c.compared, s.stored...)
	}
	return nil
}

// A scorer turns one thread's share of a row into stored comparisons.
type scorer struct {
	*partition
	chains chains
	stored []int32
}

func (s *scorer) score(row *row, queries []int32) {
	id, u := int32(len(s.clusters)-1), s.sample.uniques
	centre := s.clusters[id].members[0]
	s.stored = s.stored[:0]
	// The first cluster stores every comparison, λ = 0 included.
	store := func(i int32, lambda float64) {
		m, next := &s.members[i], comparison{lambda, id, int32(len(row.substitutions(i)))}
		if id == 0 || i == centre {
			m.current = next
		}
		if id == 0 || lambda*s.total > s.thresholds[i] {
			s.thresholds[i] = max(s.thresholds[i], lambda*float64(s.reads[centre]))
			m.stored, s.stored = append(m.stored, next), append(s.stored, i)
		}
	}
	for _, i := range queries {
		query, scores, subs := u.Sequences[i], u.Qualities[i], row.substitutions(i)
		if !s.rates.exceeds(query, scores, subs, s.total, s.thresholds[i]) {
			if id == 0 {
				store(i, 0)
			}
		} else if s.chains.add(i, query, scores, subs) {
			s.chains.flush(s.rates, store)
		}
	}
	s.chains.flush(s.rates, store)
}
