"""Anyone's own motion data, as `DIR/<person>/<activity>/*.csv`."""

import re
from pathlib import Path
from statistics import median

from kinetune_ml.datasets.dataset import Dataset, Source
from kinetune_ml.errors import InputError
from kinetune_ml.layout import Layout, MotionSensor
from kinetune_ml.population import Recording
from kinetune_ml.tables import Table, read_table
from kinetune_ml.units import in_sensor_units

SOURCE = Source(
    "the folder",
    "DIR/<person>/<activity>/*.csv",
    "Each file is one recording: a column of times, then x, y and z of each sensor.",
)
_USUAL_RATES_HZ = (10, 12.5, 20, 25, 30, 32, 40, 50, 60, 64, 80, 100)


def read_folder(path: Path | None, rate_hz: float | None = None) -> Dataset:
    """A person's files of one activity count as recorded in name order. `rate_hz` is for files without times."""
    found = SOURCE.find(path, ["*/*/*.[cC][sS][vV]"], depth=0)
    tables = {file: read_table(file, rate_hz) for file in found}
    measured_hz = median(table.signal.rate_hz for table in tables.values())
    first = tables[found[0]]
    channels = _channels(found[0], first)
    sensor = MotionSensor(channels=channels, rate_hz=min(_USUAL_RATES_HZ, key=lambda usual: abs(usual - measured_hz)))

    spellings: dict[str, str] = {}
    recordings = []
    for file, table in tables.items():
        own = MotionSensor(channels=_channels(file, table), rate_hz=sensor.rate_hz)
        if _instruments(own) != _instruments(sensor):
            message = f"{file} has the channels {', '.join(own.channels)}, but {found[0]} has {', '.join(channels)}."
            raise InputError("wrong_channels", message)
        activity = spellings.setdefault(file.parent.name.casefold(), file.parent.name)
        recordings.append(Recording(file.parent.parent.name, activity, in_sensor_units(table.signal, sensor, None)))
    return Dataset(Layout(sensor=sensor), recordings)


def _instruments(sensor: MotionSensor) -> list[tuple[bool, str]]:
    several = len({group.placement for group in sensor.groups}) > 1
    return [(group.is_gyroscope, group.placement if several else "") for group in sensor.groups]


def _channels(file: Path, table: Table) -> tuple[str, ...]:
    width = table.signal.samples.shape[1]
    if width == 3:
        return ("ax", "ay", "az")
    if width % 3 or table.channels is None:
        raise InputError(
            "wrong_channels",
            f"{file} has {width} columns of samples. Expected x, y and z; or, under a header that names them, "
            "several such sets, as in ax, ay, az, gx, gy, gz.",
        )
    return tuple(re.sub(r"\W+", "_", re.sub(r"[(\[].*", "", name)).strip("_") for name in table.channels)
