# The array expressions that the check times. The shell and Python both run this text, with their own
# np and segment_sum. x holds the inputs, which inputs() describes.

def inputs(numpy, rows, cols):
    random, n = numpy.random.default_rng(1), rows * cols
    a, b, c = [random.random((rows, cols), dtype=numpy.float32) + 0.5 for _ in range(3)]
    return {"a": a, "b": b, "c": c, "t": c.reshape(cols, rows).copy(), "index": random.integers(0, n // 64, n // 8)}

def softmax(np, a):
    e = np.exp(a - np.amax(a, axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)

# Each case has a name, the bytes that it must move for each element of a, and a function.
def cases(np, segment_sum, x):
    a, b, c, t, index = [x[name] for name in ["a", "b", "c", "t", "index"]]
    flat = a.reshape(-1)
    part = flat[:index.shape[0]]
    return [
        ("a + b", 12, lambda: a + b),
        ("a*b + c*a - b", 16, lambda: a * b + c * a - b),
        ("exp(-a*a) * tanh(b) + log(c)", 16, lambda: np.exp(-a * a) * np.tanh(b) + np.log(c)),
        ("a + t.T", 12, lambda: a + t.T),
        ("stencil", 8, lambda: a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]),
        ("sum", 4, lambda: a.sum()),
        ("row sums", 4, lambda: a.sum(axis=1)),
        ("column sums", 4, lambda: a.sum(axis=0)),
        ("sums of 64 columns", 4, lambda: a.reshape(-1, 64).sum(axis=0)),
        ("argmax of rows", 4, lambda: a.argmax(axis=1)),
        ("softmax", 8, lambda: softmax(np, a)),
        ("matrix by vector", 4, lambda: a @ b[0]),
        ("cumsum", 8, lambda: flat.cumsum(axis=0)),
        ("gather, an eighth", 1.5, lambda: flat[index]),
        ("segment_sum, an eighth", 1.5, lambda: segment_sum(part, index, index.shape[0] // 8)),
        ("sort, an eighth", 1, lambda: np.sort(part)),
    ]
