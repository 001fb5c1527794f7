const PART = 1u; // values that one invocation computes
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
	let n = arrayLength(&x);
	if id.x >= n / PART { return; }
	for (var i = id.x * PART; i < (id.x + 1u) * PART; i++) {
		y[i] = (x[max(i, 1u) - 1u] + x[i] + x[min(i + 1u, n - 1u)]) / 3.0;
	}
}
