// Shader compilers assume fast maths. They cannot optimise across opaque_f32, because they
// do not know that args.zero is 0. Passing each result through it therefore forces that
// result to be rounded, and preserves NaN and infinity.
fn opaque_f32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) + args.zero); }
fn neg_f32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ 0x80000000u); }
fn isNaN_f32(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
fn maxDivisor_f32() -> f32 { return 0x1p126f; }
fn pow2_f32(k: f32) -> f32 { return bitcast<f32>(u32(i32(k) + 127i) << 23u); }
fn exponent_f32(x: f32) -> f32 { return f32(i32(bitcast<u32>(x) >> 23u) - 127i); }
fn mantissa_f32(x: f32) -> f32 { return bitcast<f32>((bitcast<u32>(x) & 0x7fffffu) | 0x3f800000u); }
// f32_of_u64 rounds the top 32 bits of a. Their lowest bit is set if any bit below them is,
// so that a number just above a tie is not rounded as the tie.
fn f32_of_u64(a: vec2u) -> f32 {
    let n = select(firstLeadingBit(a.y) + 1u, 0u, a.y == 0u);
    let up = (32u - n) & 31u;
    let top = select((a.y << up) | ((a.x >> 1u) >> ((n - 1u) & 31u)) | u32((a.x << up) != 0u), a.x, a.y == 0u);
    return opaque_f32(opaque_f32(f32(top)) * bitcast<f32>((n + 127u) << 23u));
}
