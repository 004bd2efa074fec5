"""Anyone's own motion data, as `DIR/<person>/<activity>/*.csv`."""

from pathlib import Path
from statistics import median

from kinetune_ml.datasets.dataset import Dataset, Source
from kinetune_ml.reading import Hints, read_path
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Recording

SOURCE = Source(
    "the folder",
    "DIR/<person>/<activity>/*.csv",
    "Each file is one recording, as its device or app exports it.",
)
_SUFFIXES = (".csv", ".tsv", ".txt", ".zip", ".gz")
#: The sensor gets the one of these that is nearest to the files' median rate.
_USUAL_RATES_HZ = (10, 12.5, 20, 25, 30, 32, 40, 50, 60, 64, 80, 100)


def read_folder(path: Path | None, rate_hz: float | None = None) -> Dataset:
    """Read a folder. Files count as recorded in name order, and the first one decides what the sensor is.

    `rate_hz` is for files without times.
    """
    files = [file for file in SOURCE.find(path, ["*/*/*.*"], depth=0) if _is_export(file)]
    if not files:
        raise SOURCE.missing(f"{path} does not hold it")
    hints = Hints(rate_hz=rate_hz)
    sensor = read_path(files[0], None, hints).sensor
    spellings: dict[str, str] = {}
    recordings = []
    for file in files:
        activity = spellings.setdefault(file.parent.name.casefold(), file.parent.name)
        recordings.append(Recording(file.parent.parent.name, activity, read_path(file, sensor, hints).signal))
    measured_hz = median(each.signal.rate_hz for each in recordings)
    usual_hz = min(_USUAL_RATES_HZ, key=lambda usual: abs(usual - measured_hz))
    return Dataset(Layout(sensor=sensor.model_copy(update={"rate_hz": usual_hz})), recordings)


def _is_export(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and not file.stem.lower().startswith(("readme", "notes"))
