package philox

import (
	"math"
	"slices"
	"testing"
)

// The answers are those for philox4x32 with 10 rounds in the file kat_vectors of Random123, the library of
// the generator's authors.
func TestPublishedAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for _, c := range []struct {
		counter    randomBlock
		key0, key1 uint32
		want       randomBlock
	}{
		{randomBlock{}, 0, 0, randomBlock{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{randomBlock{ones, ones, ones, ones}, ones, ones, randomBlock{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{randomBlock{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0xa4093822, 0x299f31d0, randomBlock{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		r := NewRandom(uint64(c.key1)<<32|uint64(c.key0), int(uint64(c.counter.d)<<32|uint64(c.counter.c)))
		r.counter.a, r.counter.b = c.counter.a, c.counter.b
		if got := (randomBlock{r.Uint32(), r.Uint32(), r.Uint32(), r.Uint32()}); got != c.want {
			t.Errorf("counter %x: got %x, want %x", c.counter, got, c.want)
		}
	}
}

// TestDistributions applies the Kolmogorov-Smirnov test, along one stream and across streams.
func TestDistributions(t *testing.T) {
	const n = 20000
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	const large = 3 << 61 // without rejection, a third of the results would be more likely than the rest
	for name, uniform := range map[string]func(*Random) float64{
		"Uint32":       func(r *Random) float64 { return float64(r.Uint32()) / (1 << 32) },
		"Uint64":       func(r *Random) float64 { return float64(r.Uint64()) / (1 << 64) },
		"IntN":         func(r *Random) float64 { return float64(r.IntN(large)) / large },
		"IntN mod 3":   func(r *Random) float64 { return (float64(r.IntN(large)%3) + r.Float64()) / 3 },
		"Float32":      func(r *Random) float64 { return float64(r.Float32()) },
		"Float64":      (*Random).Float64,
		"NormFloat32":  func(r *Random) float64 { return normal(float64(r.NormFloat32())) },
		"NormFloat64":  func(r *Random) float64 { return normal(r.NormFloat64()) },
		"a pair's sum": func(r *Random) float64 { return normal(float64(r.NormFloat32()+r.NormFloat32()) / math.Sqrt2) },
	} {
		along, across, stream := make([]float64, n), make([]float64, n), NewRandom(7, 0)
		for i := range n {
			along[i], across[i] = uniform(&stream), uniform(new(NewRandom(8, i)))
		}
		for _, sample := range [][]float64{along, across} {
			slices.Sort(sample)
			distance := 0.0
			for i, x := range sample {
				distance = max(distance, math.Abs(x-(float64(i)+0.5)/n))
			}
			if !(distance*math.Sqrt(n) < 1.95) { // a true sample passes with a probability of 0.999
				t.Errorf("%s is %.4f from its distribution", name, distance)
			}
		}
	}
}

func TestBoxMullerIsAccurate(t *testing.T) {
	r := NewRandom(1, 0)
	for i := range 5000 {
		u, v := float64(float32(math.Ldexp(1-r.Float64()/2, -i%34))), float64(r.Float32())
		if i == 0 {
			u = 1
		}
		radius := math.Sqrt(-2 * math.Log(u))
		sine, cosine := math.Sincos((v - 0.5) * math.Pi / 2)
		near := func(x, y, limit float64) bool { return math.Hypot(x-radius*cosine, y-radius*sine) <= limit*radius }
		if x, y := boxMuller(u, v, 0, true); !near(x, y, 4*0x1p-52) {
			t.Fatalf("float64 %v, %v: got %v, %v; want %v, %v", u, v, x, y, radius*cosine, radius*sine)
		}
		if x, y := boxMuller(float32(u), float32(v), 0, false); !near(float64(x), float64(y), 4*0x1p-23) {
			t.Fatalf("float32 %v, %v: got %v, %v; want %v, %v", u, v, x, y, radius*cosine, radius*sine)
		}
	}
}
