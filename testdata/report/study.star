counts = read_table("counts.tsv")
print("reads:", sum(counts["reads"]))
a = tensor([[1, 2], [3, 4]])
time(gemm(a, a))
counts
