// Adds up the partial products of a split sum, in floats of type T; see split.go.

struct Params { count: u32, total: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> partial: array<T>;
@group(0) @binding(2) var<storage, read_write> c: array<T>;

@compute @workgroup_size(64)
fn combine(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.count {
        var sum = T(0);
        for (var at = id.x; at < params.total; at += params.count) {
            sum += partial[at];
        }
        c[id.x] = sum;
    }
}
