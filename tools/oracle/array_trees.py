"""Writes seeded random array expressions with NumPy's answers, one JSON object a line.

Usage: array_trees.py OUT.jsonl

The first lines define inputs. Each expression is source for gpukit's REPL. Its
tolerance is measured: the tree is evaluated again with every inexact step nudged by
its stated error, so an element that sits on a step of floor or less may differ freely,
and one that exact operations made must be equal.
"""

import json
import operator
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

CASES = 1000
DTYPES = ["float32", "float64", "int32", "uint32", "uint8", "int64", "uint64", "bool"]
SHAPES = [(), (1,), (7,), (3, 1), (1, 7), (3, 7), (2, 3, 7), (2, 1, 1), (0,), (3, 0), (0, 7), (37,), (2, 1, 3, 1, 2)]
NUMBERS = [0, 1, 2, 3, -1, -3, 7, 200, 0.5, -2.5, 0.1, 1e-3, 100.0]
ULPS = 4

Array = Any
# A nudge takes a step's result and the error allowed in it.
Nudge = Callable[[Array, Array], Array]


@dataclass
class Tree:
    text: str
    run: Callable[[Nudge], Array]


def exact(value: Array, _error: Array) -> Array:
    return value


def nudger(seed: int) -> Nudge:
    """Seeds 0 and 1 push every step one way; the others choose for each element."""
    rng = np.random.default_rng(seed)

    def nudge(value: Array, error: Array) -> Array:
        if value.dtype.kind != "f":
            return value
        sign = [1, -1][seed] if seed < 2 else rng.choice([1, -1], value.shape)
        moved = np.where(np.isfinite(value) & np.isfinite(error), value + sign * error, value).astype(value.dtype)
        # A GPU may flush a subnormal number, and a zero may have either sign.
        return np.where((np.abs(value) < np.finfo(value.dtype).tiny) & (error == 0), sign * 0.0, moved).astype(value.dtype)

    return nudge


def ulps(value: Array, count: Any = ULPS) -> Array:
    if value.dtype.kind != "f":
        return np.zeros(value.shape)
    return np.where(np.abs(value) < np.finfo(value.dtype).tiny, 0, np.abs(value) * np.finfo(value.dtype).eps * count)


def counted(x: Array) -> Array:
    return x.astype("int64") if getattr(x, "dtype", None) == np.bool_ else x


def both_bool(values: list[Array]) -> bool:
    return all(getattr(v, "dtype", None) == np.bool_ for v in values)


class Grower:
    def __init__(self) -> None:
        self.rng = random.Random(1)
        self.inputs = {f"{d[0]}{np.dtype(d).itemsize}_{i}": self.draw(d, s) for d in DTYPES for i, s in enumerate(SHAPES)}

    def draw(self, dtype: str, shape: tuple[int, ...]) -> Array:
        def element() -> float:
            if dtype.startswith("float"):
                special = [np.nan, np.inf, -np.inf, 0, -0.0, 1, 2, -3, 1e20]
                return self.rng.choice(special) if self.rng.random() < 0.12 else round(self.rng.gauss(0, 3), 2)
            if dtype == "bool":
                return self.rng.random() < 0.5
            limits = np.iinfo(dtype)
            if self.rng.random() < 0.1:
                return self.rng.choice([int(limits.min), int(limits.max), 0])
            return self.rng.randint(max(int(limits.min), -9), 20)

        return np.array([element() for _ in range(int(np.prod(shape)))], dtype).reshape(shape)

    def leaf(self) -> Tree:
        prefix = self.rng.choice(["f4", "f4", "f4", "f8", "i4", "i4", "u4", "u1", "i8", "i8", "u8", "b1"])
        name = f"{prefix}_{self.rng.choice([*range(len(SHAPES)), 2, 5, 5, 5, 6, 6])}"
        return Tree(name, lambda _: self.inputs[name])

    def operand(self, depth: int) -> Tree:
        if self.rng.random() < 0.3:
            number = self.rng.choice(NUMBERS)
            return Tree(f"({number})", lambda _: number)
        return self.tree(depth)

    def tree(self, depth: int) -> Tree:
        """Tries until NumPy accepts the shapes and the values."""
        if depth == 0:
            return self.leaf()
        kinds = [self.binary] * 6 + [self.unary] * 3 + [self.reduction] * 2 + [self.reshaping, self.ternary, self.gathering, self.cast]
        while True:
            try:
                tree = self.rng.choice(kinds)(self.rng.randint(max(0, depth - 2), depth - 1))
                if tree.run(exact).size <= 130:
                    return tree
            except (ValueError, TypeError, OverflowError, IndexError):
                pass

    def binary(self, depth: int) -> Tree:
        symbols = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv, "%": operator.mod}
        names = ["power", "maximum", "minimum", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"]
        name = self.rng.choice([*symbols, *symbols, "+", "*", "-", *names])
        a, b = self.rng.sample([self.tree(depth), self.operand(depth)], 2)

        def run(nudge: Nudge) -> Array:
            values = [a.run(nudge), b.run(nudge)]
            if name == "power" and not isinstance(values[1], np.ndarray) or name in ("-", "//", "%", "power") and both_bool(values):
                values = [counted(v) if not isinstance(values[1], float) else v for v in values]
            result = np.asarray((symbols.get(name) or getattr(np, name))(*values))
            if name == "power":
                x, y = (np.abs(np.asarray(v, "float64")) for v in values)
                return nudge(result, ulps(result, ULPS * (1 + np.fmax(y, np.abs(y * np.log(x))))))
            return nudge(result, ulps(result, ULPS if name == "/" else 0))

        left = a.text
        if name in ("-", "//", "%", "power") and both_bool([a.run(exact), b.run(exact)]):  # NumPy refuses these, or gives int8
            left += ".astype('int64')"
        return Tree(f"({left} {name} {b.text})" if name in symbols else f"{name}({left}, {b.text})", run)

    def unary(self, depth: int) -> Tree:
        name = self.rng.choice(["exp", "log", "log1p", "sqrt", "tanh", "sin", "cos", "abs", "floor", "isnan", "negative"])
        a = self.tree(depth)

        def run(nudge: Nudge) -> Array:
            x = a.run(nudge)
            if name in ("abs", "floor", "isnan", "negative"):
                return np.asarray(getattr(np, name)(counted(x) if name == "negative" else x))
            result = np.asarray(getattr(np, name)(x.astype("float32") if x.dtype.itemsize == 1 else x))
            if name in ("sin", "cos"):  # their error is absolute, and WebGPU's grows for a huge x
                return nudge(result, np.where(np.abs(x.astype("float64")) > 2**20, 2, ulps(np.ones_like(result))))
            return nudge(result, ulps(result))

        operand, dtype = a.text, a.run(exact).dtype
        if name == "negative":
            return Tree(f"(-{operand}.astype('int64'))" if dtype == np.bool_ else f"(-{operand})", run)
        if dtype.itemsize == 1 and name not in ("abs", "floor", "isnan"):  # NumPy gives float16, and the shell refuses
            operand += ".astype('float32')"
        return Tree(f"{name}({operand})", run)

    def ternary(self, depth: int) -> Tree:
        name = self.rng.choice(["where", "clip"])
        parts = [self.tree(depth), self.tree(depth), self.operand(depth)]

        def run(nudge: Nudge) -> Array:
            x, y, z = (p.run(nudge) for p in parts)
            np.add(x if name == "clip" else y, z)  # refuses a number that the type cannot hold
            if name == "where":
                return np.asarray(np.where(x, y, z))
            values = [counted(v) for v in (x, y, z)] if both_bool([x, y, z]) else [x, y, z]
            result = np.asarray(np.clip(*values))
            return nudge(result, ulps(result, 0))

        return Tree(f"{name}({', '.join(p.text for p in parts)})", run)

    def cast(self, depth: int) -> Tree:
        a, dtype = self.tree(depth), self.rng.choice(DTYPES)

        def run(nudge: Nudge) -> Array:
            x = a.run(nudge)
            if nudge is exact and x.dtype.kind == "f" and "int" in dtype and not np.all((x >= np.iinfo(dtype).min) & (x < np.iinfo(dtype).max)):
                raise ValueError("NumPy leaves this conversion undefined")
            return x.astype(dtype)

        return Tree(f"{a.text}.astype('{dtype}')", run)

    def reduction(self, depth: int) -> Tree:
        name = self.rng.choice(["sum", "sum", "mean", "std", "min", "max", "argmin", "argmax", "cumsum"])
        a = self.tree(depth)
        options: dict[str, Any] = {"axis": self.rng.choice([None, 0, 1, -1, -1, 2, (0, -1)])}
        if name != "cumsum":
            options["keepdims"] = self.rng.random() < 0.4
        if a.run(exact).ndim == 0 and options["axis"] is not None:
            raise ValueError("a single number has no axis")

        def run(nudge: Nudge) -> Array:
            x = a.run(nudge)
            result = np.asarray(getattr(x, name)(**options))
            if name not in ("sum", "mean", "std", "cumsum") or result.dtype.kind != "f":
                return nudge(result, ulps(result, 0))
            size = getattr(np.abs(x.astype("float64")), "mean" if name == "std" else name)(**options)
            return nudge(result, size * np.finfo(result.dtype).eps * ULPS)

        return Tree(f"{a.text}.{name}({', '.join(f'{k}={v}' for k, v in options.items())})", run)

    def reshaping(self, depth: int) -> Tree:
        a = self.tree(depth)
        shape = a.run(exact).shape
        order = self.rng.sample(range(len(shape)), len(shape))
        axis, start, stop = self.rng.randrange(len(shape)), self.rng.randint(-3, 2), self.rng.choice([-1, 2, 5, 99])
        target = self.rng.choice([(-1,), (-1, 1), (7, -1), (3, -1), (-1, 3, 1)])
        text, apply = self.rng.choice([
            (".T", lambda x: x.T),
            (f".transpose({order})", lambda x: x.transpose(order)),
            (f".reshape({list(target)})", lambda x: x.reshape(target)),
            (f".slice({axis}, {start}, {stop})", lambda x: x[(slice(None),) * axis + (slice(start, stop),)]),
        ])
        return Tree(a.text + text, lambda nudge: apply(a.run(nudge)))

    def gathering(self, depth: int) -> Tree:
        a, b = self.tree(depth), self.tree(depth)
        shape = a.run(exact).shape
        axis, name = self.rng.randrange(len(shape)), self.rng.choice(["take", "concatenate", "segment_sum"])
        if name == "concatenate":
            return Tree(f"concatenate([{a.text}, {b.text}], axis={axis})", lambda n: np.concatenate([a.run(n), b.run(n)], axis))
        if name == "take":
            picks = [self.rng.randrange(-shape[axis], shape[axis]) for _ in range(self.rng.choice([1, 3, 7]))]
            return Tree(f"take({a.text}, {picks}, axis={axis})", lambda n: np.take(a.run(n), picks, axis))
        segments = [self.rng.randrange(3) for _ in range(shape[0])]

        def run(nudge: Nudge) -> Array:
            x = a.run(nudge)
            x = x.astype(x.sum().dtype)
            sums, size = np.zeros((3, *shape[1:]), x.dtype), np.zeros((3, *shape[1:]), "float64")
            np.add.at(sums, np.array(segments, "int32"), x)
            np.add.at(size, np.array(segments, "int32"), np.abs(x.astype("float64")))
            return nudge(sums, size * np.finfo(x.dtype).eps * ULPS) if x.dtype.kind == "f" else sums

        return Tree(f"segment_sum({a.text}, {segments}, 3)", run)


def described(value: Array) -> dict[str, Any]:
    return {"dtype": value.dtype.name, "shape": value.shape, "values": " ".join(str(v) for v in counted(value).ravel())}


def tolerances(tree: Tree, want: Array) -> Array:
    want = want.astype("float64")
    furthest = np.zeros(want.shape)
    for seed in range(24):
        got = tree.run(nudger(seed)).astype("float64")
        same = (got == want) | np.isnan(got) & np.isnan(want)
        furthest = np.maximum(furthest, np.where(same, 0, np.nan_to_num(np.abs(got - want), nan=np.inf, posinf=np.inf)))
    return 2 * furthest


def main() -> None:
    np.seterr(all="ignore")
    grower = Grower()
    lines = [{"name": name, **described(value)} for name, value in grower.inputs.items()]
    while len(lines) < len(grower.inputs) + CASES:
        tree = grower.tree(grower.rng.randint(1, 5))
        want = tree.run(exact)
        try:
            within = tolerances(tree, want)
        except ValueError:  # a nudge made an integer's exponent negative
            continue
        text = " ".join(f"{w:.1e}" if w else "0" for w in within.ravel()) if within.any() else ""
        lines.append({"expression": tree.text, **described(want), "within": text})
    with open(sys.argv[1], "w", encoding="utf-8") as out:
        out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


if __name__ == "__main__":
    main()
