package jupyter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// Every cell costs a build, so each of these cells carries many kinds of value.

const valueDeclarations = `import (
	"math/rand/v2"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/gpukit/nb"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/gpukit/study"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

type node struct {
	label string
	next  *node
	data  []float64
}

// counted returns value, and leaves a trace in a file.
func counted[T any](value T) T {
	f, _ := os.OpenFile("trace.txt", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	f.WriteString("x")
	f.Close()
	return value
}

func add(i int, y []float32, a float32) { y[i] += a }

func shift(i int, y, x []float32) {
	y[i] = x[i+1]
}
`

// expectFailure runs a cell that must fail and show each of want.
func (k *kernel) expectFailure(t *testing.T, code string, want ...string) string {
	t.Helper()
	output, ok := k.run(t, code)
	for _, text := range want {
		ok = ok || !strings.Contains(output, text)
	}
	if ok {
		t.Fatalf("the cell\n%s\nshould fail and show %q, but showed\n%s", code, want, output)
	}
	return output
}

func TestValuesOutliveTheirCell(t *testing.T) {
	s := startServer(t)
	k := s.startKernel(t)
	k.expect(t, valueDeclarations+`%%
ctx, s := nb.Start(gpukit.On("cpu"))
const size = 4
type point struct{ x, y int }
n := counted(1)
where := &n
data := counted([]float64{1, 2, 3, 4})
tail := data[2:]
ring := counted(&node{label: "a", data: data[:1]})
ring.next = &node{label: "b", next: ring}
byName := counted(map[string]any{"ring": ring, "point": point{1, 2}})
start, random := time.Now(), rand.New(rand.NewPCG(1, 2))
random.Uint64()
_, missing := os.Open("no such file")
path := "p"

x := counted(nb.Must(s.Upload(ctx, []float32{1, 2, 3, 4})))
ar := array.On(ctx, s)
earlier := ar.Of(x)
grid := counted(ar.Upload([]float32{1, 2, 3, 4}, 2, 2))
row, pending := grid.Slice(0, 1, 2), grid.Add(100)
adds, shifts := counted(nb.Must(kernel.New(add))), nb.Must(kernel.New(shift))
literal := nb.Must(kernel.New(func(i int, y []float32) { y[i] *= 2 }))
verdict := counted(nb.Must(compare.Run(ctx, compare.Builtin("gemm", 1, nil), compare.Sizes(8), compare.Devices("cpu"), compare.Repeats(1))))
nb.Check(sample.MiSeq(1).WriteFolder("reads", 2, 300))
result := counted(nb.Must(study.Run(ctx, s, "reads", "study", study.Options{"trunc_len": []int{240, 160}})))
table, headline, figures := result.Table, result.String(), len(result.Figures())
var reference taxonomy.Reference
sequences, lineages := sample.MiSeq(1).Variants()
for i := range 3 {
	nb.Check(reference.Add(sequences[i], lineages[i]...))
}
classifier := nb.Must(taxonomy.Train(ctx, s, &reference))
network := nb.Must(neat.MLP(1, "tanh", 4, 1))
population := nb.Must(neat.NewPopulation(s, network))
outputs := func() []float32 { return nb.Must(nb.Must(population.Run(ctx, nb.Must(x.Reshape(1, 1, 4)))).Float32s(ctx)) }
output := outputs()

events, file := make(chan int), nb.Must(os.Create("file"))
_, private := nb.Start(gpukit.Private())
before := s.Stats()
n + size`, "5")

	k.expect(t, `%%
cost := s.Stats().Since(before)
fmt.Println("moved", cost.BytesUploaded, cost.BytesRead)
*where += 10
tail[0], ring.data[0] = 30, 10
byName["ring"].(*node).next.label = "changed"
byName["more"] = point{size, 0}
nb.Check(adds.Run(ctx, s, size, x, 0.5))
nb.Check(literal.Run(ctx, s, size, x))
nb.Check(row.Set(7))
verdict.About = "noted"
path := len(path)
fmt.Println("quiet")`, "moved 0 0")

	k.expectFailure(t, `%%
n, data[0], ring.label = -1, -1, "failed"
nb.Check(x.Write(ctx, 0, []float32{-1}))
nb.Check(grid.Set(-1))
fresh := 1
panic("on purpose")`, "on purpose")

	output := k.expect(t, `%%
_, again := nb.Start(gpukit.On("cpu"))
fmt.Println(n, data, ring.label, ring.next.label, ring.next.next == ring, byName["point"], byName["more"], path)
fmt.Println("clock", time.Since(start) > 0, "random", random.Uint64() != rand.New(rand.NewPCG(1, 2)).Uint64(), "error", errors.Is(missing, os.ErrNotExist))
fmt.Println("tensor", nb.Must(x.Float32s(ctx)), nb.Must(again.Argmax(ctx, nb.Must(x.Reshape(1, 4)))) != nil)
fmt.Println("arrays", nb.Must(earlier.Float32s()), nb.Must(grid.Float32s()), nb.Must(pending.Add(1000).Float32s()))
fmt.Println("verdict", verdict.About, verdict.Err())
fmt.Println("study", result.String() == headline, len(result.Figures()) == figures, table == result.Table)
fmt.Println("resumed", nb.Must(study.Run(ctx, s, "reads", "study", study.Options{"trunc_len": []int{240, 160}})).Resumed)
fmt.Println("taxa", nb.Must(classifier.Classify(ctx, sequences[:1], taxonomy.Options{})) != nil)
rows := nb.Must(s.Upload(ctx, []float32{1, 2, 3, 4}, 1, 1, 4))
fmt.Println("network", slices.Equal(output, nb.Must(nb.Must(population.Run(ctx, rows)).Float32s(ctx))))
input := func(n int) (int, []any) { return n, []any{make([]float32, n), 1} }
fmt.Println("baseline", adds.Workload(input, 8).PrepareExpect != nil, nb.Must(s.Names(ctx)))
s.GEMM(ctx, nb.Must(x.Reshape(2, 2)), nb.Must(x.Reshape(2, 2)))`,
		"11 [10 2 30 4] a changed true {1 2} {4 0} 1", "clock true random true error true", "tensor [3 5 7 9] true",
		"arrays [1 2 3 4] [1 2 7 7] [1101 1102 1103 1104]", "verdict noted <nil>", "study true true true", "resumed 2",
		"taxa true", "network true", "baseline true []", "float32[2 2], from 44 to 116")
	if trace := devtest.Must(os.ReadFile(filepath.Join(s.dir, "trace.txt"))); len(trace) != 9 {
		t.Errorf("9 values were computed %d times in all; the last cell showed\n%s", len(trace), output)
	}

	t.Run("what cannot come back is refused with its reason", func(t *testing.T) {
		k.expectFailure(t, "%%\noutputs()\nclose(events)\nfile.Close()\nprivate.Close()",
			"outputs from an earlier cell cannot be used: it holds a function", "it holds a channel", "it holds an open file", "a private session", "line 4")
		k.expectFailure(t, "%%\nfresh", "undefined: fresh")
		k.expectFailure(t, "type node struct{ next *node; label string; data []float64 }\n%%\nfmt.Println(data)\nfmt.Println(ring)",
			"line 4: the variable ring from an earlier cell cannot be used: the type *node has been redefined")
	})

	t.Run("a kernel's error names its cell and line once", func(t *testing.T) {
		// data shares memory with ring, whose type has been redefined. Check has no result to show.
		k.expect(t, "%%\nfmt.Println(data)\nnew(sync.Mutex).Lock()", "[10 2 30 4]")
		output := k.expectFailure(t, "%%\nshifts.Run(ctx, s, 4, make([]float32, 4), x)", "cell [1], line 32: x[i + 1]: index 4 is out of range")
		if strings.Count(strings.ToLower(output), "line") != 1 || strings.Contains(output, "main.go") {
			t.Errorf("want one place:\n%s", output)
		}
	})

	t.Run("a kernel of structs", func(t *testing.T) {
		k.expect(t, `type ball struct{ height float32; hits int16 }
var pushes = [2]float32{1, 10}
func (b *ball) push(by float32) { b.height += by; b.hits++ }
func kick(i int, balls []ball) { balls[i].push(pushes[i]) }
%%
kicks, balls := nb.Must(kernel.New(kick)), nb.Must(kernel.Upload(ctx, s, []ball{{1, 0}, {2, 5}}))
fmt.Println(kicks)`, "kick(n, balls []ball)")
		k.expect(t, `%%
kicked := make([]ball, 2)
nb.Check(kicks.Run(ctx, s, 2, balls))
nb.Check(balls.Read(ctx, kicked))
fmt.Println(kicked)`, "[{2 1} {12 6}]")
	})

	t.Run("generic types, declared functions, and cells that end early", func(t *testing.T) {
		k.expect(t, `type pair[K comparable, V any] struct{ key K; value V }
func double(n int) int { return 2 * n }
%%
const (
	low = iota
	high
	wait = time.Second
)
generic, unnamed := pair[point, *big.Int]{point{5, 6}, big.NewInt(7)}, []struct{ a int "json:\"a.b\"" }{{8}}
var shape fmt.Stringer = wait
flag, twice := true, double
if flag {
	return
}
n := "not reached"`)
		k.expect(t, "%%\nn = 0\nos.Exit(0)", "changed no variable")
		k.expect(t, "%%\nfmt.Println(generic.key, generic.value, unnamed, shape, flag, twice(high), n)", "{5 6} 7 [{8}] 1s true 2 11")
		k.expectFailure(t, "func double(n int) int { return n + n }\n%%\nprintln(twice(1))", "the function double, which has been redefined")
	})

	t.Run("a new value or %drop frees the old one", func(t *testing.T) {
		largeFiles := func() (n int) {
			for _, path := range devtest.Must(filepath.Glob(filepath.Join(s.temp, scratchPrefix+"*", "values", "files", "*"))) {
				if devtest.Must(os.Stat(path)).Size() >= 1<<24 {
					n++
				}
			}
			return n
		}
		const large = "%%\nbig, bytes := nb.Must(s.Zeros(ctx, gpukit.Uint8, 1<<24)), make([]byte, 1<<24)\n"
		k.expect(t, large)
		k.expect(t, large)
		list := strings.Join(strings.Fields(k.expect(t, "%vars")), " ")
		for _, want := range []string{"big *gpukit.Tensor 16.0 MiB cpu", "bytes []uint8 16.0 MiB host", "events chan int - not usable: it holds a channel"} {
			if !strings.Contains(list, want) || largeFiles() != 1 {
				t.Errorf("want %q and one large file, not %d, in\n%s", want, largeFiles(), list)
			}
		}
		k.expectFailure(t, "%drop big nothing", "there is no variable nothing")
		k.expect(t, "%drop big bytes\n%%\nfmt.Sprint(\"large: \", s.Stats().BytesInUse >= 1<<24)", "large: false")
		if largeFiles() != 0 {
			t.Error("the dropped slice still has its file")
		}
	})

	t.Run("a variable hides a package, a builtin function and an earlier declaration", func(t *testing.T) {
		const hide = "%%\nrand := rand.New(rand.NewPCG(1, 2))\nlog := log.New(nb.Must(os.Create(\"log\")), \"\", 0)\nmax, add := double, 5\n"
		k.expect(t, hide)
		k.expect(t, hide)
		k.expect(t, "%%\nfmt.Println(rand.Uint64() == rand.New(rand.NewPCG(1, 2)).Uint64(), max(4), add)", "true 8 5")
		k.expectFailure(t, "%%\nlog.Print(1)", "line 2: the variable log from an earlier cell cannot be used")
		k.expect(t, "%drop rand log max add")
	})

	t.Run("Keep loads again only if the code, a value or a file has changed", func(t *testing.T) {
		const keep = `w := nb.Must(s.Keep(ctx, "w", func() (*gpukit.Tensor, error) {
	fmt.Println("loading")
	return s.Upload(ctx, weights(scale.by, nb.Must(os.ReadFile("size"))))
}))
w.Float32s(ctx)`
		k.expect(t, `type factor struct{ by float32 }
func (f *factor) halve() { f.by /= 2 }
func weights(a float32, size []byte) []float32 { return slices.Repeat([]float32{a}, len(size)) }
%%
scale := &factor{4}
nb.Check(os.WriteFile("size", []byte("1"), 0o666))
`+keep, "[4]")
		if output := k.expect(t, "%%\nctx, s := nb.Start(gpukit.On(\"cpu\")) // the loader is as it was\n"+keep, "[4]"); strings.Contains(output, "loading") {
			t.Errorf("an unchanged loader ran again:\n%s", output)
		}
		k.expect(t, "%%\nscale.halve()\n"+keep, "[2]")
		k.expect(t, "!printf 123 >size\n%%\n"+keep, "[2 2 2]")
		k.expect(t, "func weights(float32, []byte) []float32 { return []float32{1, 1} }\n%%\n"+keep, "[1 1]")
	})

	t.Run("Keep with the user's own build flags, and a loader that sets a variable", func(t *testing.T) {
		const labelled = `%%
var labels []string
nb.Must(s.Keep(ctx, "labelled", func() (*gpukit.Tensor, error) {
	labels = []string{"gut"}
	return s.Upload(ctx, []float32{1})
}))
fmt.Println(labels)
info, _ := debug.ReadBuildInfo()
fmt.Println(info.Settings)`
		k.expect(t, labelled, "[gut]", "{-tags gpukit_no_")
		k.expect(t, "%goflags -tags mine -ldflags=-w\n"+labelled, "[gut]", "{-tags mine}")
		k.expect(t, `%goflags ""`)
	})

	t.Run("a failed cell's writes to a named tensor are undone, through any handle", func(t *testing.T) {
		k.expectFailure(t, `%%
ctx, s := nb.Start(gpukit.On("cpu"))
nb.Check(nb.Must(s.Kept(ctx, "w")).Write(ctx, 0, []float32{5}))
nb.Check(nb.Must(s.Kept(ctx, "w")).Write(ctx, 1, []float32{6}))
panic("on purpose")`, "on purpose")
		k.expect(t, `%%
named := nb.Must(s.Kept(ctx, "w"))
fmt.Println("restored", nb.Must(named.Float32s(ctx)))
nb.Check(named.Write(ctx, 0, []float32{7}))
fmt.Println("shared", nb.Must(w.Float32s(ctx)))`, "restored [1 1]", "shared [7 1]")
	})

	t.Run("a failing shell command fails its cell", func(t *testing.T) {
		if output := k.expectFailure(t, "!exit 3\n!echo later", "exit status 3"); strings.Contains(output, "later") {
			t.Errorf("the cell went on:\n%s", output)
		}
	})

	t.Run("a lost device", func(t *testing.T) {
		output, ok := k.run(t, `%%
_, gpu := nb.Start(gpukit.On("webgpu"))
y := nb.Must(gpu.Upload(ctx, []float32{1, 2}))
nb.Must(gpu.Keep(ctx, "kept", func() (*gpukit.Tensor, error) { return gpu.Upload(ctx, []float32{1}) }));`)
		if strings.Contains(output, "open webgpu") {
			devtest.Missing(t, "%s", output)
		}
		if !ok || output != "" {
			t.Fatalf("want no output, got\n%s", output)
		}
		k.expectFailure(t, "%%\nnb.Check(adds.Run(ctx, gpu, 2, y, 1))\nnb.Check(gpu.Wait(ctx))\nos.Exit(1)")
		// The unread error of a tensor that is in no variable fails neither its own cell nor the next.
		k.expect(t, "%%\nnb.Check(adds.Run(ctx, gpu, 3, nb.Must(gpu.Zeros(ctx, gpukit.Float32, 2)), 1))")
		k.expect(t, "%%\ny.Float32s(ctx)", "[1 2]")
		k.expectFailure(t, "%%\nnb.Check(adds.Run(ctx, gpu, 3, y, 1))", "index 2 is out of range")
		k.expect(t, "%%\ny.Float32s(ctx)", "[1 2]")
		kill(t, s.process(t, "gpukit worker"))
		k.expectFailure(t, "%%\ny", "the variable y", "lost with the device webgpu")
		k.expect(t, "%%\n_, err := gpu.Kept(ctx, \"kept\")\nfmt.Println(errors.Is(err, gpukit.ErrDeviceLost), nb.Must(gpu.Reopen(ctx)))", "true [kept]")
		k.expect(t, "%vars", "lost with the device webgpu")
		k.expect(t, "%reset\n%vars", "There are no variables.")
	})
}
