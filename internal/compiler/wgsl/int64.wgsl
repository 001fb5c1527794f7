// WGSL has no 64-bit integers, so each is a vec2u with the low word in x. No helper has a
// loop, because some drivers limit the loop iterations of an invocation.
fn isNegative_i64(a: vec2u) -> bool { return a.y >= 0x80000000u; }
fn i64_of_i32(a: i32) -> vec2u { return vec2u(bitcast<u32>(a), bitcast<u32>(a >> 31u)); }
fn add_u64(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
fn sub_u64(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn neg_u64(a: vec2u) -> vec2u { return sub_u64(vec2u(0u), a); }
fn abs_u64(a: vec2u) -> vec2u { return a; }
fn abs_i64(a: vec2u) -> vec2u { return select(a, neg_u64(a), isNegative_i64(a)); }
fn mul_u64(a: vec2u, b: vec2u) -> vec2u {
    // The high word of a.x·b.x is put together from the products of their 16-bit halves.
    let p = vec2u(a.x & 0xffffu, a.x >> 16u);
    let q = vec2u(b.x & 0xffffu, b.x >> 16u);
    let first = p.y * q.x + ((p.x * q.x) >> 16u);
    let second = p.x * q.y + (first & 0xffffu);
    return vec2u(a.x * b.x, p.y * q.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}
fn mulHigh_u64(a: vec2u, b: vec2u) -> vec2u {
    let first = add_u64(mul_u64(vec2u(a.y, 0u), vec2u(b.x, 0u)), vec2u(mul_u64(vec2u(a.x, 0u), vec2u(b.x, 0u)).y, 0u));
    let second = add_u64(mul_u64(vec2u(a.x, 0u), vec2u(b.y, 0u)), vec2u(first.x, 0u));
    return add_u64(add_u64(mul_u64(vec2u(a.y, 0u), vec2u(b.y, 0u)), vec2u(first.y, 0u)), vec2u(second.y, 0u));
}

fn equal_u64(a: vec2u, b: vec2u) -> bool { return all(a == b); }
fn notEqual_u64(a: vec2u, b: vec2u) -> bool { return any(a != b); }
fn less_u64(a: vec2u, b: vec2u) -> bool { return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x)); }
fn less_i64(a: vec2u, b: vec2u) -> bool { return less_u64(a ^ vec2u(0u, 0x80000000u), b ^ vec2u(0u, 0x80000000u)); }
fn lessEqual_u64(a: vec2u, b: vec2u) -> bool { return !less_u64(b, a); }
fn lessEqual_i64(a: vec2u, b: vec2u) -> bool { return !less_i64(b, a); }
fn min_u64(a: vec2u, b: vec2u) -> vec2u { return select(b, a, less_u64(a, b)); }
fn min_i64(a: vec2u, b: vec2u) -> vec2u { return select(b, a, less_i64(a, b)); }
fn max_u64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less_u64(a, b)); }
fn max_i64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less_i64(a, b)); }

// The bits that cross between the words are shifted in two steps, because a shift by 32 is
// not defined.
fn shl_u64(a: vec2u, count: vec2u) -> vec2u {
    let n = count.x & 31u;
    let near = vec2u(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n)));
    return select(select(near, vec2u(0u, near.x), count.x > 31u), vec2u(0u), (count.x > 63u) | (count.y != 0u));
}
fn shr_u64(a: vec2u, count: vec2u) -> vec2u {
    let n = count.x & 31u;
    let near = vec2u((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n);
    return select(select(near, vec2u(near.y, 0u), count.x > 31u), vec2u(0u), (count.x > 63u) | (count.y != 0u));
}
fn shr_i64(a: vec2u, count: vec2u) -> vec2u {
    let fill = vec2u(0u - (a.y >> 31u));
    return shr_u64(a ^ fill, count) ^ fill;
}

// quotientDigit is one step of long division in base 2^16 (Knuth's algorithm D). It returns
// (upper·2^16 + digit) / d, where upper < d and d has its top bit set. The estimate from the
// top half of d is too large by at most 2.
fn quotientDigit(upper: u32, digit: u32, d: u32) -> u32 {
    let estimate = min(upper / (d >> 16u), 0xffffu);
    let dividend = vec2u((upper << 16u) | digit, upper >> 16u);
    let product = mul_u64(vec2u(estimate, 0u), vec2u(d, 0u));
    let once = less_u64(dividend, product);
    let twice = less_u64(add_u64(dividend, vec2u(d, 0u)), product);
    return estimate - u32(once) - u32(twice);
}
// quotientWord returns a / d, where a.y < d and d has its top bit set.
fn quotientWord(a: vec2u, d: u32) -> u32 {
    let high = quotientDigit(a.y, a.x >> 16u, d);
    let remainder = ((a.y << 16u) | (a.x >> 16u)) - high * d;
    return (high << 16u) | quotientDigit(remainder, a.x & 0xffffu, d);
}
fn div_u64(a: vec2u, b: vec2u) -> vec2u {
    if all(b == vec2u(0u)) { return b; }
    if (a.y | b.y) == 0u { return vec2u(a.x / b.x, 0u); }
    if b.y == 0u {
        let n = 31u - firstLeadingBit(b.x);
        let high = a.y / b.x;
        return vec2u(quotientWord(shl_u64(vec2u(a.x, a.y - high * b.x), vec2u(n, 0u)), b.x << n), high);
    }
    // Dividing by the top 32 bits of b gives the quotient, or 1 more than the quotient.
    let top = firstLeadingBit(b.y);
    let estimate = quotientWord(shr_u64(a, vec2u(1u, 0u)), shl_u64(b, vec2u(31u - top, 0u)).y) >> top;
    let below = vec2u(max(estimate, 1u) - 1u, 0u);
    return vec2u(below.x + u32(lessEqual_u64(b, sub_u64(a, mul_u64(below, b)))), 0u);
}
fn div_i64(a: vec2u, b: vec2u) -> vec2u {
    let size = div_u64(abs_i64(a), abs_i64(b));
    return select(size, neg_u64(size), isNegative_i64(a ^ b));
}
fn rem_u64(a: vec2u, b: vec2u) -> vec2u { return select(sub_u64(a, mul_u64(div_u64(a, b), b)), b, all(b == vec2u(0u))); }
fn rem_i64(a: vec2u, b: vec2u) -> vec2u { return select(sub_u64(a, mul_u64(div_i64(a, b), b)), b, all(b == vec2u(0u))); }
