// C = Σ term(A, B) over k, in floats of type T. A workgroup computes a 64×64
// tile of C, staging 16 steps of k at a time in workgroup memory. Each of its
// 256 invocations keeps a 4×4 block in registers.
//
// times.wgsl or overlap.wgsl supplies three functions. term is one step of k,
// finish gives the values to store for a block, and join adds one of them to the
// value from an earlier launch.

struct Block { row0: T4, row1: T4, row2: T4, row3: T4 }

struct Params {
    m: u32,
    k: u32,
    n: u32,
    resume: u32, // 1 if C holds the sum over earlier k
    // Strides, in elements.
    a_batch: u32,
    a_row: u32,
    a_col: u32,
    b_batch: u32,
    b_row: u32,
    b_col: u32,
    c_batch: u32,
    c_row: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a: array<T>;
@group(0) @binding(2) var<storage, read> b: array<T>;
@group(0) @binding(3) var<storage, read_write> c: array<T>;
@group(0) @binding(4) var<storage, read_write> unfinished: atomic<u32>;

// Element 16·k + q holds rows (of A) or columns (of B) 4q to 4q+3 at step k.
var<workgroup> a_tile: array<T4, 256>;
var<workgroup> b_tile: array<T4, 256>;

fn load_a(batch: u32, i: u32, k: u32) -> T {
    if i < params.m && k < params.k {
        return a[batch * params.a_batch + i * params.a_row + k * params.a_col];
    }
    return T(0);
}

fn load_b(batch: u32, k: u32, j: u32) -> T {
    if j < params.n && k < params.k {
        return b[batch * params.b_batch + k * params.b_row + j * params.b_col];
    }
    return T(0);
}

fn store_one(at: u32, j: u32, sum: T) {
    if j < params.n {
        if params.resume == 0u {
            c[at + j] = sum;
        } else {
            c[at + j] = join(c[at + j], sum);
        }
    }
}

fn store(batch: u32, i: u32, j: u32, sums: T4) {
    if i < params.m {
        let at = batch * params.c_batch + i * params.c_row;
        store_one(at, j, sums.x);
        store_one(at, j + 1u, sums.y);
        store_one(at, j + 2u, sums.z);
        store_one(at, j + 3u, sums.w);
    }
}

@compute @workgroup_size(16, 16)
fn multiply(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    // Which (q, k) this invocation stages. Neighbours read along the direction
    // in which the operand is contiguous.
    let mine_a = select(thread.xy, thread.yx, params.a_col == 1u);
    let mine_b = select(thread.yx, thread.xy, params.b_col == 1u);
    let i = 64u * group.y + 4u * mine_a.x;
    let j = 64u * group.x + 4u * mine_b.x;
    let z = group.z;
    // This invocation's block of C. If that lies outside C, it only helps to stage.
    let row = 64u * group.y + 4u * thread.y;
    let col = 64u * group.x + 4u * thread.x;
    let steps = select(0u, 256u, row < params.m && col < params.n);

    var row0 = T4();
    var row1 = T4();
    var row2 = T4();
    var row3 = T4();
    var k = 0u;
    for (; k < params.k; k += 16u) {
        let ka = k + mine_a.y;
        let kb = k + mine_b.y;
        a_tile[16u * mine_a.y + mine_a.x] =
            T4(load_a(z, i, ka), load_a(z, i + 1u, ka), load_a(z, i + 2u, ka), load_a(z, i + 3u, ka));
        b_tile[16u * mine_b.y + mine_b.x] =
            T4(load_b(z, kb, j), load_b(z, kb, j + 1u), load_b(z, kb, j + 2u), load_b(z, kb, j + 3u));
        workgroupBarrier();
        for (var step = 0u; step < steps; step += 16u) {
            let x = a_tile[step + thread.y];
            let y = b_tile[step + thread.x];
            row0 += term(x.x, y);
            row1 += term(x.y, y);
            row2 += term(x.z, y);
            row3 += term(x.w, y);
        }
        workgroupBarrier();
    }
    if k < params.k {
        atomicStore(&unfinished, 1u);
    }

    let sums = finish(Block(row0, row1, row2, row3), z, row, col);
    store(z, row, col, sums.row0);
    store(z, row + 1u, col, sums.row1);
    store(z, row + 2u, col, sums.row2);
    store(z, row + 3u, col, sums.row3);
}
