// C = Σ term(A, B) over k, in floats of type T. A workgroup computes a 64×64
// tile of C. Each of its 64 invocations keeps four 4×4 blocks in registers, half
// a tile apart.
//
// times.wgsl or overlap.wgsl supplies three functions. term is one step of k,
// finish gives the values to store for a block, and join adds one of them to the
// value from an earlier launch. scalars.wgsl or vectors.wgsl binds A and B.
// staged.wgsl or direct.wgsl supplies accumulate, the loop over k.

struct Block { row0: T4, row1: T4, row2: T4, row3: T4 }

struct Sums { top_left: Block, top_right: Block, bottom_left: Block, bottom_right: Block }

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
@group(0) @binding(3) var<storage, read_write> c: array<T>;
@group(0) @binding(4) var<storage, read_write> unfinished: atomic<u32>;

fn load_a(batch: u32, i: u32, k: u32) -> T {
    if i < params.m && k < params.k {
        return one_a(batch * params.a_batch + i * params.a_row + k * params.a_col);
    }
    return T(0);
}

fn load_b(batch: u32, k: u32, j: u32) -> T {
    if j < params.n && k < params.k {
        return one_b(batch * params.b_batch + k * params.b_row + j * params.b_col);
    }
    return T(0);
}

// A Patch locates a 4×4 part of an operand, as four runs of four adjacent elements. Only the first
// `runs` runs, and the first `length` elements of each, lie inside the operand.
struct Patch { at: u32, stride: u32, runs: i32, length: i32, along_k: bool }

// patch_at returns the patch of lines `line` to `line` + 3 at steps k to k + 3. A line is a row of A
// or a column of B.
fn patch_at(origin: u32, line: u32, line_stride: u32, lines: u32, k: u32, k_stride: u32) -> Patch {
    let at = origin + line * line_stride + k * k_stride;
    let lines_left = i32(lines) - i32(line);
    let steps_left = i32(params.k) - i32(k);
    if k_stride == 1u {
        return Patch(at, line_stride, lines_left, steps_left, true);
    }
    return Patch(at, k_stride, steps_left, lines_left, false);
}

fn length_of(p: Patch, run: i32) -> i32 { return select(0, p.length, run < p.runs); }

// by_step returns a patch's values with a row for each step of k.
fn by_step(p: Patch, v: Block) -> Block {
    if !p.along_k {
        return v;
    }
    return Block(T4(v.row0.x, v.row1.x, v.row2.x, v.row3.x), T4(v.row0.y, v.row1.y, v.row2.y, v.row3.y),
                 T4(v.row0.z, v.row1.z, v.row2.z, v.row3.z), T4(v.row0.w, v.row1.w, v.row2.w, v.row3.w));
}

// rows_of_a returns rows i to i + 3 of A at steps k to k + 3, with a row for each step.
fn rows_of_a(batch: u32, i: u32, k: u32) -> Block {
    let p = patch_at(batch * params.a_batch, i, params.a_row, params.m, k, params.a_col);
    return by_step(p, Block(four_a(p.at, length_of(p, 0)), four_a(p.at + p.stride, length_of(p, 1)),
                            four_a(p.at + 2u * p.stride, length_of(p, 2)), four_a(p.at + 3u * p.stride, length_of(p, 3))));
}

// columns_of_b is rows_of_a for columns j to j + 3 of B.
fn columns_of_b(batch: u32, j: u32, k: u32) -> Block {
    let p = patch_at(batch * params.b_batch, j, params.b_col, params.n, k, params.b_row);
    return by_step(p, Block(four_b(p.at, length_of(p, 0)), four_b(p.at + p.stride, length_of(p, 1)),
                            four_b(p.at + 2u * p.stride, length_of(p, 2)), four_b(p.at + 3u * p.stride, length_of(p, 3))));
}

fn add_terms(sums: Block, x: T4, y: T4) -> Block {
    return Block(sums.row0 + term(x.x, y), sums.row1 + term(x.y, y), sums.row2 + term(x.z, y), sums.row3 + term(x.w, y));
}

// add_step adds one step of k, given eight rows of A and eight columns of B.
fn add_step(sums: Sums, top: T4, bottom: T4, left: T4, right: T4) -> Sums {
    return Sums(add_terms(sums.top_left, top, left), add_terms(sums.top_right, top, right),
                add_terms(sums.bottom_left, bottom, left), add_terms(sums.bottom_right, bottom, right));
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

@compute @workgroup_size(64)
fn multiply(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let z = group.z;
    // This is the invocation's first block of C.
    let row = 64u * group.y + thread / 8u * 4u;
    let col = 64u * group.x + thread % 8u * 4u;
    var blocks = accumulate(group, thread, row, col);

    // Each block is moved into top_left in turn, so that the shader contains the code for storing a
    // block only once.
    var stored = 0u;
    for (; stored < 4u; stored++) {
        let i = row + stored / 2u * 32u;
        let j = col + stored % 2u * 32u;
        let sums = finish(blocks.top_left, z, i, j);
        store(z, i, j, sums.row0);
        store(z, i + 1u, j, sums.row1);
        store(z, i + 2u, j, sums.row2);
        store(z, i + 3u, j, sums.row3);
        blocks = Sums(blocks.top_right, blocks.bottom_left, blocks.bottom_right, blocks.bottom_right);
    }
    if stored < 4u {
        atomicStore(&unfinished, 1u);
    }
}
