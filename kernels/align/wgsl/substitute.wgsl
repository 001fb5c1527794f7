// Turns paths into substitutions, which the host has zeroed, and Hamming distances.

@group(0) @binding(6) var<storage, read_write> subs: array<u32>;
@group(0) @binding(7) var<storage, read_write> results: array<vec4u>;

fn visit(job: u32, pair: Pair, j: i32, base: u32, change: u32) {
    if change != 0u { subs[job * p.subs_stride + u32(j) / 16u] |= field_at(change, j); }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let job = id.x;
    if job >= p.count { return; }
    let status = results[job].w;
    if status == REJECTED { return; }
    results[job] = vec4u(0u, 0u, walk(job, pairs[job], status == GAPLESS), status);
    check_finished(p.count);
}
