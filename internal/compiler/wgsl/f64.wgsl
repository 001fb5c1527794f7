// WGSL has no bitcast for f64, so opaque_f64 hides x behind a select. Arithmetic would not
// serve, because the shader compiler reassociates it with the arithmetic around it.
fn opaque_f64(x: f64) -> f64 { return select(x, f64(args.zero), args.zero != 0u); }
fn f64_of_u64(a: vec2u) -> f64 { return add_f64(mul_f64(f64(a.y), 4294967296.0lf), f64(a.x)); }
fn negate_f64(x: f64) -> f64 { return -x; }
fn neg_f64(x: f64) -> f64 { return opaque_f64(x * f64(i32(args.zero) - 1i)); }
fn isNaN_f64(x: f64) -> bool { return isNaN_f32(f32(x)); }
fn maxDivisor_f64() -> f64 { return 4.49423283715579e307lf; } // 2^1022
fn pow2_f64(k: f64) -> f64 { return ldexp(1.0lf, i32(k)); }
// There is no frexp for f64 either. Scaling by 2^±512, 2^±256, 2^±128 and 2^±64 brings x
// into the range of an f32, whose exponent can be read from its bits.
fn refineExponent_f64(x: f64, e: i32, step: i32) -> i32 {
    let m = ldexp(x, -e);
    return e + select(0i, step, m >= ldexp(1.0lf, step)) - select(0i, step, m < ldexp(1.0lf, -step));
}
fn exponent_f64(x: f64) -> f64 {
    let rough = refineExponent_f64(x, refineExponent_f64(x, refineExponent_f64(x, refineExponent_f64(x, 0i, 512i), 256i), 128i), 64i);
    let e = rough + i32(exponent_f32(f32(ldexp(x, -rough))));
    return f64(e - i32(ldexp(x, -e) < 1.0lf));
}
fn mantissa_f64(x: f64) -> f64 { return ldexp(x, -i32(exponent_f64(x))); }
