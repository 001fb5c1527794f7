// The functions that multiply.wgsl needs to compute the overlaps Σ min(a, b). An overlap above
// LARGE_SUM is stored multiplied by −SHRINK; see braycurtis.go.

fn term(a: T, b: T4) -> T4 { return min(T4(a), b); }

fn shrink_four(x: T4) -> T4 { return T4(shrink(x.x), shrink(x.y), shrink(x.z), shrink(x.w)); }

// finish recomputes a block with scaled terms if one of its sums is large.
fn finish(sums: Block, batch: u32, row: u32, col: u32) -> Block {
    let limit = T4(LARGE_SUM);
    let large = any(max(max(sums.row0, sums.row1), max(sums.row2, sums.row3)) > limit);
    let depth = select(0u, params.k, large);
    var again = Block();
    var k = 0u;
    for (; k < depth; k++) {
        let y = T4(load_b(batch, k, col), load_b(batch, k, col + 1u), load_b(batch, k, col + 2u), load_b(batch, k, col + 3u));
        again.row0 -= shrink_four(term(load_a(batch, row, k), y));
        again.row1 -= shrink_four(term(load_a(batch, row + 1u, k), y));
        again.row2 -= shrink_four(term(load_a(batch, row + 2u, k), y));
        again.row3 -= shrink_four(term(load_a(batch, row + 3u, k), y));
    }
    if k < depth {
        atomicStore(&unfinished, 1u);
    }
    return Block(
        select(sums.row0, again.row0, sums.row0 > limit),
        select(sums.row1, again.row1, sums.row1 > limit),
        select(sums.row2, again.row2, sums.row2 > limit),
        select(sums.row3, again.row3, sums.row3 > limit),
    );
}

fn join(earlier: T, sum: T) -> T { return add_stored(earlier, sum); }
