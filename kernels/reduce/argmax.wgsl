// Finds the argmax of each segment. A float takes WORDS 32-bit words. Shader compilers assume that there
// are no NaNs and may flush subnormals to zero, so this shader compares floats by their bits.

@group(0) @binding(1) var<storage, read> scores: array<u32>;
@group(0) @binding(3) var<storage, read_write> index: array<u32>;
@group(0) @binding(4) var<storage, read_write> value: array<u32>;
// In a merge, this holds the column from which each score came.
@group(0) @binding(5) var<storage, read> columns: array<u32>;

const NONE = 0xffffffffu;
const SIGN = 0x80000000u;

// A candidate is (high word of its key, low word, column).
var<workgroup> candidates: array<vec3u, 64>;

// candidate maps a float to an integer key with the same ordering. Both zeros get the same key. NaN
// gets the largest key.
fn candidate(high: u32, last: u32, col: u32) -> vec3u {
    let low = select(0u, last, WORDS == 2u);
    let infinity = select(0x7f800000u, 0x7ff00000u, WORDS == 2u);
    let magnitude = high & ~SIGN;
    if magnitude > infinity || (magnitude == infinity && low != 0u) {
        return vec3u(0xffffffffu, 0u, col);
    }
    if high >= SIGN && (magnitude | low) != 0u {
        return vec3u(~high, ~low, col);
    }
    return vec3u(high | SIGN, low, col);
}

fn better(a: vec3u, b: vec3u) -> vec3u {
    if b.x > a.x || (b.x == a.x && (b.y > a.y || (b.y == a.y && b.z < a.z))) {
        return b;
    }
    return a;
}

@compute @workgroup_size(64)
fn argmax(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let at = place(group, grid, thread);
    var best = vec3u(0u, 0u, NONE);
    var col = at.col;
    for (; col < at.end; col += at.lanes) {
        let i = (at.row * params.cols + col) * WORDS;
        best = better(best, candidate(scores[i + WORDS - 1u], scores[i], params.first_col + col));
    }
    check(at, col);
    candidates[thread] = best;
    for (var step = params.lanes / 2u; step > 0u; step /= 2u) {
        workgroupBarrier();
        if at.lane < step {
            best = better(best, candidates[thread + step]);
            candidates[thread] = best;
        }
    }
    if at.lane != 0u || at.row >= params.rows {
        return;
    }

    let out = at.segment * WORDS;
    if params.first_col != 0u {
        let earlier = candidate(value[out + WORDS - 1u], value[out], index[at.segment]);
        if better(earlier, best).z == earlier.z {
            return;
        }
    }
    index[at.segment] = best.z;
    let position = at.row * params.cols + best.z - params.first_col;
    if params.passes == PASS_MERGE {
        index[at.segment] = params.first_col + columns[position];
    }
    if best.z == NONE {
        value[out] = 0u;
        value[out + WORDS - 1u] = 0x7ff80000u; // a NaN in either width
    } else {
        let i = position * WORDS;
        value[out] = scores[i];
        value[out + WORDS - 1u] = scores[i + WORDS - 1u];
    }
}
