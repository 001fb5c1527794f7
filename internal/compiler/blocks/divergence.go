package blocks

import "github.com/gpukit-go/gpukit/internal/compiler/ir"

// A Divergence says how a program's values and branches differ between lanes. It is exported for
// package c, which also runs invocations side by side.
type Divergence struct {
	analysis *analysis
	nodes    map[*ir.Instr]*node
}

// Analyse returns the Divergence of p. known lists registers that the caller has shown to be linear
// (true) or uniform (false). p must assign each of those registers exactly once.
func Analyse(p *ir.Program, known map[ir.Reg]bool) *Divergence {
	a := &analysis{Program: p, given: map[ir.Reg]uniformity{}, forC: true}
	for r, rises := range known {
		a.given[r] = uniform
		if rises {
			a.given[r] = linear
		}
	}
	d := &Divergence{a.run(), map[*ir.Instr]*node{}}
	for _, n := range a.all {
		d.nodes[n.source] = n
	}
	return d
}

// Uniform reports whether r has the same value in all active lanes.
func (d *Divergence) Uniform(r ir.Reg) bool { return d.analysis.uniformityOf(r) == uniform }

// Linear reports whether r rises by one from lane to lane. It may wrap around.
func (d *Divergence) Linear(r ir.Reg) bool { return d.analysis.uniformityOf(r) == linear }

// Varying reports whether r is neither uniform nor linear.
func (d *Divergence) Varying(r ir.Reg) bool { return d.analysis.uniformityOf(r) == varying }

// AssignedOnce reports whether one instruction assigns r, and runs before every read of r.
func (d *Divergence) AssignedOnce(r ir.Reg) bool {
	info := &d.analysis.registers[r]
	return info.writes == 1 && !info.readBeforeWrite
}

// Masked reports whether the instruction in must leave the inactive lanes of its destination
// unchanged.
func (d *Divergence) Masked(in *ir.Instr) bool { return d.nodes[in].masked }

// Diverges reports whether a Break or a Continue of loop may be taken by some active lanes and not by
// others.
func (d *Divergence) Diverges(loop *ir.Instr) bool {
	return d.nodes[loop].divergentBreak || d.nodes[loop].divergentContinue
}
