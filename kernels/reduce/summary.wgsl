// Computes each row's sum, count of positive elements, Shannon index and Simpson index, in floats of
// type T. Pass 1 computes the first two. Pass 2 computes the indices, for which it needs the sum. Pass
// 1 also adds up SHRINK·x, which pass 2 uses if the plain sum is large. Run alone, pass 1 leaves
// that sum in the place of the Shannon index. A merge adds up the summaries of a row's segments.

@group(0) @binding(1) var<storage, read> counts: array<T>;
@group(0) @binding(3) var<storage, read_write> pairs: array<T2>;
// When pass 2 runs alone, this holds each row's summary from pass 1.
@group(0) @binding(4) var<storage, read> row_totals: array<T>;

var<workgroup> partial: array<T2, 64>;

// total adds up the lanes of a row, and returns the result to each of them.
// The first component is a stored sum, as in overflow.wgsl.
fn total(at: Place, thread: u32, mine: T2) -> T2 {
    workgroupBarrier();
    partial[thread] = mine;
    for (var step = params.lanes / 2u; step > 0u; step /= 2u) {
        workgroupBarrier();
        if at.lane < step {
            let a = partial[thread];
            let b = partial[thread + step];
            partial[thread] = T2(add_stored(a.x, b.x), a.y + b.y);
        }
    }
    workgroupBarrier();
    return partial[thread - at.lane];
}

fn store(at: Place, pair: u32, result: T2) {
    if at.lane == 0u && at.row < params.rows {
        pairs[2u * at.segment + pair] = result;
    }
}

// plain returns the value of a stored sum.
fn plain(sum: T) -> T { return select(sum, -sum / SHRINK, sum < T(0)); }

fn merge(at: Place, thread: u32, pair: u32) {
    var mine = T2();
    var col = at.col;
    for (; col < at.end; col += at.lanes) {
        let i = 4u * (at.row * params.cols + col) + 2u * pair;
        mine += T2(counts[i], counts[i + 1u]);
    }
    check(at, col);
    let sums = total(at, thread, mine);
    store(at, pair, T2(plain(sums.x), sums.y));
}

@compute @workgroup_size(64)
fn summarize(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let at = place(group, grid, thread);
    if params.passes == PASS_MERGE {
        merge(at, thread, 0u);
        merge(at, thread, 1u);
        return;
    }
    var sum = T(0);
    var shrunk_sum = T(0);
    if (params.passes & PASS_TOTALS) != 0u {
        var mine = T2();
        var col = at.col;
        for (; col < at.end; col += at.lanes) {
            let x = counts[at.row * params.cols + col];
            if x > T(0) {
                mine += T2(x, T(1));
                shrunk_sum += shrink(x);
            }
        }
        check(at, col);
        if mine.x > LARGE_SUM {
            mine.x = -shrunk_sum;
        }
        let totals = total(at, thread, mine);
        sum = plain(totals.x);
        shrunk_sum = shrunk(totals.x);
        store(at, 0u, T2(sum, totals.y));
        if params.passes == PASS_TOTALS {
            store(at, 1u, T2(shrunk_sum, T(0)));
        }
    } else if at.row < params.rows {
        sum = row_totals[4u * at.row];
        shrunk_sum = row_totals[4u * at.row + 2u];
    }
    if (params.passes & PASS_SHARES) != 0u {
        var scale = T(1);
        if sum > LARGE_SUM {
            scale = SHRINK;
            sum = shrunk_sum;
        }
        var mine = T2();
        var col = at.col;
        for (; col < at.end; col += at.lanes) {
            // min keeps fast math from forming scale/sum, which would underflow.
            let x = min(scale * counts[at.row * params.cols + col], sum);
            if x > T(0) && x < sum {
                let p = x / sum;
                // A smaller share adds less than 1e-34, and ln needs a normal f32.
                if p > T(1e-36) {
                    mine += T2(-p * ln(p), p * (T(1) - p));
                }
            }
        }
        check(at, col);
        store(at, 1u, total(at, thread, mine));
    }
}
