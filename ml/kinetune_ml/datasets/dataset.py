"""A data set of labelled recordings, and finding its files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Population, Recording
from kinetune_ml.signals.windows import cut_windows

ACCELEROMETER = ("ax", "ay", "az")
WITH_GYROSCOPE = (*ACCELEROMETER, "gx", "gy", "gz")


@dataclass(frozen=True)
class PublishedSplit:
    """The test people and windows that a data set's published results use."""

    test_people: tuple[str, ...]
    window_s: float
    hop_s: float


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings, each person's in the order they were made, and the usual way to window them."""

    layout: Layout
    recordings: list[Recording]
    published: PublishedSplit | None = None

    def population(self) -> Population:
        return Population.from_recordings(self.recordings, self.layout)

    def with_layout(self, **changes: object) -> "Dataset":
        """Return the data set with some fields of its layout changed."""
        return replace(self, layout=Layout.model_validate(self.layout.model_dump() | changes))

    def without_gyroscopes(self) -> "Dataset":
        """Return the data set with only its accelerometers' channels."""
        sensor = self.layout.sensor
        if not isinstance(sensor, MotionSensor):
            return self
        kept = [
            column for group in sensor.groups if not group.is_gyroscope for column in range(sensor.width)[group.columns]
        ]
        recordings = [
            replace(each, signal=replace(each.signal, samples=each.signal.samples[:, kept])) for each in self.recordings
        ]
        narrowed = MotionSensor(channels=tuple(sensor.channels[column] for column in kept), rate_hz=sensor.rate_hz)
        return replace(self, recordings=recordings).with_layout(sensor=narrowed)

    def without_gravity(self) -> "Dataset":
        """Return the data set with acceleration below 0.3 Hz removed, as in UCI HAR's body acceleration."""
        from scipy.signal import butter, sosfiltfilt

        sensor = self.layout.sensor
        if not isinstance(sensor, MotionSensor):
            raise InputError("bad_options", "Frames have no gravity to remove.")
        recordings = []
        for each in self.recordings:
            samples = each.signal.samples.copy()
            low_pass = butter(3, 0.3, fs=each.signal.rate_hz, output="sos")
            for columns in (group.columns for group in sensor.groups if not group.is_gyroscope):
                gravity = sosfiltfilt(low_pass, samples[:, columns], axis=0, padtype="even", padlen=len(samples) - 1)
                samples[:, columns] -= gravity
            recordings.append(replace(each, signal=replace(each.signal, samples=samples)))
        return replace(self, recordings=recordings)

    def long_enough(self) -> "Dataset":
        """Return the data set without the recordings that hold no window."""
        return replace(self, recordings=[each for each in self.recordings if _holds_a_window(each, self.layout)])


@dataclass(frozen=True)
class Source:
    """Where a data set's files are, and what to say when they are not."""

    title: str
    expected: str
    origin: str

    def find(self, path: Path | None, patterns: Iterable[str], depth: int = 2) -> list[Path]:
        """Return the files of the first pattern that matches, in name order, up to `depth` folders below `path`."""
        if path is None:
            raise self.missing("No path was given")
        if not path.is_dir():
            raise self.missing(f"{path} is not a folder")
        for pattern in patterns:
            for level in range(depth + 1):
                found = [file for file in path.glob("*/" * level + pattern) if not file.name.startswith(".")]
                if found:
                    return sorted(found)
        raise self.missing(f"{path} does not hold it")

    def numbers(
        self, file: Path, usecols: Sequence[int] | None = None, delimiter: str | None = None, skiprows: int = 0
    ) -> Array:
        """Read a file of numbers, by default with spaces between them, as (rows, columns)."""
        try:
            return np.loadtxt(file, usecols=usecols, delimiter=delimiter, skiprows=skiprows, ndmin=2)
        except (OSError, ValueError):
            raise self.missing(f"{file} is missing, or not in the published format") from None

    def missing(self, reason: str) -> InputError:
        """Return the error for files that cannot be read, saying what was expected and where to get it."""
        return InputError(
            "missing_data", f"Cannot read {self.title}. {reason}. Expected {self.expected}. {self.origin}"
        )


def _holds_a_window(recording: Recording, layout: Layout) -> bool:
    try:
        cut_windows(recording.signal, layout)
    except InputError as error:
        if error.code == "too_short":
            return False
        raise InputError(error.code, f"Person {recording.person!r}, activity {recording.activity!r}: {error}") from None
    return True
