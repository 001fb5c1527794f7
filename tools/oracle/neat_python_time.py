"""Time whole generations in neat-python, and print the CPU seconds that one takes.

Usage: neat_python_time.py GENERATIONS.json STEPS
The file is the one that tools/bench/activate gives to neataptic.js. As in
neat-python's examples, each genome is made into a network and then stepped.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

neat = importlib.import_module("neat")  # it has no type annotations


def genome_of(network: dict[str, Any]) -> SimpleNamespace:
    """Inputs have the keys -1, -2, ..., and other nodes their positions."""

    def key(position: int) -> int:
        return -1 - position if position < network["input"] else position

    nodes = {
        n["index"]: SimpleNamespace(
            bias=n["bias"], response=1.0, activation="sigmoid", aggregation="sum"
        )
        for n in network["nodes"][network["input"] :]
    }
    links = {}
    for c in network["connections"]:
        ends = (key(c["from"]), key(c["to"]))
        links[ends] = SimpleNamespace(key=ends, weight=c["weight"], enabled=True)
    size = len(network["nodes"])
    keys = SimpleNamespace(
        input_keys=[key(i) for i in range(network["input"])],
        output_keys=list(range(size - network["output"], size)),
        activation_defs={"sigmoid": neat.activations.sigmoid_activation},
        aggregation_function_defs={"sum": neat.aggregations.sum_aggregation},
    )
    config = SimpleNamespace(genome_config=keys)
    return SimpleNamespace(nodes=nodes, connections=links, config=config)


def main(path: str, steps: int) -> None:
    """The best generation counts."""
    seconds = []
    for generation in json.loads(Path(path).read_text()):
        genomes = [genome_of(network) for network in generation]
        row = [0.5] * generation[0]["input"]
        start = time.process_time()
        for genome in genomes:
            net = neat.nn.FeedForwardNetwork.create(genome, genome.config)
            for _ in range(steps):
                net.activate(row)
        seconds.append(time.process_time() - start)
    print(min(seconds))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
