package kernel_test

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

type point struct{ x, y float32 }

func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) times(a float32) point { return point{float32(a * p.x), float32(a * p.y)} }

type ball struct {
	alive     bool
	at, speed point
	_         [3]byte
	hits      int16
	trail     [2]point
	ID        uint64
}

type world struct {
	wind   point
	walls  [2]float32
	bounce bool
	counts []int32
}

// roll reads one field of another index's ball, and writes other fields of its own.
func roll(i int, balls []ball, w world) {
	b := &balls[i]
	if !b.alive {
		return
	}
	next := b.at.plus(b.speed).plus(balls[(i+1)%len(balls)].at.times(0.25))
	b.trail[0], b.trail[1] = next, b.trail[0]
	b.speed = b.speed.plus(w.wind)
	if side := i % 2; w.bounce && next.x > w.walls[side] {
		b.hits -= 20000
		w.counts[side]++
	}
}

func someBalls(n int) []ball {
	balls := make([]ball, n)
	for i := range balls {
		x := float32(i)
		balls[i] = ball{alive: i%5 != 0, at: point{x, -x}, speed: point{1, x / 2}, hits: -20000, trail: [2]point{{x, 7}}, ID: 1<<40 + uint64(i)}
	}
	return balls
}

func someWorld() world { return world{point{0.5, -1}, [2]float32{3, 20}, true, make([]int32, 2)} }

func TestStructsAsParametersAndElements(t *testing.T) {
	const n = 1100 // more than one block of the copies to and from the columns
	equalsLoop(t, roll, n, func() []any { return []any{someBalls(n), someWorld()} })
}

// A record is wide, so that a few thousand are copied in several pieces.
type record struct {
	flag   uint8
	values [255]int16
}

func mark(i int, long, short []record, seen []int32) {
	long[i].flag += short[i%len(short)].flag
	long[i].values[i%255]--
	if i < len(short) {
		short[i].values[0] += 2
	}
	seen[i] = int32(long[i].values[1])
}

func TestStructsAreCopiedInPieces(t *testing.T) {
	const n = 2503
	records := func(n int) []record {
		list := make([]record, n)
		for i := range list {
			list[i].flag, list[i].values[1] = uint8(i%251), int16(-i)
		}
		return list
	}
	equalsLoop(t, mark, n, func() []any { return []any{records(n), records(1101), make([]int32, n)} })
	k := devtest.Must(kernel.New("func k(i int, y []struct{ flag uint8 }) { y[i].flag = 1 }"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		wantError(t, k.Run(t.Context(), s, 1, []record{}), "out of range for length 0")
	})
}

func TestStructsStayOnTheDevice(t *testing.T) {
	const n = 20
	k, want := devtest.Must(kernel.New(roll)), someBalls(n)
	for i := range 2 * n {
		roll(i%n, want, someWorld())
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		balls := devtest.Must(kernel.Upload(t.Context(), s, someBalls(n)))
		defer balls.Release()
		for range 2 {
			if err := k.Run(t.Context(), s, n, balls, someWorld()); err != nil {
				t.Fatal(err)
			}
		}
		got := make([]ball, n)
		if err := balls.Read(t.Context(), got); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
		wantError(t, balls.Read(t.Context(), got[1:]), "the field alive is not a tensor of 19 bool")
	})
}

func TestStructsAreComparedByField(t *testing.T) {
	k := devtest.Must(kernel.New(roll))
	input := func(n int) (int, []any) { return n, []any{someBalls(n), someWorld()} }
	options := []compare.Option{compare.Devices("cpu"), compare.Repeats(2)}
	if result, err := compare.Run(t.Context(), k.Workload(input, 50), options...); err != nil || !result.Passed() {
		t.Errorf("%v\n%v", err, result)
	}
	wrong := func(n int, balls []ball, w world) {
		for i := range n {
			roll(i, balls, w)
		}
		balls[3].trail[1].y++
	}
	if result, _ := compare.Run(t.Context(), k.WorkloadAgainst(wrong, input, 50), options...); result == nil || result.Passed() {
		t.Errorf("a wrong field passed:\n%v", result)
	}
}

const turn = `
type point struct{ x, y float32 }
func turn(i int, points []point, by struct{ scale [2]float32 }) { points[i] = point{-points[i].y * by.scale[0], points[i].x * by.scale[1]} }`

func TestOtherFormsOfStructs(t *testing.T) {
	k, by := devtest.Must(kernel.New(turn)), kernel.Fields{"scale": []int{1, 10}}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		sc := array.On(t.Context(), s)
		defer sc.Release()
		rows, x, y := sc.Upload([]float32{1, 2, 3, 4}, 2, 2), []float32{1, 3}, sc.Upload([]float32{2, 4})
		for _, points := range []any{rows, kernel.Fields{"x": x, "y": y}} {
			if err := k.Run(t.Context(), s, 2, points, by); err != nil {
				t.Fatal(err)
			}
		}
		got := slices.Concat(devtest.Must(rows.Float32s()), x, devtest.Must(y.Float32s()))
		if want := []float32{-2, 10, -4, 30, -2, -4, 10, 30}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	s, one := devtest.Open(t, "cpu"), []float32{1}
	for want, args := range map[string][]any{
		"points []point: the field y is missing":     {kernel.Fields{"x": one}, by},
		"points.x has 1 elements and points.y has 2": {kernel.Fields{"x": one, "y": []float32{1, 2}}, by},
		"points.x and points.y are the same data":    {kernel.Fields{"x": one, "y": one}, by},
		"want a tensor or a slice of float32":        {[]struct{ x, y float64 }{}, by},
		"has no field x":                             {[]rectangle{}, by},
		"want a slice of structs":                    {1, by},
		"want a struct, or its fields by name":       {[]point{}, 1},
		"got 1 values; want 2":                       {[]point{}, kernel.Fields{"scale": one}},
		"got 3 values; want 2":                       {[]point{}, kernel.Fields{"scale": [3]int{}}},
	} {
		wantError(t, k.Run(t.Context(), s, 0, args...), want)
	}
}

// TestManySlices passes more slices than any GPU binds, so that some must share a binding.
func TestManySlices(t *testing.T) {
	const n, perType = 37, 9
	var fields, body strings.Builder
	for j := range perType {
		fmt.Fprintf(&fields, "a%d float32; b%[1]d uint8; c%[1]d int; d%[1]d float32\n", j)
		fmt.Fprintf(&body, "p.a%d += p.d%[1]d; p.b%[1]d += %[1]d; p.c%[1]d = 2*p.c%[1]d + 1\n", j)
	}
	k := devtest.Must(kernel.New(fmt.Sprintf("type wide struct{%s}\nfunc k(i int, y []wide, order []int32) { p := &y[order[i]]\n%s}", &fields, &body)))
	order := ramp[int32](n, n-1, -1)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		got, want := kernel.Fields{}, kernel.Fields{}
		for j := range perType {
			name := strconv.Itoa(j)
			got["a"+name], got["d"+name] = ramp[float32](n, 0, 1), ramp[float32](n, float64(j), 2)
			want["a"+name], want["d"+name] = ramp[float32](n, float64(j), 3), ramp[float32](n, float64(j), 2)
			got["b"+name], want["b"+name] = slices.Repeat([]uint8{7}, n), slices.Repeat([]uint8{uint8(7 + j)}, n)
			got["c"+name], want["c"+name] = slices.Repeat([]int{j << 40}, n), slices.Repeat([]int{j<<41 + 1}, n)
		}
		if err := k.Run(t.Context(), s, n, got, order); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
