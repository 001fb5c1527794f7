package cudac

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

const program = `#include <vector>
#ifdef NARROW
typedef float real;
#else
typedef double real; // __global__ void gone(int n)
#endif
#define INDEX unsigned long long
#define HELPER(name) __host__ __device__ int name##_helper() { return 1; }
HELPER(first)
enum { ROWS = 2 };
typedef struct __align__(16) { bool on; float3 at[ROWS + 1]; const real *x; void show() { std::cout << on; } } Body;
template <class T, int N = 2> struct Pack { T v[N]; };
std::vector<int> everything;
extern "C" __global__ void __launch_bounds__((256), 2)
first(const real *__restrict__ x, float4 *const y, INDEX n, /* a, */ const float a, Body bodies[]) { first_helper(); }
namespace inner {
template <typename T, int N> __global__ void second(Body b, Pack<T, N * 2> p, const T *in, Pack<Pack<short>> q) {}
}
__global__ void third(cudaTextureObject_t image) {}
int main() { first<<<1, 1>>>(); printf("}"); }`

func describe(t *datatype.Type) string {
	switch {
	case t == nil:
		return "?"
	case t.Pointer && t.Const:
		return "const *" + describe(t.Element)
	case t.Pointer:
		return "*" + describe(t.Element)
	case t.Element != nil:
		return fmt.Sprintf("[%d]%s", t.Count, describe(t.Element))
	case t.Vector:
		return fmt.Sprintf("%sx%d", t.Fields[0].Type.Number, len(t.Fields))
	case t.Fields == nil:
		return t.Number
	}
	var fields []string
	for _, f := range t.Fields {
		fields = append(fields, fmt.Sprintf("%s@%d %s", f.Name, f.Offset, describe(f.Type)))
	}
	return fmt.Sprintf("{%s}%d", strings.Join(fields, "; "), t.Size)
}

func TestSignatures(t *testing.T) {
	for want, s := range map[string]Source{
		"first at line 15: x const *float64, y *float32x4, n uint64, a float32, bodies *?": {Entry: "first"},
		"first at line 15: x const *float32, y *float32x4, n int32, a float32, bodies *?":  {Entry: "first", Constants: map[string]any{"NARROW": 1, "INDEX": "int"}},
		"inner::second<uint8_t, 3> at line 17: b {on@0 bool; at@4 [3]float32x3; x@40 const *float64}48, " +
			"p {v@0 [6]uint8}6, in const *uint8, q {v@0 [2]{v@0 [2]int16}4}8": {Entry: "second<uint8_t,3>"},
	} {
		s.Text = program
		k, err := Prepare(s)
		if err != nil {
			t.Fatal(err)
		}
		var parameters []string
		for _, p := range k.Parameters {
			parameters = append(parameters, p.Name+" "+describe(p.Type))
		}
		if got := fmt.Sprintf("%s at %s: %s", k.Entry, k.Place, strings.Join(parameters, ", ")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestHostCodeIsDropped(t *testing.T) {
	k, err := Prepare(Source{Text: program, Entry: "first"})
	if err != nil {
		t.Fatal(err)
	}
	_, source, _ := strings.Cut(k.Source, "\"kernel.cu\"\n")
	for _, gone := range []string{"<vector>", "cout", "everything", "main", "second", "third", "Pack"} {
		if strings.Contains(source, gone) {
			t.Errorf("%s is still there", gone)
		}
	}
	if lines := strings.Split(source, "\n"); k.Prints || lines[8] != "HELPER(first)" || !strings.HasPrefix(lines[14], "first(const") {
		t.Errorf("prints: %v, in\n%s", k.Prints, source)
	}
}

func TestPrepareNamesTheMistake(t *testing.T) {
	const table = "__constant__ int table[2];\n__global__ void f(int *y) { *y = table[1]; }"
	doubling := "#define A0 x\n"
	for i := range 40 {
		doubling += fmt.Sprintf("#define A%d A%d A%[2]d\n", i+1, i)
	}
	for want, s := range map[string]Source{
		"first, inner::second, third":                    {Text: program, Entry: "gone"},
		"needs the arguments <typename T, int N>":        {Text: program, Entry: "second"},
		`line 19: "cudaTextureObject_t image" cannot be`: {Text: program, Entry: "third"},
		"never mentions the constant TILE":               {Text: program, Entry: "first", Constants: map[string]any{"TILE": 1}},
		"line 1: table is __constant__ and has no value": {Text: table},
		"line 1: table takes 2 values, but was given 3":  {Text: table, Constants: map[string]any{"table": []int{1, 2, 3}}},
		"line 2: taps is __constant__ and has no value":  {Text: "#define N (2 * 3)\r__constant__ float a = 1, taps[N]; // \r__global__ void f(float *y) { *y = taps[1]; }"},
		"the kernel add uses total too": {Entry: "get", Text: `__device__ int total; __device__ void bump() { total++; }
			__global__ void add() { bump(); } __global__ void get(int *y) { *y = total; }`},
		"too deeply nested": {Text: "struct A { A a, b; }; __global__ void f(A a) {}"},
		"line 42: the macros expand to more than a milli": {Text: doubling + "A40"},
	} {
		if _, err := Prepare(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

func TestALibrarysHeaderBringsItsTypes(t *testing.T) {
	k, err := Prepare(Source{Text: "#include <cublas_v2.h>\n__global__ void f(__nv_bfloat16 *x) {}"})
	if err != nil || !strings.Contains(k.Source, "#include <cuda_bf16.h>\n#line 2") || strings.Contains(k.Source, "cublas") || strings.Contains(k.Source, "fp16") {
		t.Errorf("%+v, %v", k, err)
	}
}

func TestHeadersAreCopiedInAndWatched(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("real.h", "\uFEFF#pragma once\r\n#include \"real.h\"\r\n#define REAL \\\r\n float\r\n")
	write("loop.h", `#include "loop.h"`)
	k, err := Prepare(Source{Text: "#include <real.h>\n#include <cuda_fp16.h>\n__global__ void f(REAL a) {}", Include: []string{folder}})
	if err != nil || k.Parameters[0].Type.Number != "float32" || k.Stale() || !strings.Contains(k.Source, "#include <cuda_fp16.h>") {
		t.Fatalf("%+v, %v", k, err)
	}
	if write("real.h", "#define REAL double"); !k.Stale() {
		t.Error("the change to the header went unnoticed")
	}
	if _, err := Prepare(Source{Text: `#include "loop.h"`, Include: []string{folder}}); err == nil || !strings.Contains(err.Error(), "loop.h, line 1") {
		t.Errorf("a header that includes itself: %v", err)
	}
}

// The expected texts are those of glibc's printf.
func TestSprintf(t *testing.T) {
	integer := func(n int64) logged { return logged{tag: 'i', bits: uint64(n)} }
	float := func(x float64) logged { return logged{tag: 'f', bits: math.Float64bits(x)} }
	for _, c := range []struct {
		format, want string
		values       []logged
	}{
		{"%d %u %lld %hhd%%", "-1 4294967295 -1 -128%", []logged{integer(-1), integer(-1), integer(-1), integer(128)}},
		{"%#06x|%-4i|%+.3d|%*o", "0x00ff|7   |+007|10 ", []logged{integer(255), integer(7), integer(7), integer(-3), integer(8)}},
		{"%f %8.2lf %E", "0.500000    -1.25 1.000000E+10", []logged{float(0.5), float(-1.25), float(1e10)}},
		{"%g %g %g %a", "100000 1e+06 0.333333 0x1.8p+1", []logged{float(1e5), float(1e6), float(1.0 / 3), float(3)}},
		{"%05f %F %f", "  inf -INF nan", []logged{float(math.Inf(1)), float(math.Inf(-1)), float(math.NaN())}},
		{"%c %5.2s", "A    ab", []logged{integer(65), {tag: 's', text: "abc"}}},
	} {
		if got := sprintf(c.format, c.values); got != c.want {
			t.Errorf("%q: got %q, want %q", c.format, got, c.want)
		}
	}
	if got := sprintf("%d %s", []logged{float(1)}); got != "%!d(float) %!s(missing)" {
		t.Errorf("wrong arguments gave %q", got)
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add(program, "second<int, 1>")
	f.Add("#define A A A\n__global__ void first(A *x)", "")
	f.Add("__constant__ float2 c[2];\n__global__ void f(void) { printf(\"%d\", c[0]); }", "f")
	f.Fuzz(func(t *testing.T, source, entry string) {
		if strings.Contains(source, "include") && strings.Contains(source, "/") && source != program {
			t.Skip("it might name a file of this machine")
		}
		k, err := Prepare(Source{Text: source, Entry: entry})
		if err != nil {
			return
		}
		for _, p := range k.Parameters {
			if p.Type == nil || p.Type.Size < 1 {
				t.Errorf("accepted %q", p.Declaration)
			}
		}
	})
}
