// WGSL's fma may round twice. Where it does, the exact result is put together from sums and products
// whose rounding errors are known (Dekker's product and Knuth's sum). The factors are first scaled to lie
// between 1 and 2, so that no step overflows or underflows.
fn sumError_FLOAT(a: FLOAT, b: FLOAT, sum: FLOAT) -> FLOAT {
    let part = sub_FLOAT(sum, a);
    return add_FLOAT(sub_FLOAT(a, sub_FLOAT(sum, part)), sub_FLOAT(b, part));
}
fn highHalf_FLOAT(a: FLOAT) -> FLOAT {
    let large = mul_FLOAT(a, FLOAT((1u << ((DIGITSu + 1u) / 2u)) + 1u + args.zero));
    return sub_FLOAT(large, sub_FLOAT(large, a));
}
fn productError_FLOAT(a: FLOAT, b: FLOAT, product: FLOAT) -> FLOAT {
    let ah = highHalf_FLOAT(a);
    let bh = highHalf_FLOAT(b);
    let al = sub_FLOAT(a, ah);
    let bl = sub_FLOAT(b, bh);
    let cross = add_FLOAT(add_FLOAT(sub_FLOAT(mul_FLOAT(ah, bh), product), mul_FLOAT(ah, bl)), mul_FLOAT(al, bh));
    return add_FLOAT(cross, mul_FLOAT(al, bl));
}
fn isFinite_FLOAT(a: FLOAT) -> bool { return !isNaN_FLOAT(sub_FLOAT(a, a)); }
// scale returns a·2^k. Each of its three factors is a normal number.
fn scale_FLOAT(a: FLOAT, k: i32) -> FLOAT {
    let third = pow2_FLOAT(FLOAT(k / 3i));
    return mul_FLOAT(mul_FLOAT(mul_FLOAT(a, third), third), pow2_FLOAT(FLOAT(k - k / 3i * 2i)));
}
fn fma_FLOAT(a: FLOAT, b: FLOAT, c: FLOAT) -> FLOAT {
    let zero = FLOAT(args.zero);
    let one = FLOAT(args.zero + 1u);
    let step = FLOAT(bitcast<f32>(((128u - DIGITSu) << 23u) + args.zero));
    if fma(add_FLOAT(one, step), sub_FLOAT(one, step), neg_FLOAT(one)) != zero { return opaque_FLOAT(fma(a, b, c)); }

    if !isFinite_FLOAT(a) | !isFinite_FLOAT(b) | (a == zero) | (b == zero) | equal_FLOAT(c, zero) { return add_FLOAT(mul_FLOAT(a, b), c); }
    if !isFinite_FLOAT(c) { return c; }
    let ea = i32(exponent_FLOAT(abs(a)));
    let eb = i32(exponent_FLOAT(abs(b)));
    let ec = i32(exponent_FLOAT(abs(c)));
    if ec - ea - eb > DIGITSi + 3i { return c; }
    let x = scale_FLOAT(a, -ea);
    let y = scale_FLOAT(b, -eb);
    // Of a c that is far below the product's last digit, only the sign matters.
    let z = scale_FLOAT(c, max(ec - ea - eb, -2i * DIGITSi - 8i) - ec);
    let product = mul_FLOAT(x, y);
    let productError = productError_FLOAT(x, y, product);
    let sum = add_FLOAT(product, z);
    let sumError = sumError_FLOAT(product, z, sum);
    var error = add_FLOAT(productError, sumError);
    // sum + error can be a tie only if error has one or two significant bits. What its rounding lost then
    // breaks the tie.
    let lost = sumError_FLOAT(productError, sumError, error);
    let digits = mantissa_FLOAT(abs(error));
    if (lost != zero) & ((digits == one) | (digits == FLOAT(1.5f))) {
        error = mul_FLOAT(error, FLOAT(select(0.875f, 1.125f, (lost < zero) == (error < zero))));
    }
    return scale_FLOAT(add_FLOAT(sum, error), ea + eb);
}
