"""How often the same movement gets the same label, unknown included, at other rates, units and platforms.

python -m benchmarks.same_label DATA_DIR [SET ...]

Each test person of the first fold is enrolled as recorded. Their recordings are then sampled anew, as a device with
a filter against aliasing would, at times that jitter by up to 30% of a period, and go through the reader as JSON.
"""

import sys
from collections import defaultdict
from itertools import cycle, product

import msgspec
import numpy as np
from scipy.signal import resample_poly

import kinetune_ml as ml
from benchmarks.in_the_home import SETS, show_table
from kinetune_ml.datasets import load_dataset
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import make_folds, splits
from kinetune_ml.reading import read_signal

FINE_HZ = 1000


def sent(samples, own_hz, rate_hz, units, platform, rng):
    if rate_hz < own_hz:
        samples, own_hz = resample_poly(samples, rate_hz, own_hz, padtype="edge"), rate_hz
    fine = resample_poly(samples, FINE_HZ, own_hz, padtype="edge")
    ticks = np.arange(len(fine) * rate_hz // FINE_HZ)
    times = (ticks + rng.uniform(-0.3, 0.3, len(ticks)) * (ticks > 0)) / rate_hz
    rows = np.column_stack([np.interp(times * FINE_HZ, np.arange(len(fine)), channel) for channel in fine.T])
    rows *= (9.80665 if units == "m/s2" else 1) * (-1 if platform == "ios" else 1)
    return msgspec.json.encode({"samples": rows.tolist(), "timestamps": times.tolist(), "platform": platform})


def figures(dataset):
    layout, fold, rng = dataset.layout, make_folds(dataset.population(), 5)[0], np.random.default_rng(0)
    model, same, forms = ml.train(fold.train), defaultdict(list), cycle(product(("g", "m/s2"), ("android", "ios")))
    for person, split in splits(fold.test, protocols.enrolment, 5, 0):
        personal = model.adapt(split.support)
        for recording in (each for each in dataset.recordings if each.person == person):
            samples, form = ml.cut_windows(recording.signal, layout).samples, next(forms)
            expected = personal.predict(samples).labels
            for rate_hz in (25, 50, 100, 200):
                body = sent(samples, round(layout.sensor.rate_hz), rate_hz, *form, rng)
                labels = personal.predict(read_signal(body, layout.sensor, form="json").signal).labels
                same[f"{rate_hz} Hz"].extend(a == b for a, b in zip(labels, expected, strict=False))
    return {row: np.mean(own) for row, own in same.items()}


def main(data, *sets):
    show_table(sets or SETS, lambda name: figures(load_dataset(name, data)))


if __name__ == "__main__":
    main(*sys.argv[1:])
