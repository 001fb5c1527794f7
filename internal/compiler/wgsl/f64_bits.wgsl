// WGSL has no bitcast for f64, so its bits are computed. Every NaN has the bits of Go's math.NaN.
fn f64_of_bits(a: vec2u) -> f64 {
    let e = i32((a.y >> 20u) & 0x7ffu);
    let fraction = vec2u(a.x, a.y & 0xfffffu);
    let digits = mul_f64(f64_of_u64(fraction | vec2u(0u, u32(e > 0i) << 20u)), f64(0x1p-52f));
    let finite = mul_f64(digits, pow2_f64(f64(max(e, 1i) - 1023i)));
    let special = f64(bitcast<f32>(select(0x7fc00000u, 0x7f800000u, all(fraction == vec2u(0u))) + args.zero));
    let size = select(finite, special, e == 0x7ffi);
    return select(size, neg_f64(size), a.y >= 0x80000000u);
}
fn bits_of_f64(x: f64) -> vec2u {
    if isNaN_f64(x) { return vec2u(1u, 0x7ff80000u); }
    let sign = vec2u(0u, bitcast<u32>(f32(x)) & 0x80000000u);
    if isNaN_f64(sub_f64(x, x)) { return sign | vec2u(0u, 0x7ff00000u); }
    let normal = abs(x) >= pow2_f64(f64(i32(args.zero) - 1022i));
    let e = select(-1022i, i32(exponent_f64(abs(x))), normal);
    let half = pow2_f64(f64(-e / 2i));
    let digits = uint64_of_f64(mul_f64(mul_f64(mul_f64(abs(x), half), pow2_f64(f64(e / 2i - e))), f64(0x1p52f)));
    return sign | add_u64(digits, vec2u(0u, u32(e + 1022i) << 20u));
}
