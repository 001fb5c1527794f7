fn add_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT { return opaque_FLOAT(a + b); }
fn sub_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT { return opaque_FLOAT(a - opaque_FLOAT(b)); }
fn mul_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT { return opaque_FLOAT(a * b); }
// A GPU may divide by multiplying with the reciprocal, which underflows to 0 for the largest
// divisors. Those are first divided by 4, with their dividends, which changes no quotient.
fn div_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT {
    let scale = select(FLOAT(1.0), FLOAT(0.25), abs(b) > maxDivisor_FLOAT());
    return opaque_FLOAT(mul_FLOAT(a, scale) / mul_FLOAT(b, scale));
}
fn sqrt_FLOAT(a: FLOAT) -> FLOAT { return opaque_FLOAT(sqrt(a)); }
fn mulAdd_FLOAT(a: FLOAT, b: FLOAT, c: FLOAT) -> FLOAT { return opaque_FLOAT(a * b + c); }
// Lavapipe 22's trunc returns an f64 above 2^24 unchanged, so ceil and trunc are built from
// floor.
fn ceil_FLOAT(a: FLOAT) -> FLOAT { return neg_FLOAT(floor(neg_FLOAT(a))); }
fn trunc_FLOAT(a: FLOAT) -> FLOAT { return select(floor(a), ceil_FLOAT(a), a < FLOAT(args.zero)); }
fn ordered_FLOAT(a: FLOAT, b: FLOAT) -> bool { return !(isNaN_FLOAT(a) | isNaN_FLOAT(b)); }
fn less_FLOAT(a: FLOAT, b: FLOAT) -> bool { return ordered_FLOAT(a, b) & (a < b); }
fn lessEqual_FLOAT(a: FLOAT, b: FLOAT) -> bool { return ordered_FLOAT(a, b) & (a <= b); }
fn equal_FLOAT(a: FLOAT, b: FLOAT) -> bool { return ordered_FLOAT(a, b) & (a == b); }
fn notEqual_FLOAT(a: FLOAT, b: FLOAT) -> bool { return !equal_FLOAT(a, b); }
fn min_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT { return select(b, a, isNaN_FLOAT(a) | less_FLOAT(a, b)); }
fn max_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT { return select(b, a, isNaN_FLOAT(a) | less_FLOAT(b, a)); }
fn bool_of_FLOAT(a: FLOAT) -> bool { return notEqual_FLOAT(a, FLOAT(args.zero)); }
fn int32_of_FLOAT(a: FLOAT) -> i32 {
    let limit = FLOAT(0x80000000u + args.zero);
    let held = select(bitcast<i32>(0x80000000u), 0x7fffffffi, a >= limit);
    return select(select(held, i32(a), abs(a) < limit), 0i, isNaN_FLOAT(a));
}
fn uint32_of_FLOAT(a: FLOAT) -> u32 {
    let half = FLOAT(0x80000000u + args.zero);
    let held = select(0xffffffffu, u32(a), a < half + half);
    return select(0u, held, less_FLOAT(FLOAT(args.zero), a));
}
