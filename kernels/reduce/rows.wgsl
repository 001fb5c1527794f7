// Declarations that the row reductions share. A workgroup of 64 invocations reduces 64/lanes segments,
// and lane l of a segment takes its columns l, l + lanes, … A row is one segment unless it is long.

struct Params {
    rows: u32,
    cols: u32,
    lanes: u32,     // a power of two, at most 64
    segments: u32,  // in each row
    first_col: u32, // if not 0, the outputs already hold the result for the earlier columns
    passes: u32,
}

const SEGMENT_COLS = 4096u;
const PASS_TOTALS = 1u;
const PASS_SHARES = 2u;
const PASS_MERGE = 4u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read_write> unfinished: atomic<u32>;

struct Place {
    segment: u32, // numbered through all the rows
    row: u32,
    lanes: u32,
    lane: u32,
    col: u32, // the lane's first column
    end: u32, // the column after the segment, or 0 past the last row
}

fn place(group: vec3u, grid: vec3u, thread: u32) -> Place {
    let lanes = max(params.lanes, 1u);
    let segment = (group.x + group.y * grid.x) * (64u / lanes) + thread / lanes;
    let row = segment / params.segments;
    let first = segment % params.segments * SEGMENT_COLS;
    let end = select(params.cols, min(params.cols, first + SEGMENT_COLS), params.segments > 1u);
    return Place(segment, row, lanes, thread % lanes, first + thread % lanes, select(0u, end, row < params.rows));
}

// check sets the guard if the driver ended the loop early, at column col.
fn check(at: Place, col: u32) {
    if col < at.end {
        atomicStore(&unfinished, 1u);
    }
}
