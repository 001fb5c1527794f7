// Copies a row of words per job out of a tensor that may span many buffers.
// Each launch sees one window of it. Grid: (words / 64, jobs).

struct Params {
    words: u32,
    job_stride: u32, job_field: u32, // where a job holds its offset
    window_at: u32, window_words: u32,
}
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read> jobs: array<u32>;
@group(0) @binding(2) var<storage, read> window: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.words { return; }
    // An offset before the window wraps around to one far beyond it.
    let at = jobs[id.y * p.job_stride + p.job_field] + id.x - p.window_at;
    if at < p.window_words { rows[id.y * p.words + id.x] = window[at]; }
}
