package kernel_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A kernelGenerator writes random kernels. They use only exactly rounded operations, so
// every device must give the same bits as Go. They never fail, and do not depend on the
// order of the indices.
type kernelGenerator struct {
	*rand.Rand
	strings.Builder
	name      string
	variables map[string][]string // those that may be assigned, by type
	counters  []string            // of the enclosing loops
	labels    []string
	helpers   []string // that may be called
	returns   string   // the statement that leaves the function
	serial    int
}

var numberTypes = []string{"int32", "uint32", "uint8", "int16", "uint16", "int", "uint64", "float32"}

// randomStruct declares the struct of a random kernel, whose name replaces KERNEL.
const randomStruct = `
type KERNELInner[T any] struct { wide T; list [2]uint16 }
type KERNELCell struct { whole int32; real float32; short int16; KERNELInner[uint64] }

func (c *KERNELCell) absorb(other KERNELCell, j int) {
	c.whole, c.list[j&1] = c.whole*3+other.whole, other.list[1]+1
	c.short -= other.short
}

func (c KERNELCell) turned() KERNELCell {
	c.list = [2]uint16{c.list[1], c.list[0]}
	c.wide += uint64(c.short)
	return c
}

func KERNELSwap[T any](a, b *T) { *a, *b = *b, *a }
`

func pick[T any](w *kernelGenerator, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *kernelGenerator) printf(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *kernelGenerator) fresh(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// randomKernel returns a kernel of the form that oracle calls, and its helpers.
// It uses float64 if its seed is odd.
func randomKernel(seed int) string {
	w := &kernelGenerator{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), name: fmt.Sprint("k", seed)}
	types := numberTypes
	if seed%2 == 1 {
		types = append(slices.Clone(types), "float64")
	}
	for range 2 {
		name := w.fresh(w.name + "h")
		w.printf("func %s(i int, x []float32, u []uint32, text []uint8, s int32, f float32) (r int32, q float32) {", name)
		w.body(types, "return r + s, f", 2, map[string][]string{"int32": {"s", "r"}, "float32": {"f", "q"}})
		w.printf("return\n}")
		w.helpers = append(w.helpers, name)
	}
	helpers := w.String()
	w.Reset()
	w.printf("func %s(i int, ints []uint32, floats []float32, x []float32, u []uint32, text []uint8, s int32, f float32) {", w.name)
	w.body(types, "ints[i] += 7; return", 3, map[string][]string{"float32": {"floats[i]"}, "uint32": {"ints[i]"}})
	for _, t := range types {
		for _, v := range w.variables[t] {
			if t[0] == 'f' {
				w.printf("floats[i] += float32(%s)", v)
			} else {
				w.printf("ints[i] = ints[i]*31 + uint32(%s) + uint32(uint64(%[1]s)>>32)", v)
			}
		}
	}
	w.printf("}")
	return w.String() + helpers + strings.ReplaceAll(randomStruct, "KERNEL", w.name)
}

func (w *kernelGenerator) body(types []string, returns string, depth int, variables map[string][]string) {
	w.variables, w.returns = variables, returns
	w.printf("var table [5]int32\nvar flag bool\n_, _ = table, flag")
	w.variables["int32"] = append(w.variables["int32"], "table[i%5]", "table[2]")
	w.variables["bool"] = []string{"flag"}
	w.printf("var cell %sCell\nvar cells [3]%[1]sCell\np := &cells[i%%3]\n_, _ = cell, p", w.name)
	for _, c := range []string{"cell", "cells[1]", "p"} {
		for t, field := range map[string]string{"int32": "whole", "float32": "real", "int16": "short", "uint64": "wide", "uint16": "list[i&1]"} {
			w.variables[t] = append(w.variables[t], c+"."+field)
		}
	}
	for _, t := range types {
		w.declare(t)
	}
	for range 2 + depth {
		w.statement(depth)
	}
}

func (w *kernelGenerator) declare(t string) {
	name := w.fresh("v")
	w.printf("%s := %s\n_ = %[1]s", name, w.expr(t, 1))
	w.variables[t] = append(slices.Clip(w.variables[t]), name)
}

func (w *kernelGenerator) anyType() string {
	for {
		if t := pick(w, "int32", "int32", "uint32", "uint8", "int16", "uint16", "int", "uint64", "float32", "float64"); w.variables[t] != nil {
			return t
		}
	}
}

func (w *kernelGenerator) block(depth int) {
	outer := maps.Clone(w.variables)
	for range 1 + w.IntN(3) {
		w.statement(depth - 1)
	}
	w.variables = outer
}

func (w *kernelGenerator) statement(depth int) {
	t := w.anyType()
	v := pick(w, w.variables[t]...)
	choice := w.IntN(16)
	if depth <= 0 {
		choice %= 10
	}
	switch choice {
	case 0:
		w.declare(t)
	case 1:
		w.printf("%s = %s", v, w.expr(t, 2))
	case 2:
		w.printf("%s %s= %s", v, pick(w, "+", "-"), w.expr(t, 2))
	case 3:
		other := pick(w, w.variables[t]...)
		w.printf("%s, %s = %[2]s, %[1]s+%[3]s", v, other, w.expr(t, 0))
	case 4:
		w.printf("%s", pick(w, "flag = "+w.condition(1), "flag = true", v+"++", "table = [5]int32{1: table[2], 2: table[0], 4: 9}"))
	case 5, 6:
		w.jump()
	case 7:
		if len(w.helpers) > 0 && w.IntN(2) == 0 {
			w.printf("%s, %s = %s(i, x, u[%d:], text, %s, %s)", pick(w, w.variables["int32"]...), pick(w, w.variables["float32"]...),
				pick(w, w.helpers...), w.IntN(2), w.expr("int32", 1), w.expr("float32", 1))
		}
	case 8, 9:
		w.structStatement(t, v)
	case 10, 11:
		w.printf("if %s {", w.condition(2))
		w.block(depth)
		w.printf("} else if %s {", w.condition(0))
		w.block(depth - 1)
		w.printf("}")
	case 12:
		w.printf("switch %s & 3 {\ncase 0, 2:", w.expr("int32", 1))
		w.block(depth)
		w.printf("%s\ndefault:", pick(w, "", "fallthrough", "if flag { break }\n"+v+"--"))
		w.block(depth - 1)
		w.printf("case 1:\n}")
	default:
		w.loop(depth)
	}
}

// structStatement writes a statement that uses structs or pointers. v is a variable of type t.
func (w *kernelGenerator) structStatement(t, v string) {
	cell := func() string { return pick(w, "cell", "cells[1]", "cells[i%3]", "(*p)") }
	literal := fmt.Sprintf("%sCell{whole: %s, short: %s}", w.name, w.expr("int32", 1), w.expr("int16", 1))
	w.printf("%s", pick(w,
		cell()+" = "+cell()+".turned()",
		cell()+".absorb("+pick(w, cell(), literal)+", "+w.expr("int", 0)+")",
		"p, "+cell()+" = &cells["+w.expr("uint8", 0)+"%3], "+literal,
		"flag = "+cell()+" == "+cell(),
		w.name+"Swap(&"+cell()+", &"+cell()+")",
		w.name+"Swap(&"+v+", &"+pick(w, w.variables[t]...)+")"))
}

func (w *kernelGenerator) jump() {
	choices := []string{w.returns}
	for _, label := range w.labels {
		choices = append(choices, "break", "continue", "break "+label, "continue "+label)
	}
	choice, condition := pick(w, choices...), w.condition(1)
	if choice == w.returns { // or few indices would get far
		condition = fmt.Sprintf("i%%%d == 3 && %s", 5+w.IntN(9), condition)
	}
	w.printf("if %s { %s }", condition, choice)
}

func (w *kernelGenerator) loop(depth int) {
	counter, label := w.fresh("j"), w.fresh("loop")
	limit := pick(w, "3", "int(s&3)", "i%4", "int("+w.expr("uint32", 0)+"&3)")
	w.printf("%s:", label)
	w.printf(pick(w, "for %[1]s := range %[2]s {", "for %[1]s := 0; %[1]s < min(%[2]s, 3); %[1]s++ {", "for %[1]s := range x[:%[2]s] {"), counter, limit)
	w.printf("if %s > 9 { break %s }", counter, label)
	w.counters, w.labels = append(w.counters, counter), append(w.labels, label)
	w.block(depth)
	w.counters, w.labels = w.counters[:len(w.counters)-1], w.labels[:len(w.labels)-1]
	w.printf("}")
}

// index returns an expression that is a valid index of the inputs, which are somewhat longer
// than the number of indices.
func (w *kernelGenerator) index() string {
	return pick(w, "i", "i+1", "max(i-2, 0)", "i/40", "i%33", "i/3", "int(s&7)", "i+"+pick(w, append(w.counters, "2")...), pick(w, append(w.counters, "0")...))
}

func (w *kernelGenerator) condition(depth int) string {
	switch choice := w.IntN(7); {
	case choice == 0:
		return pick(w, "flag", "!flag", "s > 2", "i < 70", "i-40 < 9", "uint32(i-40) < 9", "i > 3 && x[i-4] > 0")
	case choice < 3 && depth > 0:
		return "(" + w.condition(depth-1) + pick(w, ") && (", ") || (", ") != (") + w.condition(depth-1) + ")"
	}
	t := w.anyType()
	return w.expr(t, depth) + pick(w, " < ", " <= ", " > ", " >= ", " != ", " == ") + w.expr(t, 0)
}

// expr returns a random expression of type t. It is never a constant, which the compiler
// might reject for overflowing.
func (w *kernelGenerator) expr(t string, depth int) string {
	float := t[0] == 'f'
	if depth == 0 {
		leaves := slices.Concat(w.variables[t], w.variables[t], []string{t + "(s)", t + "(" + w.index() + "+int(s))", t + "(text[" + w.index() + "])"})
		if float {
			return pick(w, append(leaves, t+"(f)", t+"(x["+w.index()+"])")...)
		}
		return pick(w, append(leaves, t+"(u["+w.index()+"])")...)
	}
	a, b := w.expr(t, depth-1), w.expr(t, w.IntN(depth))
	forms := []string{"(A + B)", "(A - B)", "min(A, B)", "max(A, B, 1)", "(-(A))", "(A + 3)"}
	if float {
		// Factors are clamped so that products stay finite, and products are converted so
		// that Go does not fuse them.
		forms = append(forms, "T(max(min(A, 9), -9) * max(min(B, 9), -9))", "T(A / (1 + T(math.Abs(float64(B)))))", "T(math.Floor(float64(A)))",
			"T(math.Sqrt(math.Abs(float64(A))))", "T("+w.expr(pick(w, "int32", "int", "uint64"), depth-1)+" >> 20)")
	} else {
		forms = append(forms, "(A * B)", "(A / (B | 1))", "(A % (B&63 + 1))", "(A & B)", "(A | B)", "(A ^ B)", "(A &^ B)", "(^A)", "(A << (B & 63))",
			"(A >> (B & 63))", "(A >> 3)", "T("+w.expr(pick(w, "int32", "uint32", "uint8", "int16", "int", "uint64"), depth-1)+")",
			"T(int32(max(min("+w.expr("float32", depth-1)+", 1e6), -1e6)))")
	}
	return strings.NewReplacer("Abs", "Abs", "A", a, "B", b, "T(", t+"(").Replace(pick(w, forms...))
}
