// The k-mer and gapless screens, a workgroup per query. It starts each Result,
// describes each job as a Pair, and lists the jobs that must be aligned.

struct Params {
    count: u32, query_stride: u32, centre_at: u32, n: i32,
    kmers: u32, gapless: u32,
    band: i32, same: i32, different: i32, gap: i32, homo_gap: i32,
}
struct Work { count: atomic<u32>, jobs: array<u32> }
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read> jobs: array<Job>;
@group(0) @binding(3) var<storage, read> centre: array<u32>;
@group(0) @binding(4) var<storage, read> queries: array<u32>;
@group(0) @binding(5) var<storage, read_write> pairs: array<Pair>;
@group(0) @binding(6) var<storage, read_write> work: Work;
@group(0) @binding(7) var<storage, read_write> results: array<vec4u>;

var<workgroup> unused: array<atomic<i32>, 1024>; // the centre's 5-mers not yet claimed
var<workgroup> in_common: atomic<u32>;
var<workgroup> in_place: atomic<u32>;

// The 5-mer at position i, given the word that holds that base and the next word.
fn kmer(first: u32, second: u32, i: i32) -> u32 {
    let shift = 8u * (u32(i) & 3u);
    let four = ((first >> shift) | ((second << (24u - shift)) << 8u)) & 0x03030303u;
    return (((four * 0x40100401u) >> 24u) << 2u) | ((second >> shift) & 3u);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let k = group.x;
    if k >= p.count { return; }
    let job = jobs[k];
    let screened = p.kmers != 0u && min(p.n, job.len) >= 5;
    for (var w = thread; w < 1024u; w += 64u) { atomicStore(&unused[w], i32(centre[w])); }
    if thread == 0u {
        atomicStore(&in_common, 0u);
        atomicStore(&in_place, 0u);
    }
    workgroupBarrier();

    var found = vec2u(0u);
    for (var i = i32(thread); screened && i + 5 <= job.len; i += 64) {
        let at = k * p.query_stride + u32(i) / 4u;
        let w = kmer(queries[at], queries[at + 1u], i);
        found.x += u32(atomicSub(&unused[w], 1) > 0);
        if i + 5 <= p.n {
            let c = p.centre_at + u32(i) / 4u;
            found.y += u32(kmer(centre[c], centre[c + 1u], i) == w);
        }
    }
    atomicAdd(&in_common, found.x);
    atomicAdd(&in_place, found.y);
    check_finished(p.count);
    workgroupBarrier();

    if thread != 0u { return; }
    let total = atomicLoad(&in_common);
    var status = ALIGNED;
    if screened && total < job.aux {
        status = REJECTED;
    } else if p.band == 0 || (screened && p.gapless != 0u && atomicLoad(&in_place) == total) {
        status = GAPLESS;
    } else {
        work.jobs[atomicAdd(&work.count, 1u)] = k;
    }
    pairs[k] = Pair(0u, p.n, 0u, job.len, p.band, p.same, p.different, p.gap, p.homo_gap, 0u);
    results[k] = vec4u(0u, 0u, 0u, status);
}
