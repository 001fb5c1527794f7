// A sum up to LARGE_SUM is stored as it is. A larger sum is stored multiplied by −SHRINK, so the sign
// shows that it was scaled.

// shrink returns SHRINK times a term of a sum. The min changes no finite term. It keeps fast math from
// adding the terms first and scaling afterwards, which could overflow.
fn shrink(term: T) -> T { return min(SHRINK * term, LARGE_SUM); }

// shrunk returns SHRINK times the value of a stored sum.
fn shrunk(sum: T) -> T { return select(SHRINK * sum, -sum, sum < T(0)); }

// add_stored adds two stored sums.
fn add_stored(a: T, b: T) -> T {
    let large = min(a, b) < T(0) || a + b > LARGE_SUM;
    return select(a + b, -(shrunk(a) + shrunk(b)), large);
}
