"""WISDM: 18 activities of daily life, with a smartwatch (Weiss, Yoneda and Hayajneh, 2019)."""

from pathlib import Path

import numpy as np
import polars as pl

from kinetune_ml.datasets.dataset import Dataset, Source
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import STANDARD_GRAVITY

SOURCE = Source("WISDM", "files such as data_1600_accel_watch.txt", "It is at https://archive.ics.uci.edu/dataset/507")
ACTIVITIES = {
    "A": "walking",
    "B": "jogging",
    "C": "stairs",
    "D": "sitting",
    "E": "standing",
    "F": "typing",
    "G": "brushing teeth",
    "H": "eating soup",
    "I": "eating chips",
    "J": "eating pasta",
    "K": "drinking",
    "L": "eating a sandwich",
    "M": "kicking",
    "O": "playing catch",
    "P": "dribbling",
    "Q": "writing",
    "R": "clapping",
    "S": "folding clothes",
}
#: Each activity was done for three minutes. A recording far from that, or whose clock steps back, is left out.
_MIN_DURATION_S = 10
_MAX_DURATION_S = 600


def read_wisdm(path: Path | None) -> Dataset:
    """Read the watch's accelerometer, as one recording for each person and activity."""
    recordings = []
    for file in SOURCE.find(path, ["data_*_accel_watch.txt"], depth=4):
        try:
            rows = pl.read_csv(file.read_bytes().replace(b";", b""), has_header=False, infer_schema_length=None)
            for (code,), own in rows.group_by(rows.columns[1], maintain_order=True):
                values = own[:, 2:].to_numpy().astype(float)
                times_s = (values[:, 0] - values[0, 0]) / 1e9
                if (np.diff(times_s) > 0).all() and _MIN_DURATION_S < times_s[-1] < _MAX_DURATION_S:
                    signal = Signal.of(values[:, 1:] / STANDARD_GRAVITY, timestamps=times_s)
                    recordings.append(Recording(file.name.split("_")[1], ACTIVITIES[code], signal))
        except (ValueError, LookupError, pl.exceptions.PolarsError):
            raise SOURCE.missing(f"{file} is not in the published format") from None
    return Dataset(Layout(sensor=MotionSensor(rate_hz=20)), recordings)
