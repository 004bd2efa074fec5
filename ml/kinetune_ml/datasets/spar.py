"""SPAR: ten people doing seven shoulder exercises with a smartwatch (Burns and others, arXiv 1802.01489)."""

from typing import Literal

from kinetune_ml.datasets.dataset import WITH_GYROSCOPE, Dataset
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal

RATE_HZ = 50
EXERCISES = {
    "PEN": "pendulum",
    "ABD": "abduction",
    "FEL": "forward elevation",
    "IR": "internal rotation",
    "ER": "external rotation",
    "TRAP": "trapezius extension",
    "ROW": "upright row",
}


def read_spar(arm: Literal["right", "left"] = "right") -> Dataset:
    """Read one arm's accelerometer and gyroscope, from the authors' `seglearn` package."""
    try:
        from seglearn.datasets import load_watch
    except ImportError:
        raise InputError(
            "missing_data", "SPAR comes with the demo extra. In Kinetune's folder, run: pip install '.[demo]'"
        ) from None
    data = load_watch()
    recordings = [
        Recording(str(person), EXERCISES[data["y_labels"][label]], Signal.of(samples, rate_hz=RATE_HZ))
        for samples, label, person, is_right in zip(data["X"], data["y"], data["subject"], data["side"], strict=True)
        if bool(is_right) == (arm == "right")
    ]
    return Dataset(
        Layout(sensor=MotionSensor(channels=WITH_GYROSCOPE, rate_hz=RATE_HZ), window_s=5, hop_s=2), recordings
    )
