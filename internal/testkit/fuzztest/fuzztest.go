// Package fuzztest gives a fuzz target a short pass of mutated inputs under a
// plain go test. Unlike those of go test -fuzz, they are the same on every run.
//
//	func FuzzParse(plain *testing.F) {
//		f := fuzztest.Mutating(plain)
//		f.Add("a seed")
//		f.Fuzz(func(t *testing.T, text string) { … })
//	}
package fuzztest

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The number of mutants of each target.
const (
	mutants      = 1000
	shortMutants = 100
)

// An F is a testing.F that remembers its seeds.
type F struct {
	*testing.F
	seeds [][]any
}

// Mutating returns f with the pass added.
func Mutating(f *testing.F) *F { return &F{F: f} }

// Add adds a seed.
func (f *F) Add(args ...any) { f.seeds = append(f.seeds, args) }

// Fuzz runs target on the seeds and their mutants, and logs the input of a failure.
func (f *F) Fuzz(target any) {
	n := mutants
	if flag.Lookup("test.fuzz").Value.String() != "" {
		n = 0 // Go's fuzzer makes its own
	} else if testing.Short() {
		n = shortMutants
	}
	for _, args := range corpus(f.seeds, n) {
		f.F.Add(args...)
	}
	call := reflect.ValueOf(target)
	f.F.Fuzz(reflect.MakeFunc(call.Type(), func(args []reflect.Value) []reflect.Value {
		t := args[0].Interface().(*testing.T)
		t.Cleanup(func() {
			for _, arg := range args[1:] {
				if t.Failed() {
					t.Logf("input: %#v", arg)
				}
			}
		})
		return call.Call(args)
	}).Interface())
}

// corpus returns the seeds and n mutants. It sorts the seeds, which often come
// from a map.
func corpus(seeds [][]any, n int) [][]any {
	all := slices.SortedFunc(slices.Values(seeds), func(a, b []any) int { return strings.Compare(fmt.Sprint(a...), fmt.Sprint(b...)) })
	m := newMutator()
	for i := range n {
		args, donor := slices.Clone(all[i%len(seeds)]), all[m.IntN(len(seeds))]
		at := m.IntN(len(args))
		args[at] = m.value(args[at], donor[at])
		all = append(all, args)
	}
	return all
}
