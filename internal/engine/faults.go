package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

// A fault is a user's mistake that a kernel finds while it runs, such as an index out of range. The
// host learns of it only at a later read-back. Meanwhile each tensor points to an outcome, which stands
// for the launches that its values depend on. Reading a tensor fails if and only if one of them failed.

// The guard is the device buffer in which kernels report failures (see kernels.GPU). It is divided into
// records. The first record holds the flag of an unfinished loop, and every launch that can fail gets one
// of the others. A record is zero unless its launch has failed.
const (
	recordWords = 8
	recordBytes = 4 * recordWords
	guardBytes  = 64 << 10
)

// These are the words of a launch's record.
const (
	recordFailed = iota
	recordSite
	recordX
	recordY
	recordXHigh
	recordYHigh
)

// maxUnreported is the most faults that are kept for Wait, which returns only one of them.
const maxUnreported = 64

// A FaultPolicy says whether Wait returns the faults of the work that it waited for.
type FaultPolicy bool

const (
	// ReportFaults makes Wait return the earliest fault that neither a read nor a Wait has returned. If
	// the context has a Caller, Wait instead returns a fault of that caller's work since its last Wait.
	ReportFaults FaultPolicy = true
	// IgnoreFaults is for a wait that only measures time, or checks the device.
	IgnoreFaults FaultPolicy = false
)

type fault struct {
	err      error
	reported bool
}

// report returns the fault's error. A repeat says why the error has come again.
func (f *fault) report() error {
	if f.reported {
		return fmt.Errorf("%w (this tensor depends on that failed launch; make it again, or write all of it)", f.err)
	}
	f.reported = true
	return f.err
}

// An outcome says whether a launch, or any earlier launch whose results it uses, has failed. A nil
// outcome stands for work that cannot have failed.
type outcome struct {
	settled bool   // whether a read-back has shown how the launches ended
	fault   *fault // the first failure, once the outcome is settled

	earlier []*outcome
	record  int // the number of the launch's record, or 0 if the outcome only joins earlier ones
	explain func(site uint32, x, y uint64) error
}

// A faultLog holds the outcomes that no read-back has settled yet.
type faultLog struct {
	unsettled  []*outcome // in the order in which they were queued
	settled    int        // how many outcomes have been settled since the device was opened
	records    int        // the number of the last record in use
	unreported []*fault
	byCaller   map[Caller]*outcome // of each caller's operations since its last Wait, unless none can have failed
}

// queued returns how many outcomes there have been since the device was opened.
func (l *faultLog) queued() int { return l.settled + len(l.unsettled) }

// outcomeOf returns the outcome of work that uses the given tensors.
func (l *faultLog) outcomeOf(tensors ...[]Store) *outcome {
	outcomes := make([]*outcome, 0, usualArguments)
	for _, list := range tensors {
		for _, s := range list {
			outcomes = append(outcomes, s.(*gpuStore).outcome)
		}
	}
	return l.join(outcomes...)
}

// join returns an outcome that fails if any of the given ones does.
func (l *faultLog) join(outcomes ...*outcome) *outcome {
	var all []*outcome
	for _, o := range outcomes {
		if o != nil && o.fault != nil {
			return o
		} else if o != nil && !o.settled && !slices.Contains(all, o) {
			all = append(all, o)
		}
	}
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	joined := &outcome{earlier: all}
	l.unsettled = append(l.unsettled, joined)
	return joined
}

func (p *launchPlan) Ticket(explain func(site uint32, x, y uint64) error) uint32 {
	l := &p.faults
	for (l.records+1)*recordBytes == guardBytes {
		p.wait() // frees every record
	}
	l.records++
	p.outcome = &outcome{earlier: []*outcome{p.outcome}, record: l.records, explain: explain}
	l.unsettled = append(l.unsettled, p.outcome)
	return uint32(l.records * recordWords)
}

func (p *launchPlan) OnlyWrites(i int) {
	if s := p.out[i].(*gpuStore); s.outcome != nil && s.outcome.fault != nil && s.outcome.fault.reported && !slices.Contains(p.in, p.out[i]) {
		s.outcome = nil
		p.outcome = p.faults.outcomeOf(p.in, p.out)
	}
}

// guardInUse returns the part of the guard that a read-back must include.
func (g *gpuBackend) guardInUse() kernels.Region {
	if g.caps.CUDA && g.faults.records == 0 { // no CUDA driver cuts a loop short
		return g.guard.region().Slice(0, 0)
	}
	return g.guard.region().Slice(0, (g.faults.records+1)*recordBytes)
}

// settle reads the outcomes from a copy of the guard, which was made when the log's count of queued
// outcomes was queued.
func (j *gpuJob) settle(guard []uint32, queued int) {
	l := &j.faults
	for l.settled < queued {
		o := l.unsettled[0]
		l.unsettled[0], l.unsettled, l.settled = nil, l.unsettled[1:], l.settled+1
		for _, earlier := range o.earlier {
			if earlier != nil && o.fault == nil {
				o.fault = earlier.fault
			}
		}
		if o.record != 0 && guard[o.record*recordWords+recordFailed] != 0 {
			if o.fault == nil { // otherwise the launch ran on wrong values, and the earlier fault is the cause
				o.fault = l.newFault(o, guard[o.record*recordWords:])
			}
			j.Zero(j.guard.region().Slice(o.record*recordBytes, recordBytes))
		}
		*o = outcome{settled: true, fault: o.fault}
	}
	if len(l.unsettled) == 0 {
		l.records = 0
	}
	maps.DeleteFunc(l.byCaller, func(_ Caller, o *outcome) bool { return o.settled && o.fault == nil })
}

func (l *faultLog) newFault(o *outcome, record []uint32) *fault {
	x, y := uint64(record[recordXHigh])<<32|uint64(record[recordX]), uint64(record[recordYHigh])<<32|uint64(record[recordY])
	f := &fault{err: o.explain(record[recordSite], x, y)}
	l.unreported = slices.DeleteFunc(l.unreported, func(f *fault) bool { return f.reported })
	if len(l.unreported) < maxUnreported {
		l.unreported = append(l.unreported, f)
	}
	return f
}

// takeUnreported returns the error of the earliest fault that has not been reported, and forgets the rest.
func (l *faultLog) takeUnreported() error {
	faults := l.unreported
	l.unreported = nil
	if i := slices.IndexFunc(faults, func(f *fault) bool { return !f.reported }); i >= 0 {
		return faults[i].report()
	}
	return nil
}

// charge makes o part of a caller's work.
func (l *faultLog) charge(c Caller, o *outcome) {
	if c == 0 || o == nil {
		return
	}
	if all := l.join(l.byCaller[c], o); all != nil {
		l.byCaller[c] = all
	}
}

// takeFault returns the error of the caller's work, which must have been waited for.
func (l *faultLog) takeFault(c Caller) error {
	if c == 0 {
		return l.takeUnreported()
	}
	o := l.byCaller[c]
	if o == nil || o.fault == nil {
		return nil
	}
	delete(l.byCaller, c)
	o.fault.reported = true
	return o.fault.err
}

// checkOutcome aborts the job if the values of s depend on a launch that failed.
func (j *gpuJob) checkOutcome(s *gpuStore) {
	o := s.outcome
	if o != nil && !o.settled { // only an empty read has not waited yet
		j.wait()
	}
	if o != nil && o.fault != nil {
		check(o.fault.report())
	}
}

// noteWrite records that the host has written to r. A tensor that has been written from its start to its
// end, in one piece or several, no longer depends on any launch.
func (s *gpuStore) noteWrite(r kernels.Region) {
	if r.Offset <= s.rewritten {
		s.rewritten = max(s.rewritten, r.Offset+r.Size)
	}
	if s.rewritten == s.size {
		s.outcome = nil
	}
}
