# The first release recorded a seed of 0 for this.
compare("align", "reads.fastq", devices="cpu", sizes=[2], repeats=1)

# It called expect "the Go function", and timed it.
r = compare(lambda n: gemm(tensor([[n]]), tensor([[n]])), expect=lambda n: [n * n], devices="cpu", sizes=[3], repeats=1)
r
print(r.findings[0])
plot(r, "parity")
r.timings
r.notes
plot(r, "speedup")
plot([1, 2, 4])
