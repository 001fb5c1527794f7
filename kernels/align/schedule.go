package align

import (
	"math/bits"
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

// A schedule aligns pairs in batches of like shape, on all threads.
type schedule struct {
	h     *kernels.Host
	shape Shape
	// pair describes an alignment by its index, which is below 1<<indexBits.
	pair func(index int) Pair
	// centres and queries are the tensors that a Pair's offsets refer to.
	centres, queries []byte
	// shared promises records, with one centre and one scoring.
	shared bool
	// keys sort the alignments; their low bits are the index.
	keys []uint64
	// done receives each aligned batch, and the key of each of its lanes.
	done func(w *worker, keys []uint64)
}

const indexBits = 27

func indexOf(key uint64) int { return int(key & (1<<indexBits - 1)) }

// sizeClass rises by one for each quarter of an octave, and stays below 64.
func sizeClass(n int) uint64 {
	shift := max(bits.Len(uint(n))-3, 0)
	return uint64(4*shift + n>>shift)
}

// sortKey brings together the pairs that waste least in one batch. Its top two
// bits part those that need another routine.
func sortKey(p *Pair, index int) uint64 {
	n, m := int(p.N), int(p.M)
	key := uint64(2*flag(!p.fitsLanes()) + flag(p.HomoGap != p.Gap))
	key = key<<6 | sizeClass(n)/2
	key = key<<6 | sizeClass(Width(n, m, int(p.Band)))/2
	key = key<<15 | uint64(m-n+MaxLength)
	key = key<<8 | uint64(p.Band&255)
	return key<<indexBits | uint64(index)
}

// cut returns how many of the sorted keys make the next batch. It stops early
// rather than let one pair multiply the cells of all.
func (s *schedule) cut(keys []uint64) int {
	limit := min(len(keys), laneCount)
	if keys[0]>>63 != 0 {
		return 1
	}
	const classes = indexBits + 8 + 15
	if keys[0]>>classes == keys[limit-1]>>classes {
		return limit
	}
	var n, width, cells int
	for k, key := range keys[:limit] {
		p := s.pair(indexOf(key))
		own := min(Width(int(p.N), int(p.M), int(p.Band)), int(p.M))
		n, width = max(n, int(p.N)), max(width, own)
		if k > 0 && (key>>62 != keys[0]>>62 || n*width > cells+int(p.N)*own) {
			return k
		}
		cells = n * width
	}
	return limit
}

// A worker is one thread's memory.
type worker struct {
	id int
	*batch
	scalar scalar
	finisher
}

func (s *schedule) run() error {
	slices.Sort(s.keys)
	starts := make([]int, 1, len(s.keys)/laneCount+4)
	for at := 0; at < len(s.keys); starts = append(starts, at) {
		at += s.cut(s.keys[at:])
	}
	workers := make([]*worker, s.h.Threads)
	return s.h.Parallel(len(starts)-1, func(id, i int) {
		if workers[id] == nil {
			workers[id] = &worker{id: id, batch: newBatch(s.h, s.shape)}
		}
		w, keys := workers[id], s.keys[starts[i]:starts[i+1]]
		w.lanes, w.shared = w.lanes[:len(keys)], s.shared
		for k, key := range keys {
			p, l := s.pair(indexOf(key)), &w.lanes[k]
			l.c, l.u = letters(s.centres, p.CentreAt, p.N), letters(s.queries, p.QueryAt, p.M)
			l.Scoring = p.Scoring
		}
		if l := &w.lanes[0]; l.fitsLanes() {
			w.align()
		} else {
			w.scalar.align(w.path(0), l.c, l.u, l.Scoring)
		}
		s.done(w, keys)
	})
}
