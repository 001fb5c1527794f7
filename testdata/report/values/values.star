# Tables, with columns of each kind and more rows than a report shows.
table(name=["a", "16S", "腸内"], n=[1, 1200, None], share=[0.5, 1e-7, float("inf")], digits=["7", "08", "900"])
table(i=range(60), square=[i * i for i in range(60)])

# Tensors.
a = tensor([[1, 2.5], [-30, 4]])
a
tensor([[i * j for j in range(12)] for i in range(10)], dtype="int32")
gemm(a, a)
stats()

# A record too long for one line is printed as a table, and its spacing is digested.
table(**{"measurement_number_%d" % i: [7 * i * i * i] for i in range(6)})[0]
table(sequence=["ACGT" * 30], reads=[12], comment=["two  spaces"])[0]

# Comparisons.
compare("align", devices=["reference", "cpu"], sizes=[8, 16], repeats=1)
compare(lambda n: n * n, devices=["cpu"], sizes=[3], repeats=1)
