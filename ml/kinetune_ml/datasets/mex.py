"""MEx: 30 people doing seven physiotherapy exercises (Wijekoon, Wiratunga and Cooper, doi:10.24432/C59K6T)."""

from pathlib import Path

from kinetune_ml.datasets.dataset import Dataset, Source
from kinetune_ml.reading import read_path
from kinetune_ml.signals.layout import FrameSensor, Layout, MotionSensor, Sensor
from kinetune_ml.signals.population import Recording

EXERCISES = {
    "01": "knee-rolling",
    "02": "bridging",
    "03": "pelvic tilt",
    "04": "the clam",
    "05": "repeated extension in lying",
    "06": "prone punches",
    "07": "superman",
}
SENSORS: dict[str, Sensor] = {
    "act": MotionSensor(rate_hz=100),
    "acw": MotionSensor(rate_hz=100),
    "pm": FrameSensor(shape=(32, 16), rate_hz=1),
    "dc": FrameSensor(shape=(12, 16), rate_hz=1),
}


def read_mex(sensor: str, path: Path | None) -> Dataset:
    """Read the recordings of one of the `SENSORS`."""
    source = Source(
        "MEx",
        f"files such as {sensor}*/01/01_{sensor}_1.csv, by person and exercise",
        "It is at https://archive.ics.uci.edu/dataset/500/mex",
    )
    files = source.find(path, [f"*/0[1-7]_{sensor}_[0-9].csv"])
    recordings = [
        Recording(file.parent.name, EXERCISES[file.name[:2]], read_path(file, SENSORS[sensor]).signal) for file in files
    ]
    return Dataset(Layout(sensor=SENSORS[sensor], window_s=5, hop_s=2), recordings)
