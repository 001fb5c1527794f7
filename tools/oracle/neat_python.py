"""Export mutated networks from neat-python, with that package's own outputs.

Usage: neat_python.py feedforward|recurrent SEED COUNT ROWS.csv PREFIX
It writes PREFIX.json and PREFIX.out.csv. The rows have three columns.
"""

import importlib
import json
import random
import sys
import tempfile
from pathlib import Path

neat = importlib.import_module("neat")  # it has no type annotations
export = importlib.import_module("neat.export")

FUNCTIONS = (
    "sigmoid tanh sin gauss relu elu lelu selu softplus identity clamped "
    "inv log exp abs hat square cube"
)
NUMBER = """
{0}_init_mean = {1}
{0}_init_stdev = 0.4
{0}_max_value = 3
{0}_min_value = -3
{0}_mutate_power = 0.1
{0}_mutate_rate = 0.2
{0}_replace_rate = 0.1
{0}_init_type = gaussian
"""
CONFIG = """
[NEAT]
fitness_criterion = max
fitness_threshold = 1
pop_size = 10
reset_on_extinction = False
no_fitness_termination = False
[DefaultSpeciesSet]
compatibility_threshold = 3
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 20
species_elitism = 2
[DefaultReproduction]
elitism = 2
survival_threshold = 0.2
min_species_size = 1
[DefaultGenome]
num_inputs = 3
num_hidden = 0
num_outputs = 2
feed_forward = {feed_forward}
initial_connection = full_direct
activation_default = random
activation_options = {functions}
activation_mutate_rate = 0.1
aggregation_default = random
aggregation_options = sum sum sum product max min maxabs mean {median}
aggregation_mutate_rate = 0.1
compatibility_disjoint_coefficient = 1
compatibility_weight_coefficient = 0.5
conn_add_prob = 0.9
conn_delete_prob = 0.1
node_add_prob = 0.3
node_delete_prob = 0.02
enabled_default = True
enabled_mutate_rate = 0.01
enabled_rate_to_true_add = 0
enabled_rate_to_false_add = 0
single_structural_mutation = False
structural_mutation_surer = default
"""


def main(kind: str, seed: int, count: int, rows_path: str, prefix: str) -> None:
    """An odd seed allows the median, which GPUs refuse."""
    forward = kind == "feedforward"
    text = CONFIG.format(
        feed_forward=forward, functions=FUNCTIONS, median="median" * (seed % 2)
    )
    for name, mean in (("bias", 0), ("response", 1), ("weight", 0)):
        text += NUMBER.format(name, mean)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        path.write_text(text)
        config = neat.Config(
            neat.DefaultGenome,
            neat.DefaultReproduction,
            neat.DefaultSpeciesSet,
            neat.DefaultStagnation,
            str(path),
        )
    neat.Population(config)  # which gives the configuration its innovation tracker
    random.seed(seed)
    build = neat.nn.FeedForwardNetwork if forward else neat.nn.RecurrentNetwork
    lines = Path(rows_path).read_text().split()
    rows = [[float(x) for x in line.split(",")] for line in lines]
    exported: list[object] = []
    outputs: list[list[float]] = [[] for _ in rows]
    while len(exported) < count:
        genome = neat.DefaultGenome(len(exported))
        genome.configure_new(config.genome_config)
        for _ in range(30):
            genome.mutate(config.genome_config)
        net = build.create(genome, config)
        try:
            answers = [net.activate(row) for row in rows]
        except OverflowError:
            continue
        exported.append(json.loads(export.export_network_json(net)))
        for line, answer in zip(outputs, answers):
            line.extend(answer)
    Path(prefix + ".json").write_text(json.dumps(exported, separators=(",", ":")))
    csv = "".join(",".join(map(repr, line)) + "\n" for line in outputs)
    Path(prefix + ".out.csv").write_text(csv)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5])
