// Package rounding measures how much a computation's result depends on rounding.
//
// A [Perturbation] makes the device reference round each inexact result wrongly, by a small random
// amount, as in Monte Carlo arithmetic. The spread of a few such runs shows how far two correct
// devices may differ. A [Recording] keeps the output of each operation, which shows where two runs
// part.
//
// The random errors are about eight times those of real hardware. A near tie that a device decides
// differently is then decided differently by about a third of the perturbed runs too.
package rounding

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/array"
	"github.com/gpukit-go/gpukit/kernels/gemm"
	"github.com/gpukit-go/gpukit/kernels/gokernel"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// A Perturbation adds pseudo-random rounding errors to the operations of one run.
type Perturbation struct {
	// Seed seeds the pseudo-random rounding errors.
	Seed uint64
	// Float64Only leaves float32 arithmetic unperturbed, so that float32 rounding cannot explain away a
	// difference in a result that should have been computed in float64.
	Float64Only bool

	decisions atomic.Uint64
}

// Decisions returns a hash of the discrete choices made so far: comparisons of floats, roundings to
// whole numbers, and the winners of argmax. If two runs have different hashes, rounding changed one
// of those choices.
func (p *Perturbation) Decisions() uint64 { return p.decisions.Load() }

// Covers reports whether a Perturbation accounts for all the ways in which devices may differ in the
// named operation, either because it perturbs the operation or because every device is exact.
func Covers(operation string) bool {
	switch operation {
	case array.Evaluate.Name, array.Cumsum.Name, array.SegmentSum.Name, gemm.Multiply.Name, gemm.Argmax.Name, gokernel.Run.Name:
		return true
	case array.Take.Name, array.Search.Name, array.Nonzero.Name, array.LastPick.Name, reduce.Argmax.Name, gemm.Gather.Name:
		return true
	}
	return strings.HasPrefix(operation, "align.")
}

// Intercept returns an engine that runs operations on e and adds p's rounding errors to their
// results. e must be an engine of the device "reference", in this process.
func (p *Perturbation) Intercept(e engine.Engine) engine.Engine { return perturbedEngine{e, p} }

type perturbedEngine struct {
	engine.Engine
	perturbation *Perturbation
}

// Alloc always clears the tensor, so that a hash of its bytes does not depend on stale memory.
func (e perturbedEngine) Alloc(ctx context.Context, size int, _ bool) (engine.ID, error) {
	return e.Engine.Alloc(ctx, size, true)
}

func (e perturbedEngine) Run(ctx context.Context, call kernels.Call, in, out []engine.ID) error {
	return e.Engine.Run(ctx, perturbedCall{call, e.perturbation}, in, out)
}

type perturbedCall struct {
	kernels.Call
	perturbation *Perturbation
}

func (c perturbedCall) RunHost(host *kernels.Host, _ bool) error {
	n := &noise{seed: mix(c.perturbation.Seed), float64Only: c.perturbation.Float64Only}
	defer func() { c.perturbation.decisions.Add(n.decisions) }()
	h := *host
	h.Ctx = interpreter.WithEvaluator(h.Ctx, n.eval)

	if e, ok := array.Evaluate.ParamsOf(c.Call); ok && (e.Reduction == array.Sum || e.Reduction == array.Mean) && n.perturbs(e.OutType) {
		return n.sumExpression(&h, e)
	}
	if l, ok := array.Cumsum.ParamsOf(c.Call); ok && !l.Multiply && n.perturbs(l.Type) {
		n.cumsum(&h, l.Lines)
		return nil
	}
	if p, ok := gemm.Multiply.ParamsOf(c.Call); ok && n.perturbs(floatType(p.F64)) {
		return n.multiply(&h, p)
	}
	if p, ok := gemm.Argmax.ParamsOf(c.Call); ok && n.perturbs(floatType(p.F64)) {
		return n.multiplyArgmax(&h, p)
	}
	if err := c.Call.RunHost(&h, false); err != nil {
		return err
	}
	if e, ok := array.Evaluate.ParamsOf(c.Call); ok && e.Reduction == array.Product && n.perturbs(e.OutType) {
		n.products(e.OutType, h.Out[0], func(int) int { return array.Count(e.Shape[len(e.Shape)-e.ReducedDims:]) })
	}
	if l, ok := array.Cumsum.ParamsOf(c.Call); ok && l.Multiply && n.perturbs(l.Type) {
		n.products(l.Type, h.Out[0], func(i int) int { return i/l.Inner%l.Length + 1 })
	}
	if s, ok := array.SegmentSum.ParamsOf(c.Call); ok && n.perturbs(s.Type) {
		n.segmentSum(&h, s) // RunHost, above, has already checked the indices
	}
	if e, ok := array.Evaluate.ParamsOf(c.Call); ok && (e.Reduction == array.ArgMin || e.Reduction == array.ArgMax) ||
		slices.Contains([]string{reduce.Argmax.Name, array.Search.Name}, c.Name()) {
		for _, b := range h.Out[0] {
			n.decide(uint64(b))
		}
	}
	return nil
}

func floatType(f64 bool) ir.Type {
	if f64 {
		return ir.Float64
	}
	return ir.Float32
}

// Unit returns the unit roundoff of the float type t: the largest relative error of one rounding.
func Unit(t ir.Type) float64 {
	if t == ir.Float64 {
		return 0x1p-53
	}
	return 0x1p-24
}

// SmallestNormal returns the size below which a GPU may flush a float of type t to zero.
func SmallestNormal(t ir.Type) float64 {
	if t == ir.Float64 {
		return 0x1p-1022
	}
	return 0x1p-126
}

// ULP returns the unit in the last place of x: the spacing of the floats of type t around x.
func ULP(t ir.Type, x float64) float64 {
	_, exponent := math.Frexp(max(math.Abs(x), SmallestNormal(t)))
	return math.Ldexp(Unit(t), exponent)
}
