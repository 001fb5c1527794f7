// Prepended to the kernels that visit the columns of an alignment. Each of them defines visit,
// which receives the position in the query, the query's base, and that base XOR the centre's.

struct Params { count: u32, centre_at: u32, centre_stride: u32, query_stride: u32, path_stride: u32, subs_stride: u32 }
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read> pairs: array<Pair>;
@group(0) @binding(3) var<storage, read> centres: array<u32>;
@group(0) @binding(4) var<storage, read> queries: array<u32>;
@group(0) @binding(5) var<storage, read> paths: array<u32>;

// Visits the columns with two bases and returns how many differ.
fn walk(job: u32, pair: Pair, gapless: bool) -> u32 {
    var i = select(pair.n, min(pair.n, pair.m), gapless);
    var j = select(pair.m, i, gapless);
    var hamming = 0u;
    // The moves are numbered across all paths. Given a counter that starts at a constant, D3D12's
    // compiler spends a long time trying to unroll this loop.
    for (var at = 16u * job * p.path_stride; i > 0 && j > 0; at++) {
        let direction = select(field_of(paths[at / 16u], i32(at % 16u)), DIAGONAL, gapless);
        i -= i32(direction != LEFT);
        j -= i32(direction != UP);
        if direction == DIAGONAL {
            let c = byte_of(centres[p.centre_at + job * p.centre_stride + u32(i) / 4u], i);
            let u = byte_of(queries[job * p.query_stride + u32(j) / 4u], j);
            visit(job, pair, j, u & 3u, c ^ u);
            hamming += u32(c != u);
        }
    }
    return hamming;
}
