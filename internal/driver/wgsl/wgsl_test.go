package wgsl

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

const sample = `@group(0) @binding(0) var<uniform> p: u32; // @group(0) @binding(5) var<storage> no: u32;
@binding( 1u )
@group(0) var < storage > a: u32; /* /* */ @group(0) @binding(6) var<storage> no: u32; */
@group(0)@binding(3)var<storage,read_write>b: u32; var<workgroup> c: u32;`

func TestStorage(t *testing.T) {
	if got, err := Storage(sample); err != nil || !maps.Equal(got, map[int]bool{1: false, 3: true}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Storage(strings.Replace(sample, "(3)", "(0)", 1)); err == nil || !strings.HasPrefix(err.Error(), "line 4:") {
		t.Errorf("storage at binding 0: %v", err)
	}
}

const nested = `alias Real = f32;
struct Inner { x: Real, wide: f64, }
struct P { n: u32, v: vec3<f32>, @size(8) k: i32, inner: Inner, m: mat2x2f, list: array<vec2u, 2> }
@group(0) @binding(0) var<uniform> p: P;
@compute @workgroup_size(1) fn main() { _ = p; }`

func TestLayoutFollowsAlignment(t *testing.T) {
	var got []string
	shader, err := Parse(nested, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range shader.Variables[0].Numbers {
		got = append(got, fmt.Sprintf("%s:%s@%d", n.Path, n.Type, n.Offset))
	}
	want := "p.n:u32@0 p.v[0]:f32@16 p.v[1]:f32@20 p.v[2]:f32@24 p.k:i32@28 p.inner.x:f32@40 p.inner.wide:f64@48 " +
		"p.m[0][0]:f32@56 p.m[0][1]:f32@60 p.m[1][0]:f32@64 p.m[1][1]:f32@68 " +
		"p.list[0][0]:u32@72 p.list[0][1]:u32@76 p.list[1][0]:u32@80 p.list[1][1]:u32@84"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

const twoEntries = `const N = 2u;
override size = 8;
@id(7) override scale: f32;
override twice = size * 2;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(N)
var<storage, read_write> data: array<vec3f, N * 2>;
@group(0) @binding(5) var<uniform> late: u32;
@compute @workgroup_size(twice) fn first() {
  for (var late = 0; late < 1; late++) {}
  let image = scale;
  data[late].x = image;
}
@compute @workgroup_size(1) fn second() { _ = textureDimensions(image); }`

func TestParseKeepsWhatTheEntryUses(t *testing.T) {
	shader, err := Parse(twoEntries, "first", map[string]any{"7": 0.1, "size": 3.0})
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(shader.Rebound([]int{1, 0}), "\n")
	want := `const N = 2u;
const size: i32 = 3;
const scale: f32 = 1.0000000149011612e-01;
const twice: i32 = size * 2;


@group(0) @binding(1) var<storage, read_write> data: array<vec3f, (N * 2)>;
@group(0) @binding(0) var<uniform> late: u32;`
	if got := strings.Join(lines[:8], "\n"); got != want || len(lines) != 14 || lines[13] != "" {
		t.Errorf("got %q", lines)
	}
	if v := shader.Variables[0]; v.Type.Size != 64 || v.Line != 7 || fmt.Sprint(shader.Unused) != "[image]" {
		t.Errorf("%+v, and unused %v", v, shader.Unused)
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for want, c := range map[string]struct {
		entry     string
		overrides map[string]any
	}{
		"the source has first, second":                    {},
		"line 5: image is a texture_2d<f32>":              {entry: "second"},
		"line 3: the override scale has no default":       {entry: "first"},
		"no override Size; it has size, scale, twice":     {"first", map[string]any{"Size": 1}},
		"line 2: the override size is i32: 1.5 is not a ": {"first", map[string]any{"size": 1.5}},
	} {
		if _, err := Parse(twoEntries, c.entry, c.overrides); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASkippedCallMayNotWrite(t *testing.T) {
	const head = `var<private> n: u32; var<workgroup> a: atomic<u32>; // A carriage return ends a comment.` + "\r" + `
fn pure() -> bool { var k = array(1, 2); k[0]++; k[1] = 2; _ = n; return atomicLoad(&a) > 0; }
fn bump() -> bool { n++; return true; } fn outer() -> bool { return bump(); }
fn put(p: ptr<function, u32>) -> bool { *p = 1; return true; } fn unused() { _ = false && bump(); }` + "// \r"
	for condition, refused := range map[string]string{
		"bump() && pure()": "", "pure() & bump()": "", "n > 0 && outer()": "outer", "n > 0 || !(put(&v))": "put", "n > 0 && atomicAdd(&a, 1) < 5": "atomicAdd",
	} {
		_, err := Parse(head+"@compute @workgroup_size(1) fn main() { var v: u32; if "+condition+" {} }", "", nil)
		if (err != nil) != (refused != "") || err != nil && !strings.HasPrefix(err.Error(), "line 5: "+refused+" writes to memory") {
			t.Errorf("%s: %v", condition, err)
		}
	}
}

func FuzzStorage(f *testing.F) {
	f.Add(sample)
	f.Add("/*/")
	f.Add(nested)
	f.Add("struct A { a: A, b: A } @group(0) @binding(0) var<uniform> p: A; @compute fn main() { p; }")
	f.Add(twoEntries)
	f.Add("const N = -(1 << 3); fn f() { const k = N * 0.5; var a: array<u32, N / 2>; a[0] = u32(k) + abs(N); _ = k > 1 && g(); }")
	f.Add("const A = array(1, 2); fn f(x: u32) -> u32 { switch x { case 1: { x <<= A[x] + max(1, 2); } } return 1; }")
	f.Fuzz(func(t *testing.T, source string) {
		if blank := blankComments(source); len(blank) != len(source) || strings.Count(blank, "\n") != strings.Count(source, "\n") {
			t.Error("blanking moved the text")
		}
		shader, err := Parse(source, "", nil)
		if err != nil {
			return
		}
		for _, v := range shader.Variables {
			if len(v.Numbers) > maxNumbers {
				t.Errorf("%s has %d numbers", v.Name, len(v.Numbers))
			}
		}
		if strings.Count(shader.Rebound(make([]int, len(shader.Variables))), "\n") > strings.Count(lineBreaks.Replace(source), "\n") {
			t.Error("rewriting added lines")
		}
	})
}
