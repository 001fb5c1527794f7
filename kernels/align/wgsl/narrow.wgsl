// Fills bands of at most WIDTH diagonals, a multiple of 16 that the host
// prepends. Every loop over the band has constant bounds, so that a compiler can
// unroll it and hold the band and its stretch of the query in registers.
//
// Slot k is column i + lo + k. Before the slot is filled, h[k] is the corner and
// h[k + 1] the cell above.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let lane = id.x;
    let job = job_of(lane);
    if job == IDLE { return; }
    let pair = pairs[job];
    if p.first > pair.n { return; }
    let band = limits(pair);
    let width = band.y - band.x + 1;

    var h: array<i32, SLOTS>;
    var window: array<u32, WINDOW>; // byte k is the query's letter in slot k
    h[WIDTH] = NONE;
    for (var w = 0; w < WIDTH / 4; w++) {
        for (var b = 0; b < 4; b++) {
            let k = 4 * w + b;
            h[k] = select(0, NONE, k >= width);
            if p.first > 1 { h[k] = state[state_at(lane, k)]; }
            window[w] |= letter(true, job, pair, p.first + band.x + k - 1) << u32(8 * b);
        }
    }

    for (var i = p.first; i <= min(p.last, pair.n); i++) {
        let c = letter(false, job, pair, i - 1);
        var beside = NONE;
        for (var w = 0; w < WIDTH / 16; w++) {
            if 16 * w < width {
                var ways = 0u;
                for (var b = 0; b < 16; b++) {
                    let k = 16 * w + b;
                    let j = i + band.x + k;
                    let here = cell(pair, i, j, c, byte_of(window[k / 4], k), h[k + 1], beside, h[k]);
                    beside = select(select(here.score, 0, j < 1), NONE, k >= width);
                    h[k] = beside;
                    ways |= field_at(here.way, b);
                }
                moves[moves_at(lane, i, w)] = ways;
            }
        }
        window[WIDTH / 4] = letter(true, job, pair, i + band.x + WIDTH - 1);
        for (var w = 0; w < WIDTH / 4; w++) { window[w] = (window[w] >> 8u) | (window[w + 1] << 24u); }
    }

    if p.last < pair.n {
        for (var w = 0; w < WIDTH / 16; w++) {
            for (var b = 0; b < 16; b++) { state[state_at(lane, 16 * w + b)] = h[16 * w + b]; }
        }
    }
    check_finished(p.lanes);
}
