import numpy as np

for g in np.random.default_rng(3), np.random.RandomState(3):
    for k in 0, 0.01, 0.4, 1, 1.2, 7, 1e4:
        print("%.9g" % g.gamma(k, 2.5, 500).sum(), "%.9g" % g.gamma(k))
    for a, b in (0.5, 0.5), (1, 1), (0.001, 0.002), (0.3, 4), (2, 5):
        print("%.9g" % g.beta(a, b, 500).sum(), "%.9g" % g.beta(a, b))
    for mean in 0, 0.3, 9.9, 10, 55.5, 1e6:
        print(int(g.poisson(mean, 2000).sum()), g.poisson(mean))
    for n, p in (0, 0.5), (9, 0), (9, 1), (10, 0.3), (60, 0.5), (61, 0.5), (100, 0.9), (1000, 0.2), (10**5, 0.7), (10**12, 0.4):
        print(int(g.binomial(n, p, 2000).sum()), g.binomial(n, p))

    # A single number is plain, or has a type that counts beside an array.
    small = np.ones(1, dtype="uint8")
    for x in g.random(), g.normal(), g.poisson(), g.choice(5), g.choice([1, 2]):
        print((small * x).dtype, (small.astype("float32") * x).dtype)

g = np.random.default_rng(4)
for x in g.integers(5), g.integers(5, dtype="int32"), np.random.randint(5), np.random.randint(5, dtype="int32"), g.random(dtype="float32"):
    print((small * x).dtype, (small.astype("float32") * x).dtype)
