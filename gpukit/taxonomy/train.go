package taxonomy

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/gemm"
)

// A model is a trained classifier. Suppose that the reference has N sequences, of which n
// contain the word w, and that a class g has M sequences, of which m contain w. Then
//
//	P(w|g) = (m + prior) / (M + 1),  prior = (n + ½) / (N + 1).
//
// The device holds ln(P(w|g) / prior), which ranks the classes in the same order as ln P. For
// every word that a class lacks, this value is −ln(M + 1), the class's entry in fill. So only
// the words that a class has need an entry of their own.
type model struct {
	hostModel
	entries, fill *gpukit.Tensor // the sparse matrix of log ratios, as the operand B of gemm.Gather
	classesWith   []uint32       // for each word, its number of entries; set only by training
}

// hostModel is the part of a model that the host needs.
type hostModel struct {
	Ranks    []string
	Lineages [][]string // by class, each as long as Ranks
	LogPrior []float32  // ln prior, for each word
	Starts   []int      // for gemm.Sparse: the first entry of each block of classes
}

func (m *model) release() {
	if m != nil {
		m.entries.Release()
		m.fill.Release()
	}
}

// A wordCounter counts in how many of a class's sequences each word occurs.
type wordCounter struct {
	cells    [wordCount]struct{ lastSequence, count uint32 }
	sequence uint32
	words    []uint16
	found    [wordCount + 1]uint16

	totals  [wordCount]uint32 // for each word, how many sequences contain it, over all classes that this counter has seen
	classes [wordCount]uint32 // for each word, how many of those classes contain it

	entries, sorted []gemm.Entry
	next            [wordCount]uint32 // for sortByWord
}

// countWords returns the distinct words of a class. The caller must then call takeCount for
// each of them, which also resets the counter.
func (c *wordCounter) countWords(g *class) []uint16 {
	n := uint32(0)
	for _, sequence := range g.sequences {
		c.sequence++
		id := c.sequence
		c.words = sequence.appendWords(c.words[:0])
		for _, w := range c.words {
			cell := &c.cells[w]
			if cell.lastSequence != id {
				c.found[n] = w
				n += (cell.count - 1) >> 31 // 1 for a new word, without a branch
				cell.lastSequence, cell.count = id, cell.count+1
			}
		}
	}
	return c.found[:n]
}

func (c *wordCounter) takeCount(w uint16) uint32 {
	m := c.cells[w].count
	c.cells[w].count = 0
	return m
}

// sortByWord returns c.entries in the order of their words, by a counting sort. The order changes no
// score, but lets a device fill its table of words in one sequential pass.
func (c *wordCounter) sortByWord() []gemm.Entry {
	clear(c.next[:])
	for _, e := range c.entries {
		c.next[e.Row]++
	}
	first := uint32(0)
	for w, n := range &c.next {
		c.next[w], first = first, first+n
	}
	sorted := slices.Grow(c.sorted[:0], len(c.entries))[:len(c.entries)]
	for _, e := range c.entries {
		sorted[c.next[e.Row]] = e
		c.next[e.Row]++
	}
	c.sorted = sorted
	return sorted
}

// A trainer makes two passes over the reference, a block of classes at a time. The first pass
// finds the priors and the model's size, and the second writes the model to the device. The
// host therefore never holds the whole model.
type trainer struct {
	*model
	reference *Reference
	counters  []*wordCounter // by worker

	mu   sync.Mutex
	done int // the blocks finished, over both passes
}

func train(ctx context.Context, s *gpukit.Session, r *Reference) (_ *model, err error) {
	t := &trainer{model: &model{}, reference: r, counters: make([]*wordCounter, s.Threads())}
	defer func() {
		if err != nil {
			t.release()
			err = fmt.Errorf("train: %w", err)
		}
	}()
	t.Ranks, t.Lineages = r.paddedLineages()
	t.Starts = make([]int, kernels.CeilDiv(len(r.classes), gemm.BlockCols)+1)
	priors, err := t.computePriors(ctx)
	if err != nil {
		return nil, err
	}
	size := t.Starts[len(t.Starts)-1]
	if size == 0 {
		return nil, fmt.Errorf("the reference has no %d bases in a row of A, C, G and T", wordLength)
	}
	fill := make([]float32, len(r.classes))
	for g, c := range r.classes {
		fill[g] = float32(c.logWeight())
	}
	if t.fill, err = s.Upload(ctx, fill); err != nil {
		return nil, err
	}
	if t.entries, err = s.Empty(ctx, gpukit.Uint32, size, 2); err != nil {
		return nil, err
	}
	if err := t.writeEntries(ctx, priors); err != nil {
		return nil, err
	}
	return t.model, nil
}

// logWeight returns −ln(M + 1), where M is the number of sequences in the class (see model).
func (c *class) logWeight() float64 { return -math.Log(float64(len(c.sequences) + 1)) }

// eachBlock calls f in parallel for each block of classes. first is the index of the block's
// first class.
func (t *trainer) eachBlock(ctx context.Context, f func(c *wordCounter, first int, classes []class) error) error {
	blocks, all := len(t.Starts)-1, t.reference.classes
	host := kernels.Host{Ctx: ctx, Threads: len(t.counters)}
	return host.Parallel(blocks, func(worker, block int) {
		if t.counters[worker] == nil {
			t.counters[worker] = new(wordCounter)
		}
		first := block * gemm.BlockCols
		if err := f(t.counters[worker], first, all[first:min(len(all), first+gemm.BlockCols)]); err != nil {
			panic(kernels.Abort{Err: err})
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.done++
		progress.Step(ctx, "training", t.done, 2*blocks)
	})
}

// computePriors sets Starts, LogPrior and classesWith, and returns the priors.
func (t *trainer) computePriors(ctx context.Context) ([]float64, error) {
	err := t.eachBlock(ctx, func(c *wordCounter, first int, classes []class) error {
		for g := range classes {
			words := c.countWords(&classes[g])
			t.Starts[first/gemm.BlockCols+1] += len(words)
			for _, w := range words {
				c.totals[w] += c.takeCount(w)
				c.classes[w]++
			}
		}
		return nil
	})
	for b := 1; b < len(t.Starts); b++ {
		t.Starts[b] += t.Starts[b-1]
	}
	priors := make([]float64, wordCount)
	t.LogPrior, t.classesWith = make([]float32, wordCount), make([]uint32, wordCount)
	for w := range priors {
		n := 0.5
		for _, c := range t.counters {
			if c != nil {
				n += float64(c.totals[w])
				t.classesWith[w] += c.classes[w]
			}
		}
		priors[w] = n / float64(t.reference.sequences+1)
		t.LogPrior[w] = float32(math.Log(priors[w]))
	}
	return priors, err
}

func (t *trainer) writeEntries(ctx context.Context, priors []float64) error {
	// Most words occur in only one sequence of a class (m = 1), so the logarithm for that case is
	// computed in advance for each word.
	once := make([]float64, wordCount)
	for w, prior := range priors {
		once[w] = math.Log(1 + 1/prior)
	}
	return t.eachBlock(ctx, func(c *wordCounter, first int, classes []class) error {
		entries := c.entries[:0]
		for g := range classes {
			share := classes[g].logWeight()
			for _, w := range c.countWords(&classes[g]) {
				gain := once[w]
				if m := c.takeCount(w); m > 1 {
					gain = math.Log(1 + float64(m)/priors[w])
				}
				entries = append(entries, gemm.Entry{Row: w, Col: uint16(first + g), Value: float32(gain + share)})
			}
		}
		c.entries = entries
		entries = c.sortByWord()
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.entries.Write(ctx, 2*t.Starts[first/gemm.BlockCols], kernels.As[uint32](kernels.Bytes(entries)))
	})
}
