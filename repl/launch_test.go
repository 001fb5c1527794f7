package repl

import "testing"

func TestLaunchBindsByName(t *testing.T) {
	eachDialogue(t, func(t *testing.T, d *testShell, device string) {
		switch device {
		case "webgpu":
			d.ask(`source = """struct P { add: vec2f }
@group(1) @binding(0) var<uniform> p: P;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
override n: u32;
@compute @workgroup_size(n) fn copy(@builtin(local_invocation_index) i: u32) { y[i] = x[i] + p.add[i]; }"""
x, y = tensor([1, 2]), zeros((2, 2))`)
			d.want(`launch(source, 1, bind={"x": 2 * x, "y": y[:, 1], "p": {"add": (x[0], 20)}}, constants={"n": 2})
y.tolist()`, "[[0.0, 3.0], [0.0, 24.0]]")
			d.wantError(`launch(source, 1, bind={"x": x, "y": y, "p": len}, constants={"n": 2})`, "bind: p: got builtin")
			d.wantError(`launch(source, 1, bind=[x])`, "bind: got list, want a dict")
		case "cuda":
			d.ask(`source = """struct Out { int n; float *data; };
__constant__ float table[2];
__global__ void fill(Out out) { out.data[out.n] = table[1]; printf("filled %d\\n", out.n); }"""
x, y = tensor([1, 2]), zeros((2, 2))
before = y + 0`)
			d.want(`launch(source, 1, block=1, bind={"out": [1, y[:, 1]]}, constants={"table": x})`, "filled 1")
			d.want("y.tolist(), float(before.sum())", "([[0.0, 0.0], [0.0, 2.0]], 0.0)")
		}
	})
}
