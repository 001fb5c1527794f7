// A stored sum is the sum itself up to LARGE_SUM, and −SHRINK times it above that.

// shrunk returns SHRINK times the value of a stored sum.
fn shrunk(sum: T) -> T { return select(SHRINK * sum, -sum, sum < T(0)); }

// add_stored adds two stored sums.
fn add_stored(a: T, b: T) -> T {
    let large = min(a, b) < T(0) || a + b > LARGE_SUM;
    return select(a + b, -(shrunk(a) + shrunk(b)), large);
}
