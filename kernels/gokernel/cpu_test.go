package gokernel_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m) }

func scatter(i int, y, order []int32)    { y[order[i]] = int32(i) }
func update(i int, y, order []int32)     { y[order[i]] = int32(i); y[order[i]] += y[order[i]] / 2 }
func halves(i int, y, _ []int32)         { y[i/2] = int32(i) }
func runningSum(i int, y, order []int32) { y[i] = y[max(i-1, 0)] + order[i] }
func shift(i int, y, order []int32)      { y[i] = y[(i+1)%len(y)] + order[i] }
func largest(i int, y, order []int32)    { y[order[i]%7] = max(y[order[i]%7], int32(i)) }
func ticket(i int, y, _ []int32)         { y[0]++; y[max(i, 1)] = y[0] }
func addBesideRead(i int, y, _ []int32)  { kernel.Add(&y[0], y[max(i, 1)]) }

func TestResultIsThatOfTheLoopOrAnError(t *testing.T) {
	const n = 3000
	var order []int32
	for _, v := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		order = append(order, int32(v))
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for _, test := range []struct {
			function  func(int, []int32, []int32)
			conflicts bool
		}{{scatter, false}, {update, false}, {addBesideRead, false}, {halves, true}, {runningSum, true}, {shift, true}, {largest, true}, {ticket, true}} {
			k, want := devtest.Must(kernel.New(test.function)), slices.Clone(order)
			for i := range n {
				test.function(i, want, order)
			}
			for _, ctx := range []context.Context{t.Context(), c.Waiting(t.Context())} {
				got := slices.Clone(order)
				err := k.Run(ctx, s, n, got, order)
				reported := err != nil && strings.Contains(err.Error(), "no fixed order") && test.conflicts && s.Info().Device != "cpu"
				if !reported && (err != nil || !slices.Equal(got, want)) {
					t.Errorf("%s: %v; it starts with %v, and the loop's result with %v", k.Name(), err, got[:4], want[:4])
				}
			}
		}
	})
}

func TestGPURefusesWhatItCannotCheck(t *testing.T) {
	s, y := devtest.Open(t, "webgpu+small"), make([]int32, 20_000)
	if err := devtest.Must(kernel.New(scatter)).Run(t.Context(), s, 2, y, []int32{0, 1}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func spread(i int, sums, x []float32) {
	for j := range 3 {
		kernel.Add(&sums[(i+j)%4], x[i]/float32(j+1))
	}
}

func TestSumsDependOnNeitherEngineNorThreads(t *testing.T) {
	t.Setenv(c.CacheVariable, t.TempDir()) // so that the first run is not compiled
	k, x, random := devtest.Must(kernel.New(spread)), make([]float32, 5000), rand.New(rand.NewPCG(3, 4))
	for i := range x {
		x[i] = random.Float32()
	}
	first, second := make([]float32, 4), make([]float32, 4)
	err := errors.Join(
		k.Run(t.Context(), devtest.Open(t, "cpu", gpukit.Threads(1)), len(x), first, x),
		k.Run(c.Waiting(t.Context()), devtest.Open(t, "cpu", gpukit.Threads(3)), len(x), second, x))
	if err != nil || first[0] == 0 || !slices.Equal(first, second) {
		t.Errorf("%v: the sums are %v and %v", err, first, second)
	}
}

// extremes has a reduction of each kind but the sum.
func extremes(g int, least, most []int32, all, some []uint32, x []int32) {
	for t := range kernel.Threads(64) {
		v := x[g*64+t]
		kernel.Min(&least[t%2], v)
		kernel.Max(&most[t%2], -v)
		kernel.And(&all[0], uint32(v))
		kernel.Or(&some[0], uint32(v))
	}
}

func TestReductionsGiveTheLoopsResultOnAnyThreads(t *testing.T) {
	const groups = 4000 // enough for several parts
	k, x, random := devtest.Must(kernel.New(extremes)), make([]int32, 64*groups), rand.New(rand.NewPCG(5, 6))
	for i := range x {
		x[i] = random.Int32N(1<<28)<<2 | 2
	}
	outputs := func() []any { return []any{[]int32{1 << 30, 1}, []int32{-1 << 30, 1}, []uint32{7}, []uint32{1 << 31}} }
	want := outputs()
	for g := range groups {
		extremes(g, want[0].([]int32), want[1].([]int32), want[2].([]uint32), want[3].([]uint32), x)
	}
	for i, ctx := range []context.Context{t.Context(), c.Waiting(t.Context())} {
		got, s := outputs(), devtest.Open(t, "cpu", gpukit.Threads(2+i))
		if err := k.Run(ctx, s, groups, append(got, x)...); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("run %d: %v, %v; want %v", i, err, got, want)
		}
	}
}
