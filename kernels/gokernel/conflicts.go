package gokernel

import (
	"encoding/binary"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// Two indices conflict if one changes an element that the other uses, unless both use it atomically. So do
// two threads of a group, within one Threads loop. Where a conflict cannot be ruled out, the CPU runs the
// indices or the threads in order, and a GPU checks every access. The result is therefore that of the plain
// Go loop, or an error.

// A bufferSet has one bit for each buffer.
type bufferSet uint64

func (s bufferSet) has(buffer uint64) bool { return s>>buffer&1 != 0 }

type launchKey struct {
	code     ir.Code
	count    int
	integers string // the values of the integer scalars; the conflict analysis depends on no other scalars
}

var provedLaunches memo.Cache[launchKey, bufferSet]

func (r *decodedKernel) launchKey(p Params) launchKey {
	var integers []byte
	for i, t := range r.Scalars {
		if !t.IsFloat() {
			integers = binary.AppendUvarint(integers, p.Scalars[i])
		}
	}
	return launchKey{p.Code, p.Count, string(integers)}
}

// mayConflict returns the buffers in which the analysis cannot rule out a conflict between the
// launch's indices.
func (r *decodedKernel) mayConflict(p Params) bufferSet {
	suspects, _ := provedLaunches.Get(r.launchKey(p), func() (suspects bufferSet, _ error) {
		if p.Count < 2 {
			return 0, nil
		}
		facts := ranges.Analyse(r.Program, p.Scalars, 0, p.Count)
		ir.Walk(r.Body, func(in *ir.Instr) {
			if (in.Op == ir.Load || in.Op == ir.Store) && r.written[in.Imm] && !facts.Apart(int(in.Imm)) {
				suspects |= 1 << in.Imm
			}
		})
		return suspects, nil
	})
	return suspects
}

var suspectThreads memo.Cache[launchKey, races.Suspects]

// threadSuspects returns the uses of memory in which the analysis cannot rule out a conflict between the
// threads of one group.
func (r *decodedKernel) threadSuspects(p Params) races.Suspects {
	if len(r.suspects()) == 0 {
		return nil
	}
	suspects, _ := suspectThreads.Get(r.launchKey(p), func() (races.Suspects, error) {
		return r.suspects().InLaunch(r.Program, p.Scalars, p.Count), nil
	})
	return suspects
}

// racingLoops reports, for each Threads loop in the order of [ir.Walk], whether its turns may conflict.
func (r *decodedKernel) racingLoops(p Params) (racing []bool) {
	suspects := r.threadSuspects(p)
	ir.Walk(r.Body, func(in *ir.Instr) {
		if in.Op == ir.Threads {
			racing = append(racing, len(suspects.In(in)) > 0)
		}
	})
	return racing
}

// threadAdvice ends the message about a conflict between threads in m.
func (r *decodedKernel) threadAdvice(m ir.Memory) string {
	const cause = "the threads of a Threads loop run side by side, so "
	if r.isVariable(m) {
		return cause + "declare the variable inside the loop, put the two accesses in separate loops, or use only atomic " +
			"functions on it, such as kernel.Add, kernel.Max, kernel.Or and kernel.Store"
	}
	return cause + "put the two accesses in separate loops, or make both atomic"
}

// isVariable reports whether m is a single number that a group shares.
func (r *decodedKernel) isVariable(m ir.Memory) bool { return m.Array && r.Arrays[m.Number].Len == 1 }

// userNames returns what a message calls one index of a launch, and several.
func (r *decodedKernel) userNames() (one, several string) {
	if r.Threads() > 0 {
		return "group", "groups"
	}
	return "index", "indices"
}

// elementName returns what a message calls an element. An array of one element stands for a variable.
func (r *decodedKernel) elementName(m ir.Memory, index string) string {
	name, _ := r.Describe(m)
	if r.isVariable(m) {
		return name
	}
	return name + "[" + index + "]"
}
