package kernel_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// profileKernel runs body for n indices, and returns what was counted. y, x and z hold n ones, and at is
// a random permutation.
func profileKernel(t *testing.T, s *gpukit.Session, n int, body string) gpukit.Operation {
	t.Helper()
	k, err := kernel.New("func counted(i int, y, x, z []float32, at []int32) { " + body + " }")
	if err != nil {
		t.Fatal(err)
	}
	at := make([]int32, n)
	for i, j := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		at[i] = int32(j)
	}
	ones := func() []float32 { return slices.Repeat([]float32{1}, n) }
	p, err := s.Profile(t.Context(), func(ctx context.Context) error { return k.Run(ctx, s, n, ones(), ones(), ones(), at) })
	if err != nil || len(p.Operations) != 1 || p.Operations[0].Name != "counted" || p.Stats.ReadBacks != 1 {
		t.Fatalf("%s: %+v, %v", body, p, err)
	}
	return p.Operations[0]
}

func TestCountsEqualThoseByHand(t *testing.T) {
	s := devtest.Open(t, "cpu")
	peaks := gpukit.Peaks{Float32: 100e9, Float64: 50e9, Launch: 10, Memory: []gpukit.MemoryPeak{{Bandwidth: 20e9, RandomAccesses: 1e8}}}
	for _, size := range []int{1000, 1 << 20} { // counted whole, and on a sample
		n := float64(size)
		for _, c := range []struct {
			body            string
			bytes, f32, f64 float64
			limit           gpukit.Limit
		}{
			{"y[i] = x[i] + z[i]", 12 * n, n, 0, gpukit.MemoryBandwidth},
			{"y[i] += 3 * x[i]", 12 * n, 2 * n, 0, gpukit.MemoryBandwidth},
			{"if i > 0 && i < len(x)-1 { y[i] = x[i-1] + x[i] + x[i+1] }", 8*n - 8, 2 * (n - 2), 0, gpukit.MemoryBandwidth},
			{"v := x[i]; for range 100 { v = v*v + 1 }; y[i] = v", 8 * n, 200 * n, 0, gpukit.Arithmetic},
			{"v := x[i]; for range int(z[i]) * 50 { v = v*v + 1 }; y[i] = v", 12 * n, 100 * n, 0, gpukit.Arithmetic},
			{"y[i] = float32(math.Exp(float64(x[i]) * float64(x[i]) + 0.1) * float64(x[i]))", 8 * n, 0, 23 * n, gpukit.Arithmetic},
			{"y[i] = x[at[i]]", 12 * n, 0, 0, gpukit.RandomAccess},
		} {
			o := profileKernel(t, s, size, c.body)
			_, limit := peaks.LeastTime(o)
			if o.Bytes != c.bytes || o.Float32 != c.f32 || o.Float64 != c.f64 || limit != c.limit || o.Estimated && limit != gpukit.RandomAccess {
				t.Errorf("%s for %d: %+v, bound by %s; want %+v", c.body, size, o, limit, c)
			}
		}
	}
}

func TestUpdatesInPlaceAreCounted(t *testing.T) {
	s := devtest.Open(t, "cpu")
	for _, n := range []int{1000, 1 << 18} { // counted whole, and on a sample
		for body, perIndex := range map[string]int{"y[i] = x[i] + z[i]": 0, "y[i] += x[i]": 4, "y[i] = y[i] * y[i]": 4} {
			if o := profileKernel(t, s, n, body); o.InPlace != float64(perIndex*n) {
				t.Errorf("%s for %d: %+v", body, n, o)
			}
		}
	}
}

func TestUnevenWorkIsEstimated(t *testing.T) {
	const n = 1 << 20
	o := profileKernel(t, devtest.Open(t, "cpu"), n, "v := x[i]; for range i * 16 / len(x) { v = v * v }; y[i] = v")
	if want := 7.5 * n; !o.Estimated || math.Abs(o.Float32/want-1) > 0.02 {
		t.Errorf("%+v, want about %v operations", o, want)
	}
}

func TestAnEndlessIndexIsNotCounted(t *testing.T) {
	o := profileKernel(t, devtest.Open(t, "cpu"), 1, "v := x[i]; for range 1 << 22 { v = v*v*v*v }; y[i] = v")
	if !o.Uncounted || o.Float32 != 0 {
		t.Errorf("%+v", o)
	}
}

func TestCountingChangesNoResult(t *testing.T) {
	k := devtest.Must(kernel.New("func grow(i int, y []float32) { y[i] += 1 }"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		const launches = 7
		y := devtest.Must(s.Upload(t.Context(), make([]float32, 100), 100))
		defer y.Release()
		p, err := s.Profile(t.Context(), func(ctx context.Context) (err error) {
			for i := 0; i < launches && err == nil; i++ {
				err = k.Run(ctx, s, y.Len(), y)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		if o := p.Operations[0]; o.Calls != launches || o.Bytes != 800*launches || o.Float32 != 100*launches || o.Estimated || p.Stats.BytesRead != 0 {
			t.Errorf("%+v, after reading %d bytes", o, p.Stats.BytesRead)
		}
		if got := devtest.Must(y.Float32s(t.Context())); got[0] != launches || got[99] != launches {
			t.Errorf("y is %v", got)
		}
	})
}

func TestGroupsAreCounted(t *testing.T) {
	s := devtest.Open(t, "cpu")
	const sum = `if i >= len(x)/64 { return }
		var part [64]float32
		for t := range kernel.Threads(64) { part[t] = x[i*64+t] }
		for half := 32; half > 0; half /= 2 { for t := range kernel.Threads(half) { part[t] += part[t+half] } }
		y[i] = part[0]`
	if o := profileKernel(t, s, 640, sum); o.Float32 != 10*63 || o.Bytes != 4*(640+10) {
		t.Errorf("the tree: %+v", o)
	}
	// This group is too long to run whole, so a few threads stand for it.
	const long = "for t := range kernel.Threads(1024) { v := x[0]; for range 4000 { v = v*0.5 + 1 }; if t == 9 { y[0] = v } }"
	if o := profileKernel(t, s, 1, long); math.Abs(o.Float32-1024*8000) > 1 || !o.Estimated {
		t.Errorf("the long group: %+v", o)
	}
}
