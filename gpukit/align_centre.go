package gpukit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/kernels/align"
)

// A Centre names the sequence that queries are compared with. It is Sequence if that is not empty,
// and otherwise the query whose index is Index.
type Centre struct {
	Index    int
	Sequence string
}

// CentreOptions are the settings of [Session.CompareCentre]. Start from [DefaultCentreOptions].
type CentreOptions struct {
	// Scoring applies to the pairs that are aligned. With band 0, every pair is compared without
	// gaps.
	Scoring Scoring

	// KmerScreen rejects a query whose 5-mer distance from the centre exceeds KmerCutoff.
	// GaplessScreen, which needs KmerScreen, skips the alignment and compares position by position if
	// all shared 5-mers lie at the same positions in both sequences.
	KmerScreen, GaplessScreen bool
	KmerCutoff                float64

	// Skip, unless nil, marks queries to leave out. If MaxReads is positive, queries with more
	// reads than that are left out too. Together these express DADA2's greedy rule.
	Skip     []bool
	MaxReads int

	// Keep, unless nil, is a cache of comparisons. Cached comparisons are reused, and new ones are
	// added. Keep and List cannot both be set.
	Keep *Substitutions
	// List reads each query's substitutions back to the host, for [Comparison.Substitutions].
	List bool
}

// DefaultCentreOptions returns DADA2's scoring and screens, and skips nothing.
func DefaultCentreOptions() CentreOptions {
	return CentreOptions{Scoring: DefaultScoring(), KmerScreen: true, GaplessScreen: true, KmerCutoff: 0.42}
}

// An Outcome says which rule decided a comparison.
type Outcome uint8

// The outcomes, in the order in which their rules are tried.
const (
	Skipped Outcome = iota
	Rejected
	Gapless
	Aligned
)

// String returns the outcome's name in lower case.
func (o Outcome) String() string {
	if o > Aligned {
		return fmt.Sprintf("Outcome(%d)", uint8(o))
	}
	return [...]string{"skipped", "rejected", "gapless", "aligned"}[o]
}

// A Comparison holds one centre's results, with an entry for every query.
type Comparison struct {
	// Lambda is the probability that sequencing errors turn the centre into the query. Every device
	// gives the same float64. It is 0 for a skipped or rejected query.
	Lambda []float64
	// Hamming counts substitutions. It is −1 for a skipped or rejected query.
	Hamming []int32
	Outcome []Outcome

	// Counts holds the number of queries with each Outcome. Reused is the number of queries whose
	// comparison came from the cache [CentreOptions.Keep].
	Counts [4]int
	Reused int

	listed []uint16
	starts []int // for each query, the index in listed of its first substitution
}

// Substitutions returns the Hamming[i] substitutions of query i, by rising
// position, if [CentreOptions.List] was set. Each is 4·p + b, where p is the
// position in the query from 0 and b is the centre's base, 0 to 3 for ACGT. The
// next call that fills c overwrites the slice.
func (c *Comparison) Substitutions(i int) []uint16 {
	if len(c.starts) == 0 || c.Hamming[i] <= 0 {
		return nil
	}
	return slices.Clip(c.listed[c.starts[i]:][:c.Hamming[i]])
}

// Substitutions caches one centre's comparisons, so that a later call with other error rates
// computes λ without screening or aligning again. The later call may skip different queries; a
// query that is not cached yet is compared and added. The cache empties itself when the centre, the
// queries, the scoring or the screens change.
//
// The zero value is empty and ready. One goroutine may use it at a time.
type Substitutions struct {
	key   keptKey
	state []uint32 // for each query: unseen, keptRejected, or firstRow plus the query's index in rows
	rows  []keptRow
	subs  *Tensor
}

const (
	unseen = iota
	keptRejected
	firstRow
)

type keptRow struct {
	hamming uint16
	outcome Outcome
}

// A keptKey holds every input of a comparison except the error rates. A Substitutions cache is valid
// for one keptKey.
type keptKey struct {
	queries        *Queries
	centre         string
	scoring        align.Scoring
	kmers, gapless bool
	cutoff         float64
}

// Bytes returns the memory that k holds on the host and the device together. On the host, every query
// takes 4 bytes, and each query that passed the screen takes 4 more. On the device, each query that
// passed takes 2 bits for each base of the longest query, and the total is rounded up to a power of
// two.
func (k *Substitutions) Bytes() int {
	size := 4*cap(k.state) + 4*cap(k.rows)
	if k.subs != nil {
		size += 1 << bits.Len(uint(4*k.subs.Len()-1))
	}
	return size
}

// Release empties k and frees its memory. Releasing nil is harmless.
func (k *Substitutions) Release() {
	if k != nil {
		k.subs.Release()
		*k = Substitutions{}
	}
}

// CompareCentre compares a centre with every resident query as DADA2 does, and fills result, whose
// slices it reuses. The host decides which queries to skip. The screens, the alignment and λ run on
// the device, and only each query's λ, Hamming distance and outcome are read back. If rates is nil,
// every λ is 0.
func (s *Session) CompareCentre(ctx context.Context, q *Queries, rates *ErrorRates, centre Centre, options CentreOptions, result *Comparison) error {
	c := centreCalls.Get().(*centreCall)
	defer func() {
		c.centreArgs = centreArgs{}
		centreCalls.Put(c)
	}()
	c.centreArgs = centreArgs{session: s, rates: rates, options: options, result: result}
	if err := c.prepare(q, centre); err != nil {
		return s.fail(align.Compare.Name, err)
	}
	result.Lambda, result.Hamming, result.Outcome = resized(result.Lambda, q.Len()), resized(result.Hamming, q.Len()), resized(result.Outcome, q.Len())
	result.Counts, result.Reused = [4]int{}, 0
	result.listed, result.starts = result.listed[:0], result.starts[:0]
	if options.List {
		result.starts = resized(result.starts, q.Len())
	}
	perCall := alignCallBytes / (4*c.stride + 16)
	for start := 0; start < q.Len(); start += perCall {
		c.partition(start, min(start+perCall, q.Len()))
		if err := c.run(ctx); err != nil {
			options.Keep.Release()
			return err
		}
	}
	result.Counts[Skipped] = q.Len() - result.Counts[Rejected] - result.Counts[Gapless] - result.Counts[Aligned]
	return nil
}

type centreArgs struct {
	session *Session
	rates   *ErrorRates
	options CentreOptions
	result  *Comparison
	key     keptKey
	stride  int // the number of words that hold one query's substitutions
}

// A centreCall holds the host's state and reusable buffers for one call of CompareCentre.
type centreCall struct {
	centreArgs
	recorder     align.RecordBuilder
	centre       []uint32
	fresh, held  jobList // queries to compare in full, and cached ones that only need a new λ
	results      []align.Result
	lambdas      []float64
	chosen, subs []uint32
}

var centreCalls = sync.Pool{New: func() any { return new(centreCall) }}

type jobList struct {
	shape   align.Shape
	jobs    []align.Job
	queries []int32
}

func (l *jobList) reset() { *l = jobList{jobs: l.jobs[:0], queries: l.queries[:0]} }

func (l *jobList) add(query int, e queryEntry, aux uint32) {
	l.jobs, l.queries = append(l.jobs, align.Job{At: e.at, Len: e.length, Aux: aux}), append(l.queries, int32(query))
}

func (c *centreCall) prepare(q *Queries, centre Centre) error {
	o := c.options
	switch {
	case q == nil || c.result == nil:
		return errors.New("the queries or the result is nil")
	case o.List && o.Keep != nil:
		return errors.New("substitutions are either kept on the device or listed; set one of Keep and List")
	case o.Skip != nil && len(o.Skip) != q.Len():
		return fmt.Errorf("%d queries have %d skip marks", q.Len(), len(o.Skip))
	case math.IsNaN(o.KmerCutoff):
		return errors.New("the k-mer cutoff is NaN")
	case centre.Sequence == "" && (centre.Index < 0 || centre.Index >= q.Len()):
		return fmt.Errorf("the centre's index is %d, but there are %d queries", centre.Index, q.Len())
	case centre.Sequence == "":
		centre.Sequence = q.sequences[centre.Index]
	}
	scoring, err := o.Scoring.lower()
	if err != nil {
		return err
	}
	if _, err := scanBases(&c.recorder, "the centre", centre.Sequence); err != nil {
		return err
	}
	c.centre, c.stride = c.recorder.Centre(c.centre, centre.Sequence), align.PackedWords(q.longest)
	c.key = keptKey{q, centre.Sequence, scoring, o.KmerScreen, o.GaplessScreen, min(max(o.KmerCutoff, -1), 1)}
	if o.Keep != nil && o.Keep.key != c.key {
		o.Keep.Release()
		o.Keep.key, o.Keep.state = c.key, make([]uint32, q.Len())
	}
	return nil
}

// partition decides what work each query from start up to end needs. It fills in the results of
// skipped and cached queries, adds the queries that need a full comparison to c.fresh, and adds the
// cached queries that need a new λ to c.held.
func (c *centreCall) partition(start, end int) {
	c.fresh.reset()
	c.held.reset()
	r, keep, skip := c.result, c.options.Keep, c.options.Skip
	maxReads := int64(c.options.MaxReads)
	if maxReads <= 0 {
		maxReads = math.MaxInt64
	}
	clear(r.Lambda[start:end])
	clear(r.Outcome[start:end])
	var length, need uint32
	for i := start; i < end; i++ {
		r.Hamming[i] = -1
		e := c.key.queries.entries[i]
		switch {
		case skip != nil && skip[i] || int64(e.reads) > maxReads:
		case keep == nil || keep.state[i] == unseen:
			if e.length != length {
				length, need = e.length, align.MinShared5mers(min(len(c.key.centre), int(e.length)), c.key.cutoff)
				c.fresh.shape.Add(len(c.key.centre), int(length), int(c.key.scoring.Band))
			}
			c.fresh.add(i, e, need)
		case keep.state[i] == keptRejected:
			r.Outcome[i] = Rejected
			r.Counts[Rejected]++
			r.Reused++
		default:
			row := keep.state[i] - firstRow
			r.Hamming[i], r.Outcome[i] = int32(keep.rows[row].hamming), keep.rows[row].outcome
			r.Counts[r.Outcome[i]]++
			r.Reused++
			if c.rates != nil {
				c.held.add(i, e, row*uint32(c.stride))
			}
		}
	}
	c.fresh.shape.Count = len(c.fresh.jobs)
	c.held.shape = align.Shape{Count: len(c.held.jobs), M: c.key.queries.longest}
}

// run computes the jobs in c.fresh and c.held on the device, with one read-back.
func (c *centreCall) run(ctx context.Context) error {
	call := c.session.newAlignCall(ctx)
	defer call.release()
	records, keep, r := c.key.queries.records, c.options.Keep, c.result
	c.results, c.lambdas = resized(c.results, len(c.fresh.jobs)), resized(c.lambdas, len(c.held.jobs))
	var targets []Target
	var out []*Tensor
	if len(c.results) > 0 {
		p := align.CompareParams{Shape: c.fresh.shape, Scoring: c.key.scoring, Kmers: c.key.kmers, GaplessScreen: c.key.gapless}
		out = append(out, call.output(len(wordsOf(c.results))))
		if keep != nil || c.options.List {
			p.Stride = c.stride
			out = append(out, call.output(len(c.results)*c.stride))
		}
		in := []*Tensor{records, call.upload(wordsOf(c.fresh.jobs)), call.upload(c.centre)}
		if p.Lambda = c.rates != nil; p.Lambda {
			in = append(in, c.rates.table)
		}
		call.run(align.Compare.With(p), in, out...)
		targets = append(targets, out[0].Into(0, wordsOf(c.results)))
		if c.options.List {
			c.subs = resized(c.subs, len(c.results)*c.stride)
			targets = append(targets, out[1].Into(0, c.subs))
		}
	}
	if len(c.lambdas) > 0 {
		lambdas := call.output(2 * len(c.lambdas))
		call.run(align.Lambda.With(c.held.shape), []*Tensor{records, call.upload(wordsOf(c.held.jobs)), keep.subs, c.rates.table}, lambdas)
		targets = append(targets, lambdas.Into(0, wordsOf(c.lambdas)))
	}
	if len(targets) == 0 {
		return ctx.Err()
	}
	if err := call.read(targets...); err != nil {
		return err
	}
	for k, i := range c.held.queries {
		r.Lambda[i] = c.lambdas[k]
	}
	for k, i := range c.fresh.queries {
		result := c.results[k]
		if int(result.Status) >= len(r.Counts) {
			return fmt.Errorf("the device gave query %d the unknown outcome %d", i, result.Status)
		}
		r.Outcome[i] = Outcome(result.Status)
		r.Counts[result.Status]++
		if result.Status != align.Rejected {
			r.Lambda[i], r.Hamming[i] = result.Lambda, int32(result.Hamming)
			if c.options.List {
				r.starts[i] = len(r.listed)
				r.listed = align.AppendList(r.listed, c.subs[k*c.stride:], c.key.queries.sequences[i], int(result.Hamming))
			}
		}
	}
	if keep != nil && len(out) > 0 {
		return c.keep(&call, out[1])
	}
	return nil
}

// keep adds the new comparisons to the cache options.Keep. For each query that passed the k-mer
// screen, it copies the query's substitutions from subs.
func (c *centreCall) keep(call *alignCall, subs *Tensor) error {
	keep := c.options.Keep
	p := align.KeepParams{Old: len(keep.rows), Stride: c.stride}
	if int64(p.Old+len(c.results))*int64(p.Stride) > math.MaxInt32 {
		return nil // the offsets would overflow, so these queries stay uncached
	}
	c.chosen = c.chosen[:0]
	for k, i := range c.fresh.queries {
		keep.state[i] = keptRejected
		if r := c.results[k]; r.Status != align.Rejected {
			keep.state[i] = uint32(firstRow + len(keep.rows))
			keep.rows = append(keep.rows, keptRow{uint16(r.Hamming), Outcome(r.Status)})
			c.chosen = append(c.chosen, uint32(k*c.stride))
		}
	}
	if p.New = len(c.chosen); p.New == 0 {
		return nil
	}
	grown, err := c.session.Empty(call.ctx, Uint32, len(keep.rows)*c.stride)
	if err != nil {
		return err
	}
	in := []*Tensor{subs, call.upload(c.chosen)}
	if p.Old > 0 {
		in = append(in, keep.subs)
	}
	call.run(align.Keep.With(p), in, grown)
	keep.subs.Release()
	keep.subs = grown
	return call.flush()
}
