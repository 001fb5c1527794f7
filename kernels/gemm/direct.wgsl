// The loop of multiply.wgsl for D3D12, whose compiler is very slow with workgroup memory. Each
// invocation reads its own operands, four steps of k at a time, and the cache does the sharing.

fn accumulate(group: vec3u, thread: u32, row: u32, col: u32) -> Sums {
    let depth = select(0u, params.k, row < params.m && col < params.n);
    var sums = Sums();
    var k = 0u;
    for (; k < depth; k += 4u) {
        let top = rows_of_a(group.z, row, k);
        let bottom = rows_of_a(group.z, row + 32u, k);
        let left = columns_of_b(group.z, col, k);
        let right = columns_of_b(group.z, col + 32u, k);
        sums = add_step(sums, top.row0, bottom.row0, left.row0, right.row0);
        sums = add_step(sums, top.row1, bottom.row1, left.row1, right.row1);
        sums = add_step(sums, top.row2, bottom.row2, left.row2, right.row2);
        sums = add_step(sums, top.row3, bottom.row3, left.row3, right.row3);
    }
    if k < depth {
        atomicStore(&unfinished, 1u);
    }
    return sums;
}
