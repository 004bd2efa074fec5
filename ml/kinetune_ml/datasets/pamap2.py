"""PAMAP2: activities of daily living, with sensors on the hand, chest and ankle (Reiss and Stricker, ISWC 2012)."""

from pathlib import Path

import numpy as np

from kinetune_ml.datasets.dataset import WITH_GYROSCOPE, Dataset, Source
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import STANDARD_GRAVITY

SOURCE = Source(
    "PAMAP2",
    "Protocol/subject101.dat and so on",
    "It is at https://archive.ics.uci.edu/dataset/231/pamap2+physical+activity+monitoring",
)
#: The eight activities that subjects 101 to 108 all did.
ACTIVITIES = {
    1: "lying",
    2: "sitting",
    3: "standing",
    4: "walking",
    12: "ascending stairs",
    13: "descending stairs",
    16: "vacuum cleaning",
    17: "ironing",
}
#: A row is the time, the activity, the heart rate, and then 17 columns for each unit.
FIRST_COLUMN = {"hand": 3, "chest": 20, "ankle": 37}
#: Within a unit's columns: the 16 g accelerometer in m/s2, and the gyroscope in rad/s.
CHANNELS = (1, 2, 3, 7, 8, 9)


def read_pamap2(placement: str, path: Path | None) -> Dataset:
    """Read the accelerometer and gyroscope at one placement. Each unbroken activity is a recording."""
    recordings = []
    for file in SOURCE.find(path, ["Protocol/subject10[1-8].dat", "subject10[1-8].dat"]):
        rows = SOURCE.numbers(file, usecols=[0, 1, *(FIRST_COLUMN[placement] + offset for offset in CHANNELS)])
        rows[:, 2:5] /= STANDARD_GRAVITY
        for bout in np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1):
            # The wireless units dropped samples, which the files mark with NaN.
            received = bout[np.isfinite(bout).all(axis=1)]
            if len(received) > 1 and (activity := ACTIVITIES.get(int(bout[0, 1]))):
                recordings.append(
                    Recording(file.stem[-3:], activity, Signal.of(received[:, 2:], timestamps=received[:, 0]))
                )
    return Dataset(Layout(sensor=MotionSensor(channels=WITH_GYROSCOPE, rate_hz=100), window_s=5, hop_s=4), recordings)
