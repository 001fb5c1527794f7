package kernel_test

import (
	"cmp"
	"math"
	"math/bits"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

type counter struct {
	total int32
	last  [3]int32
}

func newCounter(start int32) *counter { return &counter{total: start} }

func (c *counter) add(x int32) int32 {
	c.total += x
	c.last = [3]int32{x, c.last[0], c.last[1]}
	return c.total
}

// spoiled changes only its own copy of the receiver.
func (c counter) spoiled(other *counter) int32 {
	other.last[0] += 100
	c.total *= 2
	return c.total + c.last[0]
}

type namedCounter struct {
	id int32
	counter
}

func swap[T any](a, b *T) { *a, *b = *b, *a }

func tail(x []int32) []int32 {
	if len(x) > 2 {
		return x[2:]
	}
	return x[1:]
}

func pointers(i int, y [][12]int32, x []int32) {
	out := &y[i]
	c := newCounter(x[i])
	out[0] = c.add(1) + c.add(2)
	before := *c
	out[1] = c.spoiled(c)
	if before != *c && before.last != c.last && before == (counter{x[i] + 3, [3]int32{2, 1}}) {
		out[2] = 1
	}
	var all [3]namedCounter
	for j := range all {
		all[j].id = int32(j)
		all[j].add(int32(i + j))
	}
	swap(&all[0], &all[i%3])
	best := &all[0]
	for j := range all {
		if all[j].total > best.total {
			best = &all[j]
		}
	}
	best.id *= 7
	out[3], out[4] = all[0].id+all[1].id+all[2].id, all[0].last[0]
	bound, add := before.spoiled, (*counter).add
	before.total = -1
	out[5] = bound(c) + add(&before, 5)
	n := new(int32)
	for _, v := range tail(c.last[:]) {
		func() { *n += v + 1 }()
	}
	at := int32(6)
	out[at], at = *n, 7
	swap(&out[at], &at)
	rest := tail(out[6:])
	rest[0], rest[1] = int32(len(rest)), []int32{4, 5, 6}[i%3]
	for j, v := range out {
		if j == 0 {
			out[10] = 9
		}
		out[11] += v
	}
}

func TestPointersAndMethods(t *testing.T) {
	const n = 9
	equalsLoop(t, pointers, n, func() []any { return []any{make([][12]int32, n), ramp[int32](n, 3, 2)} })
}

func copies(i int, y [][8]int32, counters []counter, x []int32) {
	all := y[i][:]
	n := copy(all, x[i:])
	copy(all[i%3:], all[1:]) // to the left, in place or to the right
	if i%2 == 0 && copy(all, x) > 0 {
		clear(all[6:])
	}
	var own [3]counter
	for j := range own {
		own[j].add(all[j] + int32(n))
	}
	copy(own[1:], own[:])
	clear(own[:i%2])
	switch own[0] {
	case counter{}:
		own[2].total = -1
	case own[2], own[1]:
		own[2].total = -2
	}
	copy(counters[i*3:], own[:])
}

func TestCopyClearAndSwitchOnStructs(t *testing.T) {
	const n = 12
	equalsLoop(t, copies, n, func() []any { return []any{make([][8]int32, n), make([]counter, 3*n-1), ramp[int32](n+2, 3, 2)} })
}

type number interface{ ~int32 | ~float32 }

type pair[A, B any] struct {
	first  A
	second B
}

func (p pair[A, B]) flipped() pair[B, A] { return pair[B, A]{p.second, p.first} }

type stack[T any] struct {
	items [4]T
	n     int
}

func (s *stack[T]) push(x T) { s.items[s.n] = x; s.n++ }
func (s *stack[T]) pop() T   { s.n--; return s.items[s.n] }

func mean[S ~[]T, T number](x S) T {
	type running struct{ sum T }
	var r running
	for _, v := range x {
		r.sum += v
	}
	return r.sum / 4 * T(2)
}

func clamp[T cmp.Ordered](x, low, high T) T { return min(max(x, low), high) }

func twice[T any](f func(T) T, x T) T { return f(f(x)) }

type metres float32

func (m metres) area() float32 { return float32(m * m) }

type rectangle struct{ w, h float32 }

func (r rectangle) area() float32 { return r.w * r.h }

func doubleArea[S interface{ area() float32 }](s S) float32 { return 2 * s.area() }

func generics(i int, y []pair[int32, float32], whole []int32, lengths []metres) {
	var s stack[pair[float32, int32]]
	s.push(pair[float32, int32]{float32(mean(lengths[i : i+4])), mean(whole[i : i+4])})
	s.push(pair[float32, int32]{doubleArea(lengths[i]) + doubleArea(rectangle{2, 3}), int32(cmp.Compare(i, 2))})
	a, b := s.pop().flipped(), s.pop().flipped()
	y[i].first = a.first + twice(func(x int32) int32 { return clamp[int32](2*x, 9, 40) }, b.first)
	y[i].second = a.second + clamp(b.second, 0, 12)
}

func TestGenericHelpers(t *testing.T) {
	equalsLoop(t, generics, 5, func() []any {
		return []any{make([]pair[int32, float32], 5), ramp[int32](8, 1, 3), []metres{1, 2, 4, 8, 3, 5, 7, 9}}
	})
}

var (
	crcTable = makeCRCTable()
	steps    = [...]struct{ dx, dy int32 }{{1, 0}, {0, 1}, 3: {dy: -1}}
	primes   = []uint16{2, 3, 5, 7, 65521}
	origin   = rectangle{w: 0.5, h: 2}
)

func makeCRCTable() (table [256]uint32) {
	for i := range table {
		c := uint32(i)
		for range 8 {
			c = c>>1 ^ 0xedb88320*(c&1)
		}
		table[i] = c
	}
	return table
}

func sumOf(x []uint16) (sum uint16) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func tables(i int, y []uint32) {
	own := steps
	own[0].dx = 5
	for j, step := range steps {
		y[i] += uint32(step.dx*own[j].dx + 3*step.dy*int32(j))
	}
	y[i] ^= crcTable[uint8(i*7)] + uint32(sumOf(primes[i%5:])) + uint32(origin.area())
}

func TestPackageLevelTables(t *testing.T) {
	if len(primes) != 5 || crcTable[1] != 0x77073096 { // reading a table outside the kernel leaves it constant
		t.Fatal("the tables are wrong")
	}
	equalsLoop(t, tables, 40, func() []any { return []any{make([]uint32, 40)} })
}

var gains = [2]float32{1, 2}

func amplify(i int, y []float32) { y[i] = gains[i] }

func TestATableThatChangesIsRefused(t *testing.T) {
	gains[0]++
	_, err := kernel.New(amplify)
	wantError(t, err, "gains may be changed at ")
}

func shortIntegers(i int, y []int16, u []uint16, small []int8, wide []int, scale int16, shift uint16) {
	x := y[i] * scale
	y[i] += x/-1 - x>>3 + int16(small[i])<<9 + int16(float32(i)*-1.5)
	u[i] = ^u[i]*shift>>2 + uint16(x) - 65535
	small[i] = -small[i]*int8(x) + int8(u[i])%5
	wide[i] = int(x) + int(uint16(x)) + int(uint64(small[i])>>40)
}

func TestShortIntegersWrap(t *testing.T) {
	equalsLoop(t, shortIntegers, 4, func() []any {
		return []any{[]int16{-32768, 32767, -77, 1234}, []uint16{0, 65535, 300, 9}, []int8{-128, 127, -1, 50}, make([]int, 4), int16(-301), uint16(40000)}
	})
	k, s := devtest.Must(kernel.New("func k(i int, y []int16, a int8) { y[i]++ }")), devtest.Open(t, "cpu")
	wantError(t, k.Run(t.Context(), s, 1, []int16{0}, -129), "-129 is out of its range")
	tensor := devtest.Must(s.Upload(t.Context(), []int32{1, 32768}))
	defer tensor.Release()
	wantError(t, k.Run(t.Context(), s, 1, tensor, 0), "element 1 is 32768, which int16 cannot hold")
}

func wideProducts(i int, y [][4]uint64, z [][2]float64, seed uint64) {
	a := seed * uint64(2*i+1)
	high, low := bits.Mul64(a, ^seed)
	sum, carry := bits.Add64(high, low, uint64(i&1))
	difference, borrow := bits.Sub64(high, low, carry)
	upper, lower := bits.Mul32(uint32(a), uint32(a>>32))
	y[i] = [4]uint64{high, sum + carry, bits.Reverse64(difference) + borrow, uint64(upper)<<32 | uint64(bits.ReverseBytes32(lower))}
	x := float64(a>>11) * 0x1p-50
	z[i] = [2]float64{math.FMA(x, x, -float64(x*x)), math.FMA(x, 0.1, float64(i))}
}

func TestExactProducts(t *testing.T) {
	const n = 50
	equalsLoop(t, wideProducts, n, func() []any { return []any{make([][4]uint64, n), make([][2]float64, n), uint64(0x9e3779b97f4a7c15)} })
}

func TestErrorFunction(t *testing.T) {
	k := devtest.Must(kernel.New(`func k(i int, y [][4]float64, x []float32) {
		v := float64(x[i])
		y[i] = [4]float64{math.Erf(v), math.Erfc(v), float64(float32(math.Erf(float64(x[i])))), float64(float32(math.Erfc(float64(x[i]))))}
	}`))
	x := append(ramp[float32](900, -7, 0.0371), 0, 1, -1, 1e-20, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if !s.Info().F64 {
			t.Skip("the adapter has no float64")
		}
		y := make([][4]float64, len(x))
		if err := k.Run(t.Context(), s, len(x), y, x); err != nil {
			t.Fatal(err)
		}
		for i, row := range y {
			for j, got := range row {
				want := []float64{math.Erf(float64(x[i])), math.Erfc(float64(x[i]))}[j%2]
				// Near 1, Erfc is the difference of numbers that are six times its size.
				limit := []float64{8*0x1p-52*math.Abs(want) + 0x1p-1022, 8*0x1p-23*math.Abs(want) + 0x1p-126}[j/2]
				if math.Abs(got-want) > limit || math.IsNaN(got) != math.IsNaN(want) {
					t.Fatalf("result %d of %v: got %v, want %v", j, x[i], got, want)
				}
			}
		}
	})
}

type draws struct {
	word            uint32
	long            uint64
	die, large      int
	uniform, normal [3]float32
}

func draw(i int, y []draws, seed uint64) {
	r, d := kernel.NewRandom(seed, i), &y[i]
	d.word, d.long, d.die, d.large = r.Uint32(), r.Uint64(), r.IntN(6), r.IntN(3<<61)
	for j := range 3 {
		d.uniform[j], d.normal[j] = r.Float32(), r.NormFloat32()
	}
}

func drawFloat64(i int, y [][2]float64, seed uint64) {
	r := kernel.NewRandom(seed, -i)
	y[i] = [2]float64{r.Float64(), r.NormFloat64()}
}

func TestRandomNumbersHaveTheSameBitsEverywhere(t *testing.T) {
	const n, seed = 1000, uint64(1<<63 + 12345)
	equalsLoop(t, draw, n, func() []any { return []any{make([]draws, n), seed} })
	equalsLoop(t, drawFloat64, n, func() []any { return []any{make([][2]float64, n), seed} })
}

func TestPanicIsAnErrorWithItsLine(t *testing.T) {
	k := devtest.Must(kernel.New("func k(i int, y []int, n int) {\nif n > 9 { panic(\"too many\") }\nr := kernel.NewRandom(1, i); y[i] = r.IntN(n) }"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		wantError(t, k.Run(t.Context(), s, 1, []int{0}, 10), "line 2: panic: too many")
		wantError(t, k.Run(t.Context(), s, 1, []int{0}, 0), "line 3: panic: the argument of IntN is not positive")
	})
}
