"""`ridge` on MEx thigh: training against aeon's MiniRocketClassifier, personalising, predicting and size.

python -m benchmarks.ridge_speed DATA_DIR
"""

import sys
import time
import tracemalloc

from aeon.classification.convolution_based import MiniRocketClassifier

import kinetune_ml as ml
from benchmarks.timing import race, show, show_machine
from kinetune_ml.datasets import load_dataset
from kinetune_ml.methods.validation.folds import make_folds


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def peak_mb(population, times):
    """Training's peak memory, with each person counted so many times."""
    people = {f"{person}-{copy}": population.activities for person in population.people for copy in range(times)}
    many = ml.Population(population.layout, people, lambda person: population.load(person.partition("-")[0]))
    tracemalloc.start()
    ml.train(many, "ridge", calibrate=False)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return f"{len(many)} people: {peak:.0f} MB"


def main(data):
    show_machine()
    fold = make_folds(load_dataset("mex-act", data).population(), 5)[0]
    windows, own = ml.LabelledWindows.joined(fold.train), next(iter(fold.test))
    series, support = windows.values.swapaxes(1, 2).copy(), own.thinned(5)
    MiniRocketClassifier(n_jobs=-1).fit(series[::50], windows.activity[::50])  # Compiles it.
    model = ml.train(fold.train, "ridge", calibrate=False)
    training = {
        "kinetune": seconds(lambda: ml.train(fold.train, "ridge")),
        "without calibration": seconds(lambda: ml.train(fold.train, "ridge", calibrate=False)),
        "MiniRocketClassifier": seconds(lambda: MiniRocketClassifier(n_jobs=-1).fit(series, windows.activity)),
    }
    show(f"Training on {len(fold.train)} people", training)
    personal = model.personalise(support)
    show("Personalising at K = 5", race({"kinetune": lambda: model.personalise(support)}))
    show("One prediction", race({"kinetune": lambda: personal.predict(own.values[7])}, calls=200))
    print(f"A personal model: {len(personal.to_bytes()) / 1e3:.0f} kB")
    print("Peak memory:", *(peak_mb(fold.train, times) for times in (1, 3)))


if __name__ == "__main__":
    main(*sys.argv[1:])
