package repl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/internal/python"
)

func TestProgramsPrintWhatPythonPrints(t *testing.T) {
	programs, _ := filepath.Glob("../testdata/python/*.py")
	if len(programs) == 0 {
		t.Fatal("there are no programs")
	}
	for _, path := range programs {
		t.Run(filepath.Base(path), func(t *testing.T) {
			stored, err := os.ReadFile(strings.TrimSuffix(path, ".py") + ".txt")
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			if err := Run(t.Context(), Config{Device: "cpu", Out: &out}, path); err != nil {
				t.Fatal(err)
			}
			got, want := strings.Split(out.String(), "\n"), strings.Split(string(stored), "\n")
			if len(got) != len(want) {
				t.Errorf("printed %d lines, want %d", len(got), len(want))
			}
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Errorf("line %d is\n%s\nwant\n%s", i+1, got[i], want[i])
				}
			}
		})
	}
}

func TestPythonErrorsNameTheLineAndTheCause(t *testing.T) {
	d := newTestShell(t, "cpu")
	for text, want := range map[string]string{
		"assert 1 > 2, f'{1}!'":       "AssertionError: 1!",
		"raise ValueError('bad', 2)":  "ValueError: bad, 2",
		"x = 1; del x; x":             "x is not defined",
		"(lambda: 0)() @ 2":           "int @ int",
		"(-8) ** 0.5":                 "complex numbers",
		"complex(1, 2)":               "does not support complex numbers",
		"9 ** 9 ** 9":                 "too large",
		"import scipy.linalg":         "does not support the module scipy",
		"from math import frobnicate": "does not support math.frobnicate",
		"math.sqrt(-1)":               "no finite result",
		"'%d %d' % (1,)":              "not enough arguments",
		"f'{[1]:5}'":                  "does not apply to a list",
		"type(1) == 'int'":            "write type(x) == int",
		"x = [1]\ny = 2 + x[3]":       "line 2, column 10: list index 3",
		"x = [1]; x += ones(1)":       "x.extend(y)",
		"~True":                       "write not x",
		"import numpy; numpy.sqrt(numpy.ones(2, 'uint8'))":  "float16",
		"import numpy; numpy.power([True], True)":           "operation on bools",
		"import numpy; numpy.exp(numpy.uint8(1))":           "float16",
		"s = {1}\nfor x in s: s.add(x + 1)":                 "during iteration",
		"import numpy; numpy.subtract([True], [True])":      "operation on bools",
		"d = {1: 1}\nfor k in d: d[k + 1] = 1":              "keys of a dict changed",
		"d = {1: 1, 2: 2}\nfor k, v in d.items(): del d[k]": "keys of a dict changed",
		"d = {1: 1}\nfor k in d: d[k + 1] = d.pop(k)":       "keys of a dict changed",
		"[1][2]":                              "out of range",
		"[True][0] + 1":                       "write int(x)",
		"list(zip([1], [1, 2], strict=True))": "differ in length",
		"def f():\n  y = 1\n  del y\n  y + 1\nf()":    "deleted variable",
		"def g(x):\n  return 1 / x\nsum(map(g, [0]))": ", in g: floating-point division by zero",
	} {
		d.wantError(text, want)
	}
	d.want("sum(x for x in range(4))", "6")
	d.want("def first[T](first: list[T]) -> T: return first[0]\n\nfirst([7])", "7") // Python 3.12's type parameters
}

func TestADecoratorWaitsForItsFunction(t *testing.T) {
	if out, err := runPiped(t, "@str\ndef f():\n  pass\nlen(f)\n"); err != nil || out != "12" {
		t.Errorf("got %q, %v; want the length of <function f>", out, err)
	}
}

// BenchmarkScalarLoop measures the cost of the hooks: it runs one loop in the shell and in plain Starlark.
func BenchmarkScalarLoop(b *testing.B) {
	const program = `
def loop(values):
    total = 0.0
    for i in range(1, len(values)):
        if values[i] > values[i - 1] and i % 3 != 0:
            total += values[i] * 0.5
        values[i] = max(values[i], total) - abs(total)
loop([float(i % 7) for i in range(1000)] * 100)
`
	b.Run("shell", func(b *testing.B) {
		sh := newShell(Config{})
		for b.Loop() {
			if err := sh.runOnThread(b.Context(), func(thread *starlark.Thread) error { return sh.exec(thread, "loop.py", 1, program) }); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("starlark", func(b *testing.B) {
		for b.Loop() {
			if _, err := starlark.ExecFileOptions(python.Options, new(starlark.Thread), "loop.star", program, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func TestOperatorsAndBareFunctionsTakeBoolsAndBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "narrow.star")
	const program = `pixels = tensor([0, 4, 9], dtype="uint8")
some, all = less(pixels, 5), less(pixels, 10)
for x in [sqrt(pixels), exp(pixels * 0), sqrt(some), some - all, -some, some // all, some % all, power(some, all), some ** 2]:
    print(x.dtype, x.tolist())
`
	const want = `float32 [0.0, 2.0, 3.0]
float32 [1.0, 1.0, 1.0]
float32 [1.0, 1.0, 0.0]
int64 [0, 0, -1]
int64 [-1, -1, 0]
int64 [1, 1, 0]
int64 [0, 0, 0]
int64 [1, 1, 0]
int64 [1, 1, 0]
`
	if err := os.WriteFile(path, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := Run(t.Context(), Config{Device: "cpu", Out: &out}, path); err != nil || out.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, out.String(), want)
	}
}
