package gokernel

import (
	"context"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/arithmetic"
)

// A kernel's loops, branches and indices may depend on its data. So its cost is counted by running it
// in the interpreter, on copies of its tensors. A large launch is counted on a sample of its indices.
const (
	// sampleSteps is the budget of the sample, in interpreted instructions. Sampling stops once it is
	// spent.
	sampleSteps = 1 << 21
	// maxIndexSteps limits the instructions that the interpreter runs for one
	// index.
	maxIndexSteps = 1 << 24
	// edgeIndices is how many indices at each end of a launch are counted apart from the sample,
	// because kernels often treat their borders specially.
	edgeIndices = 16
	// sampleRun is how many consecutive indices are sampled together, which shows their access pattern.
	sampleRun = 32
	// threadStride picks the threads that stand for a group which is too long to run whole. It is odd, so
	// that they lie in different columns of a tile.
	threadStride = 127
)

func init() { Run.Cost = countLaunch }

func countLaunch(p Params, o kernels.Operands) (kernels.Cost, error) {
	k, err := p.decode()
	if err != nil {
		return kernels.Cost{}, err
	}
	var buffers [][]byte
	for _, tensor := range inBufferOrder(k, func(i int) int { return i }, func(i int) int { return len(o.In) + i }) {
		data, err := o.Read(tensor)
		if err != nil {
			return kernels.Cost{}, err
		}
		buffers = append(buffers, data)
	}
	c, ok := newLaunchCounter(withCounters(k.Program, 1), buffers, p.Scalars).count(p.Count)
	if !ok && k.Threads() > 1 {
		c, ok = newLaunchCounter(withCounters(k.Program, threadStride), buffers, p.Scalars).count(p.Count)
		c.Bytes, c.InPlace, c.Estimated = o.Bytes(), 0, true
	}
	if !ok { // an index ran too long, or it failed, which the launch itself will report
		c = kernels.Cost{Bytes: o.Bytes(), Estimated: true, Uncounted: true}
	}
	c.Name = p.Name
	return c, nil
}

// These are the indices of the counters that a program from withCounters
// returns.
const (
	float32Counter = iota
	float64Counter
	integerCounter
	stepCounter
	counters
)

// withCounters returns a copy of p that also counts its own arithmetic and instructions, and has the
// counters as its results. The copy fails once an index has run maxIndexSteps instructions. Of each
// Threads loop it runs every stride-th turn, whose arithmetic counts for the skipped turns too.
func withCounters(p *ir.Program, stride uint64) *ir.Program {
	counted := *p
	counted.Registers, counted.Results = slices.Clone(p.Registers), nil
	counted.Messages = append(slices.Clone(p.Messages), "too many steps")
	register := func(t ir.Type) ir.Reg {
		counted.Registers = append(counted.Registers, t)
		return ir.Reg(len(counted.Registers) - 1)
	}
	for range counters {
		counted.Results = append(counted.Results, register(ir.Float64))
	}
	number, ok, zero := register(ir.Float64), register(ir.Bool), register(ir.Int32)
	setNumber := func(v float64) ir.Instr { return ir.Instr{Op: ir.Const, Dst: number, Imm: math.Float64bits(v)} }

	positions := positionRegisters(p)
	var rewrite func(body []ir.Instr, weight float64) []ir.Instr
	rewrite = func(body []ir.Instr, weight float64) (out []ir.Instr) {
		var pending kernels.Cost // the cost of the instructions since the counters were last updated
		var steps float64
		update := func() {
			for i, n := range [counters]float64{pending.Float32, pending.Float64, pending.Integer, steps} {
				if total := counted.Results[i]; n > 0 {
					out = append(out, setNumber(n), ir.Instr{Op: ir.Add, Dst: total, A: total, B: number})
				}
			}
			pending, steps = kernels.Cost{}, 0
		}
		for _, in := range body {
			if !in.Op.IsALU() || !positions[in.Dst] {
				arithmetic.AddInstruction(&pending, p, &in, weight)
			}
			steps++
			switch in.Op {
			case ir.If, ir.Loop, ir.Break, ir.Continue, ir.Return:
				update()
				in.Body, in.Else = rewrite(in.Body, weight), rewrite(in.Else, weight)
			case ir.Threads:
				turns, step := (in.Imm+stride-1)/stride, register(ir.Int32)
				spread := []ir.Instr{{Op: ir.Const, Dst: step, Imm: stride}, {Op: ir.Mul, Dst: in.Dst, A: in.Dst, B: step}}
				in.Imm, in.Body = turns, append(spread, rewrite(in.Body, float64(in.Imm)/float64(turns))...)
			}
			if in.Op == ir.Loop {
				total := counted.Results[stepCounter]
				in.Else = append(in.Else, setNumber(1), ir.Instr{Op: ir.Add, Dst: total, A: total, B: number},
					setNumber(maxIndexSteps), ir.Instr{Op: ir.Less, Dst: ok, A: total, B: number},
					ir.Instr{Op: ir.Require, Imm: uint64(len(p.Messages)), A: ok, B: zero, C: zero})
			}
			out = append(out, in)
		}
		update()
		return out
	}
	counted.Body = rewrite(p.Body, 1)
	return &counted
}

// A launchCounter runs indices of a launch, and adds up their arithmetic and their accesses.
type launchCounter struct {
	machine  *interpreter.Interpreter
	totals   [counters]float64
	elements []usedElements // for each buffer
	patterns map[*ir.Instr]*kernels.AccessPattern
}

// usedElements holds the elements of one buffer that were read, those that were written, and those that
// were both.
type usedElements struct{ read, written, both elementSet }

// An elementSet is a set of elements of one buffer.
type elementSet struct {
	bits                     []uint64
	elementSize, bufferBytes int
	bytes                    float64 // the total size of the elements in the set
}

func (s *elementSet) has(element int) bool { return s.bits[element/64]>>(element%64)&1 != 0 }

func (s *elementSet) add(element int) {
	if !s.has(element) {
		s.bits[element/64] |= 1 << (element % 64)
		s.bytes += float64(s.elementSize)
	}
}

// newLaunchCounter returns a counter for p, which is a result of withCounters.
func newLaunchCounter(p *ir.Program, buffers [][]byte, scalars []uint64) *launchCounter {
	// The interpreter needs no cancelling, because the program limits its own steps.
	c := &launchCounter{machine: interpreter.New(context.Background(), p), patterns: map[*ir.Instr]*kernels.AccessPattern{}}
	c.machine.Buffers, c.machine.Scalars, c.machine.OnAccess = buffers, scalars, c.access
	for i, b := range p.Buffers {
		empty := func() elementSet {
			size := b.Type.Size()
			return elementSet{bits: make([]uint64, len(buffers[i])/size/64+1), elementSize: size, bufferBytes: len(buffers[i])}
		}
		c.elements = append(c.elements, usedElements{empty(), empty(), empty()})
	}
	return c
}

func (c *launchCounter) access(in *ir.Instr, element int) error {
	used := &c.elements[in.Imm]
	if in.Op != ir.Store {
		used.read.add(element)
	}
	if in.Op != ir.Load {
		used.written.add(element)
	}
	if used.read.has(element) && used.written.has(element) {
		used.both.add(element)
	}
	if c.patterns[in] == nil {
		c.patterns[in] = new(kernels.AccessPattern)
	}
	c.patterns[in].Add(element * used.read.elementSize)
	return nil
}

// run interprets the kernel for one index, adds that index's counters to
// c.totals, and returns them. ok is false if the kernel failed or ran too long.
func (c *launchCounter) run(index int) (own [counters]float64, ok bool) {
	if c.machine.Run(index) != nil {
		return own, false
	}
	for i := range own {
		own[i] = math.Float64frombits(c.machine.Result(i))
		c.totals[i] += own[i]
	}
	return own, true
}

// count returns the cost of the indices below n. It runs the indices at both ends, and then as many of
// those in the middle as sampleSteps allows. The counts of that sample are scaled up to the whole middle.
// The cost is marked as estimated if the sampled indices differ in their work, or access memory at random.
func (c *launchCounter) count(n int) (cost kernels.Cost, ok bool) {
	from, to := 0, n // the middle
	for ; to-from > 2 && from < edgeIndices && c.totals[stepCounter] < sampleSteps/4; from, to = from+1, to-1 {
		for _, index := range []int{from, to - 1} {
			if _, ok := c.run(index); !ok {
				return cost, false
			}
		}
	}
	edgeTotals, edgeElements := c.totals, slices.Clone(c.elements)
	clear(c.patterns) // forget these accesses, because alternating between the two ends would count as random access

	sampled, uniform := 0, true
	var previous [counters]float64
	for index := range spreadIndices(from, to) {
		own, ok := c.run(index)
		if !ok {
			return cost, false
		}
		uniform = uniform && (sampled == 0 || own == previous)
		sampled, previous = sampled+1, own
		if c.totals[stepCounter] >= sampleSteps {
			break
		}
	}
	scaled := func(edges, all float64) float64 {
		return edges + math.Round((all-edges)/float64(max(sampled, 1))*float64(to-from))
	}
	cost.Float32 = scaled(edgeTotals[float32Counter], c.totals[float32Counter])
	cost.Float64 = scaled(edgeTotals[float64Counter], c.totals[float64Counter])
	cost.Integer = scaled(edgeTotals[integerCounter], c.totals[integerCounter])
	bytes := func(edges, all elementSet) float64 {
		return min(scaled(edges.bytes, all.bytes), float64(all.bufferBytes))
	}
	for i, used := range c.elements {
		edges := edgeElements[i]
		cost.Bytes += bytes(edges.read, used.read) + bytes(edges.written, used.written)
		cost.InPlace += bytes(edges.both, used.both)
	}
	// An update such as x[j] += v reads and writes one place, so for each buffer
	// only the instruction with the most random accesses is counted.
	random := make([]float64, len(c.elements))
	for in, pattern := range c.patterns {
		random[in.Imm] = max(random[in.Imm], pattern.Random())
	}
	for buffer, accesses := range random {
		if accesses > 0 {
			cost.RandomAccesses += scaled(0, accesses)
			cost.RandomRange = max(cost.RandomRange, float64(c.elements[buffer].read.bufferBytes))
		}
	}
	cost.Estimated = sampled < to-from && (!uniform || cost.RandomAccesses > 0)
	return cost, true
}

// spreadIndices yields each index in [from, to) once, in runs of sampleRun consecutive indices.
// Successive runs are about 0.618 of the range apart (the golden ratio), so that any prefix of the
// sequence covers the range evenly.
func spreadIndices(from, to int) func(yield func(int) bool) {
	runs := kernels.CeilDiv(to-from, sampleRun)
	step := int(float64(runs)/math.Phi) + 1
	for gcd(step, runs) > 1 {
		step++
	}
	return func(yield func(int) bool) {
		run := runs / 2
		for range runs {
			for index := from + run*sampleRun; index < min(to, from+(run+1)*sampleRun); index++ {
				if !yield(index) {
					return
				}
			}
			run = (run + step) % runs
		}
	}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
