// Adds transition counts to 64-bit totals. Most additions go to a few cells, so each workgroup sums
// the low words of the first CACHED cells in its own memory and adds them at the end. Carries, and the
// other cells, go to the totals immediately. The host prepends CACHED.

@group(0) @binding(6) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> hamming: array<u32>;

var<workgroup> sums: array<atomic<u32>, CACHED>;

fn carry(cell: u32, before: u32, added: u32) {
    if before + added < before { atomicAdd(&totals[2u * cell + 1u], 1u); }
}

fn add_to_total(cell: u32, added: u32) { carry(cell, atomicAdd(&totals[2u * cell], added), added); }

fn visit(job: u32, pair: Pair, j: i32, base: u32, change: u32) {
    let quality = byte_of(queries[job * p.query_stride + u32(pair.m + 3) / 4u + u32(j) / 4u], j);
    let cell = (quality << 4u) | (base << 2u) | change;
    if cell < CACHED { carry(cell, atomicAdd(&sums[cell], pair.reads), pair.reads); } else { add_to_total(cell, pair.reads); }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var cell = thread; cell < CACHED; cell += 64u) { atomicStore(&sums[cell], 0u); }
    workgroupBarrier();
    if id.x < p.count {
        let pair = pairs[id.x];
        hamming[id.x] = walk(id.x, pair, pair.band == 0);
    }
    workgroupBarrier();
    for (var cell = thread; cell < CACHED; cell += 64u) {
        let sum = atomicLoad(&sums[cell]);
        if sum != 0u { add_to_total(cell, sum); }
    }
    check_finished(p.count);
}
