package gokernel

import (
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// assumedIterations stands for the iterations of a loop whose bound is not known.
const assumedIterations = 64

// cost estimates how many instructions one invocation runs. facts gives the bounds of loops, and may be nil.
func cost(body []ir.Instr, facts *ranges.Facts) float64 {
	var total float64
	for i := range body {
		in := &body[i]
		inner := cost(in.Body, facts) + cost(in.Else, facts)
		switch in.Op {
		case ir.Loop:
			inner *= iterations(in, facts)
		case ir.Threads:
			inner *= float64(in.Imm)
		}
		total += 1 + inner
	}
	return total
}

func iterations(loop *ir.Instr, facts *ranges.Facts) float64 {
	if facts != nil {
		if n, bounded := facts.Iterations(loop); bounded {
			return n
		}
	}
	return assumedIterations
}

// A costKey holds a launch's count and integer arguments, rounded so that similar launches share an analysis.
type costKey struct {
	code    ir.Code
	count   uint64
	scalars [ir.MaxScalarWords]uint64
}

var launchCosts memo.Cache[costKey, float64]

// work estimates how many instructions a launch runs.
func work(p Params) float64 {
	r, err := p.decode()
	if err != nil || len(p.Scalars) != len(r.Scalars) {
		return 0
	}
	each := r.cost
	if r.loops {
		key := costKey{code: p.Code, count: leadingBits(uint64(p.Count))}
		for i, t := range r.Scalars {
			if key.scalars[i] = p.Scalars[i]; t.IsFloat() {
				key.scalars[i] = 0
			} else if t.Value(p.Scalars[i]) > 0 {
				key.scalars[i] = leadingBits(p.Scalars[i])
			}
		}
		each, _ = launchCosts.Get(key, func() (float64, error) {
			return cost(r.Body, ranges.Analyse(r.Program, key.scalars[:len(r.Scalars)], 0, int(key.count))), nil
		})
	}
	return each * float64(p.Count)
}

// leadingBits rounds n down to four significant bits.
func leadingBits(n uint64) uint64 {
	dropped := max(bits.Len64(n)-4, 0)
	return n >> dropped << dropped
}
