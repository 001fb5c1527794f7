// The loop of multiply.wgsl that passes 16 steps of k at a time through workgroup memory.

// Element 16·k + q holds rows (of A) or columns (of B) 4q to 4q+3 at step k. Neighbouring invocations
// access neighbouring elements or the same element, so there are no bank conflicts.
var<workgroup> a_tile: array<T4, 256>;
var<workgroup> b_tile: array<T4, 256>;

fn accumulate(group: vec3u, thread: u32, row: u32, col: u32) -> Sums {
    // This invocation loads four lines of each operand, at four steps of k, into workgroup memory.
    let q = thread % 16u;
    let first_step = thread / 16u * 4u;
    let slot = 16u * first_step + q;
    let down = thread / 8u;
    let across = thread % 8u;
    // If the invocation's blocks lie outside C, it only helps with loading.
    let steps = select(0u, 256u, row < params.m && col < params.n);

    var sums = Sums();
    var k = 0u;
    for (; k < params.k; k += 16u) {
        let x = rows_of_a(group.z, 64u * group.y + 4u * q, k + first_step);
        let y = columns_of_b(group.z, 64u * group.x + 4u * q, k + first_step);
        a_tile[slot] = x.row0;
        a_tile[slot + 16u] = x.row1;
        a_tile[slot + 32u] = x.row2;
        a_tile[slot + 48u] = x.row3;
        b_tile[slot] = y.row0;
        b_tile[slot + 16u] = y.row1;
        b_tile[slot + 32u] = y.row2;
        b_tile[slot + 48u] = y.row3;
        workgroupBarrier();
        for (var step = 0u; step < steps; step += 16u) {
            sums = add_step(sums, a_tile[step + down], a_tile[step + down + 8u], b_tile[step + across], b_tile[step + across + 8u]);
        }
        workgroupBarrier();
    }
    if k < params.k {
        atomicStore(&unfinished, 1u);
    }
    return sums;
}
