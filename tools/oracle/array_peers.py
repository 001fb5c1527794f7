"""Times NumPy and numexpr on one thread, for tools/bench/array.

Each line of input is "PEER CASE". The answer is the seconds of one run, allocation
included, or 0 if that peer has no such case.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["NUMEXPR_NUM_THREADS"] = "1"

import numexpr
import numpy as np

rng = np.random.default_rng(1)
names: dict[str, Any] = {name: rng.random(4_000_000, "float32") + 0.5 for name in "abc"}
scores = rng.standard_normal((4000, 1000), "float32")
points = rng.standard_normal((200_000, 16), "float32")


def softmax() -> Any:
    e = np.exp(scores - scores.max(axis=1, keepdims=True))
    e /= e.sum(axis=1, keepdims=True)
    return e


def kmeans() -> Any:
    """A bincount for each column is several times as fast as np.add.at on the rows."""
    c = points[:32]
    nearest = ((c * c).sum(axis=1) - 2 * (points @ c.T)).argmin(axis=1)
    sums = np.stack([np.bincount(nearest, column, len(c)) for column in points.T], axis=1)
    return sums / np.bincount(nearest, minlength=len(c))[:, None]


def run(peer: str, case: str) -> float:
    whole: dict[str, Callable[[], Any]] = {"softmax": softmax, "k-means step": kmeans}
    if peer == "numexpr" and case in whole:
        return 0
    code = None if case in whole else compile(case, "case", "eval")
    start = time.perf_counter()
    if code is None:
        whole[case]()
    elif peer == "numexpr":
        numexpr.evaluate(case, names)
    else:
        eval(code, vars(np) | names)
    return time.perf_counter() - start


for line in sys.stdin:
    print(run(*line.strip().split(" ", 1)), flush=True)
