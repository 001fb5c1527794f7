// Times OpenBLAS's row-major GEMM. Each input line "bits m k n seconds" is
// answered by the shortest time of one product within that many seconds, and the
// name of the kernels in use.
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void *matrix(int bits, size_t n) {
	void *x = aligned_alloc(64, (n * 8 + 63) / 64 * 64);
	if (!x) abort();
	for (size_t i = 0; i < n; i++) {
		if (bits == 32) ((float *)x)[i] = drand48() - 0.5;
		else ((double *)x)[i] = drand48() - 0.5;
	}
	return x;
}

int main(void) {
	int bits, m, k, n;
	double seconds;
	while (scanf("%d %d %d %d %lf", &bits, &m, &k, &n, &seconds) == 5) {
		void *a = matrix(bits, (size_t)m * k), *b = matrix(bits, (size_t)k * n), *c = matrix(bits, (size_t)m * n);
		double best = 1e9, end = now() + seconds;
		for (int runs = 0; runs < 2 || now() < end; runs++) {
			double start = now();
			if (bits == 32) cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
			else cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
			double took = now() - start;
			if (took < best) best = took;
		}
		printf("%.9g %s\n", best, openblas_get_corename());
		free(a), free(b), free(c);
	}
	return 0;
}
