"""Labelled windows, of one person and of many."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import as_signal, cut_windows


@dataclass(frozen=True, eq=False)
class Recording:
    """One person doing one activity. `visit` numbers the occasions on which the sensor was put on."""

    person: str
    activity: str
    signal: Signal
    visit: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class LabelledWindows:
    """One person's windows `values` (n, time, channels), oldest recording first. The other fields are (n,)."""

    values: Array
    activity: Array
    recording: Array
    visit: Array
    start_s: Array

    @classmethod
    def joined(cls, parts: Iterable["LabelledWindows"]) -> "LabelledWindows":
        """Concatenate several sets of windows."""
        listed = list(parts)
        return cls(*(np.concatenate([getattr(part, field.name) for part in listed]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: Array) -> "LabelledWindows":
        return LabelledWindows(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def activities(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.activity.tolist())))

    def labels(self, activities: tuple[str, ...]) -> Array:
        """Return each window's index in `activities`."""
        position = {activity: index for index, activity in enumerate(activities)}
        return np.array([position[activity] for activity in self.activity.tolist()], dtype=np.int64)

    def recordings(self, layout: Layout) -> list[Recording]:
        """Rebuild the signals. Each run of windows that overlap or touch becomes one recording."""
        rate_hz, length = layout.sensor.rate_hz, layout.window_samples
        steps = np.rint(np.diff(self.start_s) * rate_hz).astype(int)
        is_same = (self.recording[1:] == self.recording[:-1]) & (self.activity[1:] == self.activity[:-1])
        follows = is_same & (steps > 0) & (steps <= length)
        recordings = []
        for first, *later in np.split(np.arange(len(self)), np.flatnonzero(~follows) + 1):
            new_samples = (self.values[at, -steps[at - 1] :] for at in later)
            signal = Signal(np.concatenate([self.values[first], *new_samples]), rate_hz)
            recordings.append(Recording("", str(self.activity[first]), signal, int(self.visit[first])))
        return recordings

    def thinned(self, most: int) -> "LabelledWindows":
        """Return at most `most` windows of each activity, spread evenly over its recordings and their length.

        If an activity has more recordings than that, the latest ones are used.
        """
        if len(self) <= most or np.unique(self.activity, return_counts=True)[1].max() <= most:
            return self
        keep = []
        for activity in self.activities:
            rows = np.flatnonzero(self.activity == activity)
            recordings = [rows[self.recording[rows] == key] for key in np.unique(self.recording[rows])]
            remaining = most
            shortest_first = sorted(recordings[-most:], key=len)
            for done, own in enumerate(shortest_first):
                share = min(len(own), remaining // (len(shortest_first) - done))
                keep.append(own[np.linspace(0, len(own) - 1, share).round().astype(int)])
                remaining -= share
        return self[np.sort(np.concatenate(keep))]


def recordings_of(person: str, signals: Mapping[str, Signal | ArrayLike], layout: Layout) -> list[Recording]:
    """Return one recording for each activity's signal."""
    return [Recording(person, activity, as_signal(signal, layout.sensor)) for activity, signal in signals.items()]


def label_windows(recordings: Iterable[Recording], layout: Layout) -> LabelledWindows:
    """Cut one person's recordings, given oldest first, into labelled windows."""
    parts = []
    for index, recording in enumerate(recordings):
        windows = cut_windows(recording.signal, layout)
        activity, number, visit = (np.full(len(windows), tag) for tag in (recording.activity, index, recording.visit))
        parts.append(LabelledWindows(windows[:], activity, number, visit, windows.start_s))
    if not parts:
        raise InputError("no_recordings", "There are no recordings to cut windows from.")
    return LabelledWindows.joined(parts)


class Population:
    """People's labelled windows, loaded one person at a time so that a method can stream through them."""

    def __init__(
        self,
        layout: Layout,
        activities_of: Mapping[str, Iterable[str]],
        load: Callable[[str], LabelledWindows],
    ) -> None:
        self.layout = layout
        self.load = load
        self._activities_by_person = {person: frozenset(own) for person, own in activities_of.items()}
        self.people = tuple(sorted(activities_of, key=_sort_key))
        self.activities = tuple(sorted(frozenset().union(*self._activities_by_person.values())))

    @classmethod
    def from_recordings(cls, recordings: Iterable[Recording], layout: Layout) -> "Population":
        """Build a population in memory. Each person's recordings are given oldest first."""
        by_person = defaultdict(list)
        for recording in recordings:
            by_person[str(recording.person)].append(recording)
        windows = {person: label_windows(own, layout) for person, own in by_person.items()}
        return cls(layout, {person: own.activities for person, own in windows.items()}, windows.__getitem__)

    @classmethod
    def from_signals(cls, signals: Mapping[str, Mapping[str, Signal | ArrayLike]], layout: Layout) -> "Population":
        """Build a population from `signals[person][activity]`. A bare array is taken to be at the sensor's rate."""
        recordings = (each for person, own in signals.items() for each in recordings_of(person, own, layout))
        return cls.from_recordings(recordings, layout)

    def only(self, people: Iterable[str]) -> "Population":
        """Return the population of just these people."""
        return Population(self.layout, {person: self._activities_by_person[person] for person in people}, self.load)

    def without(self, people: Iterable[str]) -> "Population":
        """Return the population of everyone else."""
        return self.only(set(self.people).difference(people))

    def __len__(self) -> int:
        return len(self.people)

    def __iter__(self) -> Iterator[LabelledWindows]:
        return map(self.load, self.people)


def _sort_key(person: str) -> tuple[int, str]:
    """Sort numeric ids by their value, so that 2 comes before 10."""
    return (int(person) if person.isdecimal() else -1, person)


def averaging_matrix(labels: Array) -> Array:
    """Return the matrix (the activities present, n) that turns n rows into each activity's mean row."""
    members = labels == np.unique(labels)[:, None]
    return (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
