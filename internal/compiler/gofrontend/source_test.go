package gofrontend

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/cuda"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/wgsl"
)

// refusals maps an unsupported statement to the text that its error must contain. The
// function around puts the statement on line 3.
var refusals = map[string]string{
	"y[i] = ":                                  "expected operand",
	"y[i] = i":                                 "cannot use i",
	"y[i] = z":                                 "undefined: z",
	"s := \"a\"; _ = s":                        "no strings",
	"m := map[int]int{}; _ = m":                "only numbers",
	"t := make([]float32, 3); _ = t":           "use a fixed array",
	"var t []float32; _ = t":                   "cannot be nil",
	"var p *int; _ = p":                        "cannot be nil",
	"p := &y[i]; p = &x[i]; _ = p":             "a pointer stays within one",
	"a, b := 1, 2; p := &a; p = &b; _ = p":     "a pointer stays within one",
	"_ = &y[0] == &y[1]":                       "cannot compare pointers",
	"var v any = i; _ = v":                     "no interface values",
	"_ = struct{ v any }{i}":                   "no interface values",
	"_ = [2]float32(y)":                        "a slice to an array",
	"_ = y[0:1:1]":                             "no capacity",
	"weights[i] = 1":                           "weights is declared outside the kernel",
	"p := &weights; p[0]++":                    "weights is declared outside the kernel",
	"y[i] = weights[i]":                        "weights may be changed at line 7",
	"_ = func() func() { return func() {} }()": "no helper can return a function",
	"z := complex(y[0], 1); _ = z":             "no complex",
	"go helper(1)":                             "no go, defer",
	"again: goto again":                        "no goto",
	"panic(1)":                                 "a string in quotes",
	"copy(weights[:], y)":                      "weights is declared outside the kernel",
	"clear(weights[:])":                        "weights is declared outside the kernel",
	"_ = cap(y)":                               "has no cap",
	"fmt.Println(i)":                           "cannot use fmt.Println; println takes",
	"y[i] = rand.Float32()":                    "kernel.NewRandom",
	"kernel.Barrier()":                         "end the loop here",
	"y[i] = float32(math.Gamma(2))":            "offers it Abs, Acos",
	"y[i] = gain":                              "pass it as a parameter",
	"var a [5000]float32; _ = a":               "1 to 4096",
	"r := y; r = x; _ = r":                     "within one parameter",
	strings.Repeat("if i > 0 {", 40) + strings.Repeat("}", 40):         "nested over 32",
	"_ = " + strings.Repeat("(", 300) + "i" + strings.Repeat(")", 300): "nested over 200",
}

func around(statement string) string {
	return "const n = 2\nfunc k(i int, y, x []float32, c []int32) {\n" + statement + "}\nvar gain float32\nfunc helper(n int) int { return n }\n" +
		"var weights = [2]float32{1, 2}\nfunc reset() { clear(weights[:]) }"
}

func TestUnsupportedGoIsRefusedWithItsLine(t *testing.T) {
	sources := map[string]string{
		"":                               "no function",
		"func k(y []float32) {}":         "line 1: a kernel's first parameter is its index",
		"func k(i int) int { return i }": "line 1: a kernel returns nothing",
		"func k(i int,\n y [][]int8) {}": "line 2: y is [][]int8",
		"func k(i int,\n y []struct{ p *int }) {}":          "line 2: y.p is []*int",
		"func k(i int, p *int) {}":                          "line 1: p is a pointer",
		"func k(i int, a [31]int) {}":                       "line 1: the parameters take 62 words",
		"func k[T int](i int, y []T) {}":                    "line 1: a kernel has no type parameters",
		"func k(i int) {}\n" + doublingTypes(60):            "has over 10000 parts",
		"func k(i int) { f(i) }\nfunc f(n int) {\nf(n) }":   "line 3: f calls itself",
		"func k(i int) { f() }\nfunc f(n ...int) {}":        "line 1: f: a function in a kernel has a body, and a fixed number",
		"func k(i int) {}" + strings.Repeat(" ", MaxSource): "the limit is 65536",
		"import \"os\"\nfunc k(i int) {\nos.Exit(1) }":      "line 3: a kernel cannot use os.Exit",
		"func k(i int) { f0() }\n" + doubling(30):           "over 20000",
	}
	for source, want := range sources {
		if _, err := FromText(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
	for statement, want := range refusals {
		if _, err := FromText(around(statement)); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want line 3 and %q", statement, err, want)
		}
	}
}

// doubling returns n helpers that each call the next one twice, so that inlining them grows
// exponentially.
func doubling(n int) (source string) {
	for i := range n {
		source += fmt.Sprintf("func f%d() { f%d(); f%[2]d() }\n", i, i+1)
	}
	return source + fmt.Sprintf("func f%d() {}", n)
}

// doublingTypes returns n structs that each hold the next one twice.
func doublingTypes(n int) (source string) {
	for i := range n {
		source += fmt.Sprintf("type t%d struct{ a, b t%d }\n", i, i+1)
	}
	return source + fmt.Sprintf("type t%d int", n)
}

func TestCompoundAssignmentIsQuotedWithItsMeaning(t *testing.T) {
	k, err := FromText("func k(i int, n int) { n /= i % 2 }")
	if err != nil {
		t.Fatal(err)
	}
	if err := k.Program.RequireError(k.Program.Requires()[0], 1, 0); !strings.Contains(err.Error(), "n / (i % 2)") {
		t.Error(err)
	}
}

// Without its check, each of these sources takes minutes or never ends.
func TestTypesThatDoubleAreRefused(t *testing.T) {
	const n, declarations = 40, `
type pair[A, B any] struct{ a A; b B }
type twin[T any] struct{ a, b T }
type box[T any] struct{ both pair[T, T] }
func both[T any](x T) pair[T, T] { return pair[T, T]{x, x} }
func join[A, B any](a A, b B) pair[A, B] { return pair[A, B]{a, b} }
func twins[T any](x T) twin[T] { return twin[T]{x, x} }
func boxed[T any](x T) (b box[T]) { return }
func apply[A, B any](f func(A) B, x A) B { return f(x) }
`
	chain := func(format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format+"\n", i, i+1)
		}
		return text
	}
	nest := func(left, middle, right string) string {
		return strings.Repeat(left, n) + middle + strings.Repeat(right, n)
	}
	for name, source := range map[string]string{
		"calls":       "func k(i int) { _ = " + nest("both(", "i", ")") + " }",
		"variables":   "func k(p0 int) {\n" + chain("p%[2]d := join(p%[1]d, p%[1]d)") + "}",
		"shadows":     "func k(p int) " + nest("{ { p := both(p); ", "", "} }"),
		"methods":     "func k(i int) { _ = both(i)" + nest("", "", ".again()") + " }\nfunc (p pair[A, B]) again() (q pair[pair[A, B], pair[A, B]]) { return }",
		"fields":      "func k(i int) { _ = " + nest("boxed(", "i", ").both") + " }",
		"arguments":   "func k(i int) { _ = " + nest("apply(both, ", "i", ")") + " }",
		"tables":      "func k(i int) { _ = p0 }\n" + chain("var p%d = both(p%d)") + "var p40 = 1",
		"recursion":   "func k(i int, p deep[int]) { _ = p" + nest("", "", "[0]") + " }\ntype deep[T any] []deep[pair[T, T]]",
		"constraints": "func k(i int) { f(i) }\nfunc f[T0 any,\n" + chain("T%[2]d pair[T%[1]d, T%[1]d],") + "](T0) {}",
		"spelled":     "func k(i int) { var p " + nest("twin[", "int", "]") + " }",
		"unnamed":     "func k(i int) { var p " + nest("struct{ a, b ", "int", "}") + " }",
		"structs":     "func k(i int) { _ = " + nest("twins(", "i", ")") + " }",
		"inlining":    "func k(i int) { f0[int]() }\n" + chain("func f%d[T any]() (x T) { f%d[pair[T, T]](); return }") + "func f40[T any]() {}",
	} {
		if _, err := FromText(source + declarations); err == nil || !regexp.MustCompile(`doubled in size|over \d+ (parts|statements)`).MatchString(err.Error()) {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
	const harmless = "\ntype vec[T any] struct{ x, y T }\nfunc at[T any](x, y T) vec[T] { return vec[T]{x, y} }\n" +
		"type two[A, B any] struct{ a A; b B }\nfunc join[A, B any](a A, b B) two[A, B] { return two[A, B]{a, b} }\nfunc (t two[A, B]) same() two[A, B] { return t }"
	for _, step := range []string{"p%[2]d := at(p%[1]d, p%[1]d).y", "p%[2]d := join(p%[1]d+1, i).same().a", "var p%[2]d int = join(p%[1]d, i).a"} {
		if _, err := FromText("func k(i, p0 int, y []int) {\n" + chain(step) + "}" + harmless); err != nil {
			t.Errorf("%s: %v", step, err)
		}
	}
}

const whole = `// A kernel may be a whole file.
package blur

import m "math"

const radius = 2

type real = float32

func blur(i int, y, x []real, counts []uint32) {
	var taps [2*radius + 1]real
	rows:
	for j := range taps {
		switch k := i + j - radius; {
		case k < 0, k >= len(x):
			continue rows
		default:
			taps[j], _ = weigh(x[k:], j)
		}
		y[i] += taps[j]
	}
	atomic.AddUint32(&counts[uint8(i)>>2], 1)
}

func weigh(x []real, j int) (real, bool) {
	if j == radius {
		return x[0], true
	}
	return x[0] * real(m.Exp(float64(real(-j)))), false
}`

func TestHelpersAndSwitchesNeedNoLoop(t *testing.T) {
	for _, source := range []string{whole, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n")} {
		r, err := FromText(source)
		if err != nil {
			t.Fatal(err)
		}
		loops := 0
		ir.Walk(r.Program.Body, func(in *ir.Instr) {
			if in.Op == ir.Loop {
				loops++
			}
		})
		if r.Name != "blur" || loops != 1 || r.Program.UsesFloat64() {
			t.Errorf("%s has %d loops:\n%s", r.Name, loops, cuda.Source(r.Program))
		}
	}
}

const withStructs = `
type vec[T ~float32 | ~int16] struct{ x, y T }
type body struct { vec[float32]; trail [2]vec[int16]; _ int }
type view struct { all []body; scale [2]float32 }
var steps = []vec[int16]{{1, 0}, {y: 1}}
func k(i int, v view) {
	r, b := kernel.NewRandom(1, i), v.at(i)
	old := *b
	b.add(vec[float32]{v.scale[i&1], r.Float32()})
	for j := range b.trail[:] { if old != *b { b.trail[j].add(steps[j]) } }
}
func (v view) at(i int) *body { if i < 0 { panic("negative") }; return &v.all[i] }
func (a *vec[T]) add(b vec[T]) { a.x += b.x; (*a).y += b.y }`

func TestOnlyUsedFieldsAreBound(t *testing.T) {
	k, err := FromText("type p struct{ a, b, c int32 }\nfunc k(i int, y []p) { all := y[i]; y[i].c = all.a }")
	if err != nil || len(k.Program.Buffers) != 2 || k.Program.Buffers[1].Name != "y.c" || k.Params[1].Buffer != NoBuffer {
		t.Errorf("got %+v, %v", k, err)
	}
	if _, err := FromText(withStructs); err != nil {
		t.Error(err)
	}
}

func TestTablesMustBeConstant(t *testing.T) {
	const kernel = "func k(i int, y []int) { y[i] = t[i].n + s[i] }\ntype e struct{ n int }\nvar t, s = [2]e{{1}}, []int{1}\n" +
		"func (x e) get() int { return x.n }\nfunc (x *e) set() {}\n"
	for statement, changes := range map[string]bool{
		"t[0].n = 1": true, "(t)[0].n++": true, "_ = &t[1]": true, "_ = t[:]": true, "t[0].set()": true, "for t[0].n = range 2 {}": true,
		"alias := s; _ = alias": true, "s = nil": true, "copy(s, s)": true,
		"own := t; own[0].n++": false, "_ = t[0].get() + len(s) + s[t[1].n]": false, "for range s {}": false, "t := 1; t++": false,
	} {
		if _, err := FromText(kernel + "func other() { " + statement + " }"); (err != nil) != changes || changes && !strings.Contains(err.Error(), "changed at line 6") {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	if _, err := FromText("func k(i int) { lend(func([]int) {}) }\nvar s = []int{1}\nfunc lend(f func([]int)) { f(s) }"); err == nil {
		t.Error("a helper that lends a table to any caller was accepted")
	}
}

var placed = regexp.MustCompile(`^(line \d+: |the source has )`)

func FuzzFromText(f *testing.F) {
	f.Add(whole)
	f.Add(withStructs)
	for _, statement := range slices.Sorted(maps.Keys(refusals)) {
		f.Add(around(statement))
	}
	f.Fuzz(func(t *testing.T, source string) {
		r, err := FromText(source)
		if err != nil {
			if !placed.MatchString(err.Error()) || strings.Contains(err.Error(), "wrong operands") || strings.Contains(err.Error(), "out of place") {
				t.Errorf("%v\n%s", err, source)
			}
			return
		}
		for _, p := range []*ir.Program{r.Program, r.ForAnyLaunch().Program, r.ForLaunch(9, make([]uint64, len(r.Program.Scalars))).Program} {
			if _, err := p.Code().Program(); err != nil || wgsl.Source(p) == "" || cuda.Source(p) == "" {
				t.Errorf("%v\n%s", err, source)
			}
		}
	})
}
