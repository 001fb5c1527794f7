// Multiplies each query's error rates in order. A float64 is its two words, low
// first, and the arithmetic is on integers: not every device has float64, and
// some that do flush subnormal results to zero.

struct Params {
    count: u32, query_stride: u32, subs_stride: u32,
    out_stride: u32, // 2 for bare products, or 4 for Results, which have a status
}
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read> jobs: array<Job>;
@group(0) @binding(3) var<storage, read> queries: array<u32>;
@group(0) @binding(4) var<storage, read> subs: array<u32>;
@group(0) @binding(5) var<storage, read> rates: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> out: array<u32>;

fn add64(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn mul32(a: u32, b: u32) -> vec2u {
    let first = (a >> 16u) * (b & 0xFFFFu) + (((a & 0xFFFFu) * (b & 0xFFFFu)) >> 16u);
    let second = (a & 0xFFFFu) * (b >> 16u) + (first & 0xFFFFu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

// The IEEE product, rounded to even, of two numbers from 0 to 1.
fn multiply(a: vec2u, b: vec2u) -> vec2u {
    // Subnormal numbers have exponent 1 and no leading bit.
    let exponents = max(vec2u(a.y, b.y) >> vec2u(20u), vec2u(1u));
    let tops = vec2u(a.y, b.y) - ((exponents - vec2u(1u)) << vec2u(20u));

    // The product of the significands is high·2^64 + middle.x·2^32 + low.x.
    let low = mul32(a.x, b.x);
    let middle = add64(add64(mul32(a.x, tops.y), mul32(tops.x, b.x)), vec2u(low.y, 0u));
    let high = add64(mul32(tops.x, tops.y), vec2u(middle.y, 0u));

    // Drop 51 bits, then more if the product reached 2 or the result is subnormal.
    // That leaves the significand and one bit to round by.
    var kept = vec2u((middle.x >> 19u) | (high.x << 13u), (high.x >> 19u) | (high.y << 13u));
    var dropped = low.x | (middle.x << 13u);
    let exponent = i32(exponents.x + exponents.y) - 1024;
    let more = max(i32(kept.y >> 22u), -exponent);
    if more > 55 { return vec2u(0u); }
    if more >= 32 {
        dropped |= kept.x;
        kept = vec2u(kept.y, 0u);
    }
    let shift = u32(more) & 31u;
    dropped |= kept.x & ((1u << shift) - 1u);
    kept = vec2u((kept.x >> shift) | ((kept.y << (31u - shift)) << 1u), kept.y >> shift);

    // The leading bit, and a carry from rounding, each raise the exponent by one.
    let round_up = kept.x & u32((dropped | (kept.x & 2u)) != 0u);
    return add64(vec2u((kept.x >> 1u) | (kept.y << 31u), kept.y >> 1u), vec2u(round_up, u32(exponent + more) << 20u));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let job = id.x;
    if job >= p.count { return; }
    if p.out_stride == 4u {
        if out[4u * job + 3u] == REJECTED { return; }
    }
    let len = jobs[job].len;
    var lambda = vec2u(0u, 0x3FF00000u);
    for (var j = 0; j < len; j++) {
        let at = job * p.query_stride + u32(j) / 4u;
        let quality = byte_of(queries[at + u32(len + 3) / 4u], j);
        let change = field_of(subs[job * p.subs_stride + u32(j) / 16u], j);
        lambda = multiply(lambda, rates[(quality << 4u) | ((byte_of(queries[at], j) & 3u) << 2u) | change]);
    }
    out[job * p.out_stride] = lambda.x;
    out[job * p.out_stride + 1u] = lambda.y;
    check_finished(p.count);
}
