"""How a test person's windows are split into a support set and queries."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import LabelledWindows
from kinetune_ml.signals.rotations import random_rotations


@dataclass(frozen=True, eq=False)
class Split:
    support: LabelledWindows | None
    queries: LabelledWindows


Protocol = Callable[[LabelledWindows, Layout, int, np.random.Generator], Split]


def paper(own: LabelledWindows, layout: Layout, shots: int, rng: np.random.Generator) -> Split:
    """Take random windows of each activity as support, and query the rest. They overlap, which inflates accuracy."""
    support = np.zeros(len(own), bool)
    for rows in _rows_by_activity(own):
        support[rng.permutation(rows)[:shots]] = True
    return Split(own[support], own[~support])


def enrolment(own: LabelledWindows, layout: Layout, shots: int, rng: np.random.Generator) -> Split:
    """Take the first windows of each activity as support, and query every window that shares no sample with them.

    Where a person came more than once, the queries are from the later visits alone.
    """
    support = np.concatenate([rows[:shots] for rows in _rows_by_activity(own)])
    queries = np.ones(len(own), bool)
    window_s = layout.window_samples / layout.sensor.rate_hz
    for row in support:
        overlap = np.abs(own.start_s - own.start_s[row]) < window_s - 1e-6
        queries &= ~(overlap & (own.recording == own.recording[row]))
    if own.visit.max() > own.visit.min():
        queries &= own.visit > own.visit.min()
    return Split(own[support], own[queries])


def reworn(own: LabelledWindows, layout: Layout, shots: int, rng: np.random.Generator, degrees: float = 30) -> Split:
    """Split as `enrolment` does, and rotate each recording's queries about a random axis."""
    if not isinstance(layout.sensor, MotionSensor):
        raise InputError("wrong_protocol", "reworn turns a motion sensor, and this data set has frames.")
    split = enrolment(own, layout, shots, rng)
    return Split(split.support, rotate_recordings(split.queries, layout.sensor, degrees, rng))


def rotate_recordings(
    windows: LabelledWindows, sensor: MotionSensor, degrees: float, rng: np.random.Generator
) -> LabelledWindows:
    """Return the windows with the sensor rotated by `degrees`, about one random axis for each recording."""
    rotations = random_rotations(sensor, np.full(windows.recording.max(initial=0) + 1, degrees), rng)
    return replace(windows, values=windows.values @ rotations[windows.recording])


def population(own: LabelledWindows, layout: Layout, shots: int, rng: np.random.Generator) -> Split:
    """Take no support, and query every window."""
    return Split(None, own)


PROTOCOLS: dict[str, Protocol] = {each.__name__: each for each in (paper, enrolment, reworn, population)}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError("unknown_protocol", f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name]


def _rows_by_activity(own: LabelledWindows) -> list[Array]:
    return [np.flatnonzero(own.activity == activity) for activity in own.activities]
