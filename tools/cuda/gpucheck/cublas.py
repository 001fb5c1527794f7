"""Times cuBLAS on resident square matrices of the given sizes, as gpu-check times gpukit."""

import sys
import time

ABSENT = 77  # gpu-check's status for a missing tool


def main(sizes: list[int]) -> int:
    try:
        import torch
    except ImportError:
        print("PyTorch is not installed")
        return ABSENT
    if not torch.cuda.is_available():
        print("PyTorch finds no card")
        return ABSENT
    torch.backends.cuda.matmul.allow_tf32 = False
    for name, dtype in (("float32", torch.float32), ("float64", torch.float64)):
        for n in sizes:
            a = torch.rand(n, n, dtype=dtype, device="cuda")
            best = float("inf")
            for _ in range(4):
                torch.cuda.synchronize()
                began = time.perf_counter()
                torch.mm(a, a)
                torch.cuda.synchronize()
                best = min(best, time.perf_counter() - began)
            print(f"* GEMM {n}^3, {name}: {2 * n**3 / best / 1e9:,.0f} GFLOP/s", flush=True)
    return 0


sys.exit(main([int(n) for n in sys.argv[1:]]))
