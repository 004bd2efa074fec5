"""selfBACK: 34 people doing nine everyday activities (Sani, Massie, Wiratunga and Cooper, KSEM 2017)."""

from pathlib import Path

from kinetune_ml.datasets.dataset import Dataset, Source
from kinetune_ml.reading import read_path
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording


def read_selfback(placement: str, path: Path | None) -> Dataset:
    """Read the accelerometer at one placement, `thigh` or `wrist`."""
    source = Source(
        "selfBACK",
        f"files such as {placement}34/jogging/026.csv, by activity and person",
        "It is at https://github.com/rgu-selfback/Datasets",
    )
    is_the_folder = path is not None and path.resolve().name.startswith(placement)
    files = source.find(path, ["*/*.csv" if is_the_folder else f"{placement}*/*/*.csv"])
    recordings = [Recording(file.stem, file.parent.name, read_path(file).signal) for file in files]
    return Dataset(Layout(sensor=MotionSensor(rate_hz=100), window_s=5, hop_s=2.5), recordings)
