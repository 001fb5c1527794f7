package amplicon

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/sparse"
)

// The search for a bimera's parents aligns few of them. Each gets a cheap bound
// on its covers. The parents with the best bounds are aligned first, and then
// only those that could still change a verdict.

// A parent is what is known of one possible parent of a candidate.
type parent struct {
	sequence int32
	// reach bounds the exact covers from above, and equals them once it is aligned.
	reach  [2]int32
	chosen bool
	cover  *cover // nil until it is aligned
}

// A bimeraWorker judges a batch of candidates. It aligns each with a parent
// once, however many samples they share.
type bimeraWorker struct {
	*bimeraSearch
	first   int
	parents [][]parent // by candidate, from first
	slot    []int32    // by sequence: 1 + its place among the parents of the candidate in hand

	pairs   []gpukit.Pair
	waiting []*parent // by pair
}

// judge sets kept[i] to the counts that remain of each candidate from first to
// end, or leaves it nil to remove it.
func (w *bimeraWorker) judge(ctx context.Context, s *gpukit.Session, first, end int, kept []*sparse.Row[int]) error {
	w.first, w.parents = first, slices.Grow(w.parents[:0], end-first)[:end-first]
	for i := first; i < end; i++ {
		w.enlist(i)
	}
	open := make([][]int32, end-first) // by candidate, the columns without a verdict
	flagged := make([][]int32, end-first)
	for k := range open {
		open[k] = slices.Clone(w.reads[first+k].Columns)
	}
	for round := 0; round == 0 || len(w.pairs) > 0; round++ {
		if err := w.alignChosen(ctx, s); err != nil {
			return err
		}
		for k := range open {
			if len(open[k]) == 0 {
				continue
			}
			w.takeInHand(first + k)
			open[k] = slices.DeleteFunc(open[k], func(column int32) bool {
				bimera, settled := w.weigh(first+k, int(column), round > 0)
				if bimera {
					flagged[k] = append(flagged[k], column)
				}
				return settled
			})
		}
	}
	for k := range flagged {
		kept[first+k] = w.remains(first+k, flagged[k])
	}
	return nil
}

// enlist lists the possible parents of candidate i in all its columns.
func (w *bimeraWorker) enlist(i int) {
	candidate, parents := w.table.Sequences[i], w.parents[i-w.first][:0]
	for column := range w.reads[i].All() {
		for _, j := range w.parentsOf(i, column) {
			at := int(w.slot[j])
			if at > 0 && at <= len(parents) && parents[at-1].sequence == j {
				continue
			}
			// Nothing bounds a one-off's cover, and a faulty sequence must reach the aligner to be reported.
			reach := [2]int32{int32(len(candidate)) + 1, int32(len(candidate)) + 1}
			if !w.AllowOneOff && w.reversed[i] != "" && w.reversed[j] != "" {
				reach[0] = coverBound(candidate, w.table.Sequences[j], w.MaxShift)
				reach[1] = coverBound(w.reversed[i], w.reversed[j], w.MaxShift)
			}
			parents = append(parents, parent{sequence: j, reach: reach})
			w.slot[j] = int32(len(parents))
		}
	}
	w.parents[i-w.first] = parents
}

func (w *bimeraWorker) takeInHand(i int) {
	for k, p := range w.parents[i-w.first] {
		w.slot[p.sequence] = int32(k + 1)
	}
}

// weigh tries for a verdict on candidate i in a column. Failing that it chooses
// parents to align: the most promising, or with all set, every one that matters.
func (w *bimeraWorker) weigh(i, column int, all bool) (bimera, settled bool) {
	parents, eligible := w.parents[i-w.first], w.parentsOf(i, column)
	length := int32(len(w.table.Sequences[i]))
	var known cover
	var hoped [2]int32 // the greatest reach of any parent
	unaligned := false
	for _, j := range eligible {
		p := &parents[w.slot[j]-1]
		hoped[0], hoped[1] = max(hoped[0], p.reach[0]), max(hoped[1], p.reach[1])
		if p.cover != nil {
			known.widen(*p.cover)
		} else {
			unaligned = true
		}
	}
	bimera = known.spans(int(length))
	if bimera || !unaligned || hoped[0]+hoped[1] < length {
		return bimera, true
	}
	var leader [2]bool // whether a parent with the greatest reach has been chosen
	for _, j := range eligible {
		p := &parents[w.slot[j]-1]
		for end, reach := range p.reach {
			if p.cover != nil || reach+hoped[1-end] < length {
				continue
			}
			if all || 2*reach >= length || reach == hoped[end] && !leader[end] {
				leader[end] = leader[end] || reach == hoped[end]
				w.choose(i, p)
			}
		}
	}
	return false, false
}

func (w *bimeraWorker) choose(i int, p *parent) {
	if p.chosen {
		return
	}
	p.chosen = true
	scoring := gpukit.DefaultScoring()
	scoring.Band = w.MaxShift
	w.pairs = append(w.pairs, gpukit.Pair{Centre: w.table.Sequences[i], Query: w.table.Sequences[p.sequence], Scoring: scoring})
	w.waiting = append(w.waiting, p)
}

// bimeraBatch is how many alignments are held at once.
const bimeraBatch = 1 << 14

func (w *bimeraWorker) alignChosen(ctx context.Context, s *gpukit.Session) error {
	covers, k := make([]cover, len(w.pairs)), 0
	for pairs := range slices.Chunk(w.pairs, bimeraBatch) {
		aligned, err := alignPairs(ctx, s, pairs)
		if err != nil {
			return err
		}
		for _, a := range aligned {
			covers[k] = w.coverOf(a, len(w.pairs[k].Centre))
			p := w.waiting[k]
			p.cover, p.reach = &covers[k], [2]int32{int32(covers[k].exact[0]), int32(covers[k].exact[1])}
			k++
		}
	}
	w.pairs, w.waiting = w.pairs[:0], w.waiting[:0]
	return ctx.Err()
}

// coverBound returns at least the exact left cover of a candidate by a parent,
// whatever their alignment.
//
// That cover is up to shift bases that face gaps, and then a run that equals the
// parent somewhere within the band. So unless it is short, it includes the eight
// bases after the first shift, and ends where their match in the parent ends.
func coverBound(candidate, parent string, shift int) int32 {
	const word = 8
	if shift > len(candidate)-word {
		return int32(len(candidate))
	}
	rest := candidate[shift:]
	bound := word - 1
	last := min(len(parent)-word, 2*shift+max(0, len(parent)-len(candidate)))
	for at := 0; at <= last; at++ {
		found := strings.Index(parent[at:last+word], rest[:word])
		if found < 0 {
			break
		}
		at += found
		bound = max(bound, commonPrefix(rest, parent[at:]))
	}
	return int32(shift + bound)
}

// wordAt returns eight bytes of s, the first in the lowest bits.
func wordAt(s string, at int) uint64 {
	s = s[at : at+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func commonPrefix(a, b string) (n int) {
	limit := min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if differ := wordAt(a, n) ^ wordAt(b, n); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
