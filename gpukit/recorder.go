package gpukit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
)

// A recorder counts and times a session's operations while it is being profiled.
type recorder struct {
	// profiling is the number of running profiles, with or without a recording. While it is
	// positive, operations wait for the C compiler to finish, so that warm runs time the compiled
	// code.
	profiling atomic.Int32
	// active is the number of open recordings. While it is zero, operations skip the recorder.
	active atomic.Int32

	mu         sync.Mutex
	recordings []*recording
	counted    map[string]*repeatedCost
}

// A recording holds the operations of one profile.
type recording struct {
	// wait makes the session wait for the device after each operation, so that a GPU's operations are
	// timed one by one.
	wait       bool
	operations []Operation
	rows       map[operationKey]int // the index in operations of each key's row
	// countingTime and countingStats are the time and the device work spent on counting the
	// operations' bytes and arithmetic. The profile subtracts both.
	countingTime  time.Duration
	countingStats engine.Stats
}

// An operationKey identifies a row of a profile. Calls share a row if they have the same name and
// their byte counts lie between the same two powers of two. Sizes are kept apart because small and
// large calls have different bottlenecks.
type operationKey struct {
	name      string
	sizeClass int
}

// Counting the cost of some calls means reading their tensors. maxRecounts is how many times that
// is done for a repeated call. Later repeats reuse the last count.
const maxRecounts = 4

type repeatedCost struct {
	kernels.Cost
	times int
}

func (r *recorder) start(wait bool) *recording {
	rec := &recording{wait: wait, rows: map[operationKey]int{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recordings, r.counted = append(r.recordings, rec), map[string]*repeatedCost{}
	r.active.Add(1)
	return rec
}

func (r *recorder) stop(rec *recording) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recordings = slices.DeleteFunc(r.recordings, func(other *recording) bool { return other == rec })
	r.active.Add(-1)
}

func (r *recorder) each(f func(*recording)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, rec := range r.recordings {
		f(rec)
	}
}

// A recordedTensor is an argument of a recorded call: a tensor of the engine, or the caller's own memory
// in an inline call.
type recordedTensor struct {
	id     engine.ID
	size   int
	inline []byte
}

func recordedTensors(tensors []*Tensor) (list []recordedTensor) {
	for _, t := range tensors {
		list = append(list, recordedTensor{id: t.id, size: t.Len() * t.dtype.Size()})
	}
	return list
}

// record counts the bytes and the arithmetic of call, and then calls run to execute it. If the call
// ran, record adds its cost and time to the open recordings.
func (s *Session) record(ctx context.Context, call kernels.Call, in, out []recordedTensor, run func() (ran bool, err error)) (bool, error) {
	cost, err := s.count(ctx, call, in, out)
	if err != nil {
		return true, err
	}
	var wait bool
	s.recorder.each(func(rec *recording) { wait = wait || rec.wait })
	if wait { // let earlier uploads finish, so that they are not timed as part of the call
		if err := s.engine.Wait(ctx, engine.IgnoreFaults); err != nil {
			return true, err
		}
	}
	start, compiling := time.Now(), kernels.CompilerWait(ctx)
	ran, err := run()
	if wait && err == nil {
		err = s.engine.Wait(ctx, engine.IgnoreFaults)
	}
	took := max(time.Since(start)-(kernels.CompilerWait(ctx)-compiling), 0)
	if ran && err == nil {
		s.recorder.each(func(rec *recording) { rec.add(cost, took) })
	}
	return ran, err
}

// count returns the cost of call: its bytes and its arithmetic. It returns an error only if the
// device fails.
func (s *Session) count(ctx context.Context, call kernels.Call, in, out []recordedTensor) (kernels.Cost, error) {
	var (
		start     = time.Now()
		reads     engine.Stats
		hasRead   bool
		deviceErr error
		operands  kernels.Operands
		tensors   = slices.Concat(in, out)
	)
	defer func() {
		s.recorder.each(func(rec *recording) {
			rec.countingTime += time.Since(start)
			rec.countingStats = engine.Sum(rec.countingStats, reads)
		})
	}()
	sizes := make([]int, len(tensors))
	for i, t := range tensors {
		sizes[i] = t.size
	}
	operands.In, operands.Out = sizes[:len(in)], sizes[len(in):]
	operands.Read = func(i int) ([]byte, error) {
		if !hasRead {
			// Waiting for earlier work is part of the profiled time, so stop the counting clock
			// during the wait.
			counting := time.Since(start)
			deviceErr, hasRead = s.engine.Wait(ctx, engine.IgnoreFaults), true
			start = time.Now().Add(-counting)
		}
		data := make([]byte, tensors[i].size)
		if copy(data, tensors[i].inline) == len(data) || deviceErr != nil {
			return data, deviceErr
		}
		before := s.engine.Stats()
		deviceErr = s.engine.Read(ctx, []engine.Span{{ID: tensors[i].id, Data: data}})
		reads = engine.Sum(reads, s.engine.Stats().Since(before))
		return data, deviceErr
	}

	work, _ := call.Work()
	key := fmt.Sprint(call.Name(), work, sizes)
	if cost, ok := s.recorder.reuse(key); ok {
		return cost, nil
	}
	cost, err := costOf(call, operands)
	if err != nil { // unless the device failed, the call is invalid, and running it will say why
		cost = kernels.Cost{Bytes: operands.Bytes(), Estimated: true, Uncounted: true}
	}
	if cost.Name == "" {
		cost.Name = call.Name()
	}
	if hasRead {
		s.recorder.remember(key, cost)
	}
	return cost, deviceErr
}

func costOf(call kernels.Call, operands kernels.Operands) (_ kernels.Cost, err error) {
	defer kernels.Recover(&err)
	return call.Cost(operands)
}

func (r *recorder) reuse(key string) (kernels.Cost, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.counted[key]; known != nil && known.times >= maxRecounts {
		return known.Cost, true
	}
	return kernels.Cost{}, false
}

// remember stores the cost of a call under key, for reuse. If it differs from the cost stored
// before, it is marked as an estimate. If its name differs too, the call is another kernel, and
// replaces the entry.
func (r *recorder) remember(key string, cost kernels.Cost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.counted[key]
	if known == nil || known.Name != cost.Name {
		r.counted[key] = &repeatedCost{cost, 1}
		return
	}
	cost.Estimated = cost.Estimated || known.Cost != cost
	*known = repeatedCost{cost, known.times + 1}
}

func (rec *recording) add(c kernels.Cost, took time.Duration) {
	_, sizeClass := math.Frexp(c.Bytes)
	key := operationKey{c.Name, sizeClass}
	if _, ok := rec.rows[key]; !ok {
		rec.rows[key], rec.operations = len(rec.operations), append(rec.operations, Operation{Name: c.Name})
	}
	op := &rec.operations[rec.rows[key]]
	op.Calls++
	op.Time += took
	op.Bytes += c.Bytes
	op.InPlace += c.InPlace
	op.Float32 += c.Float32
	op.Float64 += c.Float64
	op.Integer += c.Integer
	op.RandomAccesses += c.RandomAccesses
	op.RandomRange = max(op.RandomRange, c.RandomRange)
	op.Estimated, op.Uncounted = op.Estimated || c.Estimated, op.Uncounted || c.Uncounted
}
