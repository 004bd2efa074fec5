"""The result of reading a signal."""

from dataclasses import dataclass
from datetime import datetime

from kinetune_ml.reading.hints import Hints, Platform
from kinetune_ml.signals.layout import MotionSensor, Sensor
from kinetune_ml.signals.signal import Signal

#: What is read when no sensor is named: one accelerometer. Its rate is nominal.
PLAIN_SENSOR = MotionSensor(rate_hz=50)


@dataclass(frozen=True)
class Reading:
    """A signal, with a report of how it was parsed."""

    signal: Signal
    sensor: Sensor
    hints: Hints
    #: The units that each of a motion sensor's groups came in, where they are known.
    units: tuple[str | None, ...] = ()
    #: The names or numbers of the columns that were read, the time first.
    columns: tuple[str, ...] = ()
    platform: Platform | None = None
    #: The date that the data gives for itself, perhaps with no zone. Two, if day and month could be either way round.
    dates: tuple[datetime, ...] = ()
    #: How many rows were skipped because a cell was empty.
    skipped_rows: int = 0
    #: Whether the signal seems to have reached the end of the sensor's range.
    is_clipped: bool = False
