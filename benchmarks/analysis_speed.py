"""The time and memory that `analyse` takes, beside another checkout's.

python -m benchmarks.analysis_speed DIR OTHER_CHECKOUT

The sessions are one person's uLift workouts, repeated to each length. Each checkout runs in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median

import numpy as np

import kinetune_ml as ml

RATE_HZ = 50
MINUTES = (1, 60, 480)


def save_signals(folder, file):
    from kinetune_ml.datasets import load_sessions
    from kinetune_ml.evaluation.set_protocols import programme_of
    from kinetune_ml.signals.resampling import resample

    data = load_sessions("ulift", folder)
    person = max(data.people, key=lambda each: len(each.sessions))

    def even(*signals):
        return np.concatenate([part.samples for each in signals for part in resample(each, data.layout.sensor)])

    support = {name: even(signal) for name, signal in programme_of(person, 5).items()}
    np.savez(file, session=even(*(each.signal for each in person.sessions)), **support)


def measure(file):
    """Use only what every release has."""
    support = dict(np.load(file))
    session = support.pop("session")
    layout = ml.Layout(sensor=ml.MotionSensor(rate_hz=RATE_HZ))
    personal = ml.train(ml.Population.from_signals({}, layout)).personalise(support)
    ml.analyse(personal, session)
    cells = []
    for minutes in MINUTES:
        signal, seconds = ml.Signal.of(np.resize(session, (minutes * 60 * RATE_HZ, 3)), rate_hz=RATE_HZ), []
        for _ in range(5):
            start = time.perf_counter()
            ml.analyse(personal, signal)
            seconds.append(time.perf_counter() - start)
        tracemalloc.start()
        ml.analyse(personal, signal)
        cells.append(f"{median(seconds) * 1000:,.0f} ms, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()
    print("|", " | ".join(cells), "|")


def main(folder, other):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "signals.npz")
        save_signals(folder, file)
        print("| Checkout |", " | ".join(f"{minutes} min" for minutes in MINUTES), "|")
        for checkout in (Path.cwd(), Path(other)):
            print(f"| {checkout.name} ", end="", flush=True)
            environment = os.environ | {"PYTHONPATH": str(checkout / "ml")}
            subprocess.run([sys.executable, "-P", __file__, file], env=environment, check=True)


if __name__ == "__main__":
    (main if sys.argv[2:] else measure)(*sys.argv[1:])
