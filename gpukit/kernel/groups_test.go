package kernel_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// treeSum has a Threads loop whose count is a variable, and a store outside the loops.
func treeSum(g int, sums, x []int32) {
	var part [64]int32
	for t := range kernel.Threads(64) {
		part[t] = x[g*64+t]
	}
	for half := 32; half > 0; half /= 2 {
		for t := range kernel.Threads(half) {
			part[t] += part[t+half]
		}
	}
	sums[g] = part[0]
}

// mirrorTile has nested Threads loops, an array that is declared in a loop, and one for each thread.
func mirrorTile(g int, y, x []int32) {
	var own [8][8][3]int32
	for pass := range 2 {
		var tile [8][8]int32
		for row := range kernel.Threads(8) {
			start := g*64 + row*8
			for column := range kernel.Threads(8) {
				if (row+column)%3 == pass {
					continue
				}
				tile[row][column] = x[start+column]
			}
		}
		for row := range kernel.Threads(8) {
			for column := range kernel.Threads(8) {
				for j := range 3 {
					own[row][column][j] += tile[column][(row+j)%8]
				}
			}
		}
	}
	for t := range kernel.Threads(64) {
		y[g*64+t] = own[t/8][t%8][0] - 2*own[t/8][t%8][1] + 3*own[t/8][t%8][2]
	}
}

// raggedTranspose has tests and reads between its nested Threads loops.
func raggedTranspose(g int, y, x, offsets []int32, rows, columns int) {
	top, left := g/3*8, g%3*8
	var tile [8][8]int32
	for r := range kernel.Threads(8) {
		if top+r >= rows {
			continue
		}
		offset, signs := offsets[top+r], [2]int32{1, -1}
		for c := range kernel.Threads(8) {
			if left+c < columns {
				tile[r][c] = offset + signs[c%2]*x[(top+r)*columns+left+c]
			}
		}
	}
	for c := range kernel.Threads(8) {
		if column := left + c; column < columns {
			for r := range kernel.Threads(8) {
				if top+r >= rows {
					continue
				}
				y[column*rows+top+r] = tile[r][c]
			}
		}
	}
}

func TestCodeBetweenNestedThreads(t *testing.T) {
	const rows, columns = 13, 19
	equalsLoop(t, raggedTranspose, 6, func() []any {
		return []any{make([]int32, rows*columns), ramp[int32](rows*columns, 1, 3), ramp[int32](rows, 5, 1000), rows, columns}
	})
}

func TestForgottenGridIsSuggested(t *testing.T) {
	k, s := devtest.Must(kernel.New("func k(row, column int, y []int32) { y[row*2+column] = 1 }")), devtest.Open(t, "cpu")
	wantError(t, k.Run(t.Context(), s, 4, make([]int32, 4)), "not 1; if the function starts with 2 indices")
	if err := k.Run(t.Context(), s, 4); err == nil || strings.Contains(err.Error(), "grid") {
		t.Errorf("got %v; want an error that suggests no grid", err)
	}
}

// settle has variables that threads change, serial loops, an early return, and threads that pass values
// through a slice.
func settle(g int, y, x []int32) {
	if g%3 == 2 {
		y[g*64] = -1
		return
	}
	var values [64]int32
	var steps int32
	for t := range kernel.Threads(64) {
		values[t] = x[g*64+t]
	}
	for {
		var large int32
		for t := range kernel.Threads(64) {
			if values[t] > 20 {
				values[t] /= 2
				large++
			}
		}
		if large == 0 {
			break
		}
		steps += large
	}
	for i := 1; i < 64; i++ {
		values[i] += values[i-1]
	}
	for t := range kernel.Threads(64) {
		y[g*64+t] = values[t] + steps
	}
	first := y[g*64+5]
	for t := range kernel.Threads(32) {
		y[g*64+t] -= y[g*64+63-t] - first
	}
}

// shuffle writes to positions that depend on the data, so a GPU must check them as it runs.
func shuffle(g int, y, x []int32) {
	var moved [64]int32
	by := x[g*64]
	for t := range kernel.Threads(64) {
		moved[t^int(by&63)] = x[g*64+t]
	}
	for t := range kernel.Threads(64) {
		y[g*64+(t+int(by))%64] = moved[t]
	}
}

// extremes uses every atomic function in a way whose result does not depend on the order.
func extremes(g int, y, x []int32) {
	var cells [6]int32
	var flags [2]uint32
	var wide int64
	low, high, sum := float32(1e9), float32(0), float32(0)
	cells[2] = -1
	for t := range kernel.Threads(64) {
		v := x[g*64+t]
		kernel.Min(&cells[0], v-500)
		kernel.Max(&cells[1], v-500)
		kernel.And(&cells[2], v|0x55)
		atomic.OrUint32(&flags[0], 1<<(v%32))
		kernel.Max(&flags[1], uint32(-v))
		kernel.Min(&low, float32(v))
		kernel.Max(&high, float32(v))
		sum += float32(v)
		wide -= int64(v) << 28
		if kernel.CompareAndSwap(&cells[3], 0, 7) {
			y[1] += 1
		}
		kernel.Add(&cells[5], kernel.Add(&cells[4], 1))
		kernel.Max(&y[0], v-2000)
		atomic.OrInt32(&y[2], v)
		kernel.Store(&y[3], 9)
		if atomic.CompareAndSwapInt32(&y[4], 0, 1) {
			y[5] += kernel.Load(&y[4]) + kernel.Swap(&y[6], 3)
		}
	}
	for i, v := range [...]int32{int32(flags[0]), int32(flags[1]), int32(low), int32(high), int32(sum), int32(wide >> 20)} {
		y[16+g*12+i], y[22+g*12+i] = v, cells[i]
	}
}

func groupInput(groups int) (int, []any) {
	random, x := rand.New(rand.NewPCG(1, 2)), make([]int32, 64*groups)
	for i := range x {
		x[i] = random.Int32N(1000)
	}
	return groups, []any{make([]int32, len(x)), x}
}

func TestGroupsAgreeWithGo(t *testing.T) {
	for _, f := range []func(int, []int32, []int32){treeSum, mirrorTile, settle, shuffle, extremes} {
		k := devtest.Must(kernel.New(f))
		groups, args := groupInput(7)
		x, want := args[1].([]int32), args[0].([]int32)
		for g := range groups {
			f(g, want, x)
		}
		t.Run(k.Name(), func(t *testing.T) {
			devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
				got := make([]int32, len(want))
				err := k.Run(t.Context(), s, groups, got, x)
				if errors.Is(err, errors.ErrUnsupported) && !strings.EqualFold(s.Info().Driver, "vulkan") && strings.Contains(err.Error(), "compare-and-swap") {
					t.Skip(err)
				}
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("%v\ngot  %v\nwant %v", err, got[:100], want[:100])
				}
			})
		})
	}
}

// Each group reserves a run of the output, and each thread takes a place in that run.
func TestPositionsComeFromAtomics(t *testing.T) {
	k := devtest.Must(kernel.New(`func keepOdd(g int, kept, count, x []int32) {
		var found int32
		var place [64]int32
		for t := range kernel.Threads(64) {
			if x[g*64+t]%2 == 1 { place[t] = kernel.Add(&found, 1) }
		}
		end := kernel.Add(&count[0], found)
		for t := range kernel.Threads(64) {
			if place[t] > 0 { kept[end-place[t]] = x[g*64+t] }
		}
	}`))
	groups, args := groupInput(9)
	x := args[1].([]int32)
	want := slices.DeleteFunc(slices.Sorted(slices.Values(x)), func(v int32) bool { return v%2 == 0 })
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		kept, count := make([]int32, len(x)), []int32{0}
		err := k.Run(t.Context(), s, groups, kept, count, x)
		if got := slices.Sorted(slices.Values(kept[:count[0]])); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

// No two indices add to one element with +=, but that addition must still be atomic.
func TestSumsMixWithOtherAtomics(t *testing.T) {
	k := devtest.Must(kernel.New("func k(i int, y []int32) { y[i] += 2; kernel.Or(&y[0], 1) }"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		y := make([]int32, 3)
		if err := k.Run(t.Context(), s, 3, y); err != nil || !slices.Equal(y, []int32{3, 2, 2}) {
			t.Errorf("got %v, %v", y, err)
		}
	})
}

func TestThreadsPassFloat64sThroughASlice(t *testing.T) {
	k := devtest.Must(kernel.New(`func k(g int, y []float64) {
		for t := range kernel.Threads(2) { y[t] /= 3 }
		for t := range kernel.Threads(2) { y[2+t] = -y[1-t] }
	}`))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		y := []float64{0x3p-1000, -0.75, 0, 0}
		if err := k.Run(t.Context(), s, 1, y); err != nil || !slices.Equal(y, []float64{0x1p-1000, -0.25, 0.25, -0x1p-1000}) {
			t.Errorf("got %v, %v", y, err)
		}
	})
}

// A race gives the result of the Go loop on the CPU, and an error everywhere else.
func TestRacesInAGroupAreNeverSilent(t *testing.T) {
	for _, race := range []struct {
		loop, report string
		want         []int32
	}{
		{"v := a[max(t-1, 0)]\na[t] = v + 1", "line 4: thread 1 reads a[0], which thread 0 writes on line 5, in group 0", []int32{1, 2, 3, 4}},
		{"\nlast = last*2 + int32(t)\na[t] = last", "line 5: thread 1 reads last, which thread 0 writes on line 5", []int32{0, 1, 4, 11}},
		{"a[3-t]++\na[0] *= 2", "line 5: thread 1 reads a[0], which thread 0 writes on line 5", []int32{2, 1, 1, 1}},
		{"y[4+t] = y[3+t] + 2\na[t] = y[4+t]", "line 4: thread 1 reads y[4], which thread 0 writes on line 4", []int32{2, 4, 6, 8}},
	} {
		k := devtest.Must(kernel.New("func k(g int, y []int32) {\nvar a [4]int32; var last int32\nfor t := range kernel.Threads(4) {\n" +
			race.loop + "\n}\nfor t := range kernel.Threads(4) { y[t] = a[t] }\n}"))
		devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
			y := make([]int32, 8)
			switch err := k.Run(t.Context(), s, 1, y); s.Info().Device {
			case "reference":
				wantError(t, err, race.report, "separate loops")
				if strings.Contains(err.Error(), "inside the loop") != strings.Contains(race.loop, "last") {
					t.Errorf("the advice does not suit the race: %v", err)
				}
			case "cpu":
				if err != nil || !slices.Equal(y[:4], race.want) {
					t.Errorf("%s: got %v, %v; want %v", race.loop, y, err, race.want)
				}
			default:
				wantError(t, err, "another thread of its group")
			}
		})
	}
}

// After the failure the loop would never end, if the other threads went on.
func TestAFailedThreadEndsItsGroup(t *testing.T) {
	k := devtest.Must(kernel.New(`func k(g int, y, x []int32) {
		var done [64]bool
		for !done[40] {
			for t := range kernel.Threads(64) {
				for j := range 2 { done[t] = x[t*j] == 0 }
			}
		}
		y[g] = 1
	}`))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		x := make([]int32, 64)
		x[0] = 1
		if y := []int32{0, 0}; k.Run(t.Context(), s, 2, y, x) != nil || y[1] != 1 {
			t.Error("the launch within bounds failed")
		}
		wantError(t, k.Run(t.Context(), s, 2, make([]int32, 2), x[:40]), "line 5: x[t * j]: index", "is out of range for length 40")
		wantError(t, k.Run(t.Context(), s, 2, make([]int32, 1), x), "line 8: y[g]: index 1 is out of range")
	})
}

func TestMisusedThreadsAreRefused(t *testing.T) {
	for body, want := range map[string]string{
		"for t := range kernel.Threads(8) {\nif t > 2 { return } }":                                                   "line 2: this return would stop the other threads",
		"for range kernel.Threads(8) { break }":                                                                       "this break would stop",
		"outer: for { for range kernel.Threads(8) { continue outer } }":                                               "this continue would stop",
		"for range kernel.Threads(2000) {}":                                                                           "1 to 1024 threads",
		"for range kernel.Threads(64) { for range kernel.Threads(64) {} }":                                            "1 to 1024 threads",
		"for range kernel.Threads(g) {}":                                                                              "must have a constant count",
		"y[0] = int32(kernel.Threads(8))":                                                                             "only for ranging over",
		"for range kernel.Threads(8) { for range kernel.Threads(8) {}; y[0]++ }":                                      "last statement",
		"for range kernel.Threads(8) { y[0]++; for range kernel.Threads(8) {} }":                                      "may only declare and test",
		"for r := range kernel.Threads(8) { v := y[r]; for range kernel.Threads(8) { y[r] += v } }":                   "nothing that this loop changes",
		"var n int32; for range kernel.Threads(8) { if n < 3 { for range kernel.Threads(8) { n++ } } }":               "nothing that this loop changes",
		"for range kernel.Threads(8) { var a [20]int32; for c := range kernel.Threads(8) { a[c] = 1; y[c] = a[0] } }": "nothing that this loop changes",
		"for r := range kernel.Threads(8) { if r > 0 { for range kernel.Threads(8) {} } else { y[0]++ } }":            "last statement",
		"for range kernel.Threads(8) { var n int32; for range kernel.Threads(8) { n++; y[0] = n } }":                  "nothing that this loop changes",
		"var a, b [40000]int32; for t := range kernel.Threads(8) { a[t] = b[t] }":                                     "smaller tiles",
	} {
		_, err := kernel.New("func k(g int, y []int32) { " + body + " }")
		wantError(t, err, want)
	}
	s := devtest.Open(t, "reference")
	k := devtest.Must(kernel.New("func k(g int, y []int32, n int) { for range kernel.Threads(8) {}; for t := range kernel.Threads(n) { y[t] = 1 } }"))
	wantError(t, k.Run(t.Context(), s, 1, make([]int32, 9), 9), "9 threads are more than the group's 8")
}

func TestWhatAGPULacksIsUnsupported(t *testing.T) {
	large := devtest.Must(kernel.New("func k(g int, y []int32) { var a [30000]int32; for t := range kernel.Threads(8) { a[t] = 1 }; y[0] = a[7] }"))
	wide := devtest.Must(kernel.New("func k(i int, y []int64) { kernel.Max(&y[0], int64(i+1)<<40) }"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		device, y, z := s.Info().Device, []int32{0}, []int64{0}
		if err := large.Run(t.Context(), s, 1, y); device == "webgpu" || device == "cuda" {
			wantError(t, err, "shared arrays take 1200")
		} else if err != nil || y[0] != 1 {
			t.Errorf("got %v, %v", y, err)
		}
		if err := wide.Run(t.Context(), s, 5, z); device == "webgpu" && errors.Is(err, errors.ErrUnsupported) {
			wantError(t, err, "y has 64 bits", "use int32")
		} else if err != nil || z[0] != 5<<40 {
			t.Errorf("got %v, %v", z, err)
		}
	})
}

func label(layer int, row int32, column uint32, y []int32, rows, columns int) {
	y[(layer*rows+int(row))*columns+int(column)] = int32(100*layer) + 10*row + int32(column)
}

func TestGrids(t *testing.T) {
	k := devtest.Must(kernel.New(label))
	input := func(n int) ([]int, []any) { return []int{n, 3, 5}, []any{make([]int32, n*15), 3, 5} }
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		grid, args := input(4)
		if err := k.RunGrid(t.Context(), s, grid, args...); err != nil || args[0].([]int32)[2*15+1*5+4] != 214 {
			t.Errorf("got %v, %v", args[0], err)
		}
		y := make([]int32, 30) // with two dimensions, the third index is an argument
		if err := k.RunGrid(t.Context(), s, []int{2, 3}, 4, y, 3, 5); err != nil || y[29] != 124 || y[28] != 0 {
			t.Errorf("got %v, %v", y, err)
		}
		if err := k.RunGrid(t.Context(), s, []int{1 << 30, 0, 1 << 30}, y, 3, 5); err != nil {
			t.Error(err)
		}
	})
	loop := func(layers int, rows int32, columns uint32, y []int32, _, _ int) {
		for i := range y {
			label(i/15%layers, int32(i/5)%rows, uint32(i)%columns, y, 3, 5)
		}
	}
	for _, w := range []compare.Workload{k.GridWorkload(input, 4), k.GridWorkloadAgainst(loop, input, 4)} {
		if r, err := compareOn(t.Context(), "cpu", w); err != nil || !r.Passed() {
			t.Errorf("%v\n%v", err, r)
		}
	}
	s, y := devtest.Open(t, "cpu"), make([]int32, 15)
	wantError(t, k.RunGrid(t.Context(), s, []int{1, 1, 1, 1}, y, 3, 5), "4 dimensions")
	wantError(t, k.RunGrid(t.Context(), s, []int{1, -3, -5}, y, 3, 5), "no extent may be negative")
	wantError(t, k.RunGrid(t.Context(), s, []int{1 << 20, 1 << 22, 1 << 22}, y, 3, 5), "up to 2147483647 points")
	wantError(t, k.RunGrid(t.Context(), s, []int{1, 3, 5}, y, 3), "takes the 3 arguments [y []int32 rows int columns int], not 2")
	wantError(t, devtest.Must(kernel.New(halve)).RunGrid(t.Context(), s, []int{2, 2}, y, y), "must start with 2 indices")
}

func TestPrintln(t *testing.T) {
	k := devtest.Must(kernel.New(`func k(g int, x []float32) {
		println("group", g, int64(g-1)<<40)
		for t := range kernel.Threads(3) { print(t, ":", x[g*3+t], " ") }
		for t := range kernel.Threads(2) { print(t == 0, " ") }
		println(uint32(g) - 1)
	}`))
	const first = "group 0 -1099511627776\n0:0.1 1:-2 2:1e+30 true false 4294967295\n"
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		var printed string
		ctx := gpukit.WithOutput(t.Context(), func(text string) { printed = text })
		x := append([]float32{0.1, -2, 1e30, 4, 5, 6}, make([]float32, 3000)...)
		if err := k.Run(ctx, s, 2, x); err != nil || printed != first+"group 1 0\n0:4 1:5 2:6 true false 0\n" {
			t.Errorf("got %q, %v", printed, err)
		}
		if err := k.Run(ctx, s, 1000, x); err != nil || len(printed) > 1<<16 || !strings.Contains(printed, "more calls printed nothing") {
			t.Errorf("got %d bytes, %v", len(printed), err)
		}
		wantError(t, k.Run(ctx, s, 2, x[:3]), "out of range")
		if printed != first+"group 1 0\n" {
			t.Errorf("before the failure it printed %q", printed)
		}
	})
}

func TestGroupSizeIsTuned(t *testing.T) {
	const source = `const SIZE = 8
	func sum(g int, total, x []int32) {
		var part [SIZE]int32
		for t := range kernel.Threads(SIZE) { part[t] = x[g*SIZE+t] }
		for half := SIZE / 2; half > 0; half /= 2 {
			for t := range kernel.Threads(half) { part[t] += part[t+half] }
		}
		total[0] += part[0]
	}`
	t.Setenv("GPUKIT_TUNING", filepath.Join(t.TempDir(), "tuning.json"))
	tuning, err := compare.Tune(t.Context(), source, map[string][]int{"SIZE": {24, 32}}, func(v compare.Variant) compare.Workload {
		return devtest.Must(kernel.New(v.Source)).Workload(func(size int) (int, []any) {
			return size / v.Constants["SIZE"], []any{[]int32{0}, slices.Repeat([]int32{3}, size)}
		}, 192)
	}, compare.Devices("cpu"), compare.Repeats(1))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range tuning.Devices[0].Candidates { // halving 24 skips elements
		if c.Wrong != (c.Constants["SIZE"] == 24) || !c.Wrong && c.Problem != "" {
			t.Errorf("%v: %q", c.Constants, c.Problem)
		}
	}
}
