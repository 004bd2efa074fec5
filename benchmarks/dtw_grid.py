"""The template paper's grid: on HAPT cut as UCI HAR is, with and without gravity, and on the synthetic set.

python -m benchmarks.dtw_grid DATA_DIR
"""

import sys
from itertools import product

from kinetune_ml.datasets import load_dataset
from kinetune_ml.evaluation.study import evaluate
from kinetune_ml.methods.validation.folds import Fold

STILL = {"sitting", "standing", "lying"}
GRID = [
    f"dtw:shifts={shifts},averaging={averaging},cut={cut}"
    for shifts, averaging, cut in product((1, 25), ("dba", "dpa"), (0.25, 0.5))
]


def cell(population, test_people, method):
    """The share of windows that are right; the same with the still activities as one; the number of templates."""
    [run] = evaluate(population, [method], ["population"], folds=[Fold.testing(test_people, population)]).runs
    confusion, text = run.scores.confusion, f"{run.scores.window_accuracy:.3f}"
    if STILL.issubset(population.activities):
        right = sum(count for pair, count in confusion.items() if len(set(pair)) == 1 or STILL.issuperset(pair))
        text += f" / {right / confusion.total():.3f}"
    return text + "".join(f" ({each['templates']})" for each in run.details)


def main(data, *methods):
    hapt, synthetic = load_dataset("hapt", data, as_published=True), load_dataset("synthetic", as_published=True)
    sets = [(each.population(), each.published.test_people) for each in (hapt, hapt.without_gravity(), synthetic)]
    print("| Method | HAPT | HAPT without gravity | Synthetic |\n|---|---|---|---|")
    for method in methods or [*GRID, "features"]:
        print(f"| `{method}` | {' | '.join(cell(*each, method) for each in sets)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
