"""Times CuPy and PyTorch on the card, as gpu-check times gpukit.

Usage: peers.py arrays CASES ROWS COLS RUNS, where CASES is the text of cases.star,
or peers.py cublas SIZE...
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

ABSENT = 77  # gpu-check's status for a missing tool


def library(name: str) -> Any:
    """Returns the module if it is installed and finds a card, and otherwise None."""
    try:
        module = import_module(name)
    except ImportError:
        return None
    return module if module.cuda.is_available() else None


def measure(module: Any, function: Callable[[], Any], runs: int) -> dict[str, float]:
    """Returns the median seconds of a call, by the host's clock and by the card's."""
    if module.__name__ == "torch":
        start, end = (module.cuda.Event(enable_timing=True) for _ in range(2))
        elapsed = module.cuda.Event.elapsed_time
    else:
        start, end = module.cuda.Event(), module.cuda.Event()
        elapsed = module.cuda.get_elapsed_time
    wall, device = [], []
    for _ in range(2 + runs):
        began = time.perf_counter()
        function()
        end.record()
        end.synchronize()
        wall.append(time.perf_counter() - began)
        function()  # keeps the card busy while the timed call is queued
        start.record()
        function()
        end.record()
        end.synchronize()
        device.append(elapsed(start, end) / 1000)
    return {"wall": statistics.median(wall[2:]), "device": statistics.median(device[2:])}


def arrays(text: str, rows: int, cols: int, runs: int) -> None:
    shared: dict[str, Any] = {}
    exec(text, shared)  # noqa: S102 - the text is cases.star, which gpu-check embeds
    cupy, torch = library("cupy"), library("torch")
    if not (cupy or torch):
        return
    host = shared["inputs"](import_module("numpy"), rows, cols)

    def cupy_segments(x: Any, index: Any, n: int) -> Any:
        result = cupy.zeros(n, x.dtype)
        cupy.add.at(result, index, x)
        return result

    def torch_segments(x: Any, index: Any, n: int) -> Any:
        return x.new_zeros(n).index_add_(0, index, x)

    for name, module, upload, segments in [
        ("CuPy", cupy, lambda x: cupy.asarray(x), cupy_segments),
        ("PyTorch", torch, lambda x: torch.from_numpy(x).cuda(), torch_segments),
    ]:
        if module:
            for case, _, function in shared["cases"](module, segments, {k: upload(x) for k, x in host.items()}):
                print(json.dumps({"by": name, "case": case, **measure(module, function, runs)}), flush=True)


def cublas(sizes: list[int]) -> None:
    torch = library("torch")
    if not torch:
        print("PyTorch is not installed, or finds no card")
        sys.exit(ABSENT)
    torch.backends.cuda.matmul.allow_tf32 = False
    for name in ("float32", "float64"):
        for n in sizes:
            a = torch.rand(n, n, dtype=getattr(torch, name), device="cuda")
            seconds = measure(torch, partial(torch.mm, a, a), 3)["device"]
            print(f"* GEMM {n}^3, {name}: {2 * n**3 / seconds / 1e9:,.0f} GFLOP/s", flush=True)


if sys.argv[1] == "arrays":
    arrays(sys.argv[2], *map(int, sys.argv[3:]))
else:
    cublas([int(n) for n in sys.argv[2:]])
