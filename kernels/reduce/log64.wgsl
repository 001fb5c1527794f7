// ln is the natural logarithm, to a few units in the last place, of an x in the
// range of a normal f32. The built-in log compiles for f64 but returns garbage.
//
// With x = m·2^e and m between √½ and √2, ln m = 2·atanh s for s = (m−1)/(m+1).
// As s² < 0.03, ten terms of s + s³/3 + s⁵/5 + … leave less than 1e-17.
fn ln(x: f64) -> f64 {
    let e = i32(bitcast<u32>(f32(x) * 1.41421356f) >> 23u) - 127;
    let m = x * f64(bitcast<f32>(u32(127 - e) << 23u));
    let s = (m - 1.0lf) / (m + 1.0lf);
    let z = s * s;
    var series = 1.0lf / 19.0lf;
    series = series * z + 1.0lf / 17.0lf;
    series = series * z + 1.0lf / 15.0lf;
    series = series * z + 1.0lf / 13.0lf;
    series = series * z + 1.0lf / 11.0lf;
    series = series * z + 1.0lf / 9.0lf;
    series = series * z + 1.0lf / 7.0lf;
    series = series * z + 1.0lf / 5.0lf;
    series = series * z + 1.0lf / 3.0lf;
    series = series * z + 1.0lf;
    return f64(e) * 0.6931471805599453lf + 2.0lf * s * series;
}
