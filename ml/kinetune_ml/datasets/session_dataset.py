"""Data sets of whole sessions, in which each set is marked."""

from dataclasses import dataclass

from kinetune_ml.datasets.dataset import Dataset
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal


@dataclass(frozen=True)
class MarkedSet:
    """A set as the data's makers labelled it. `repetitions` is `None` where they were not counted."""

    activity: str
    start_s: float
    end_s: float
    repetitions: int | None = None


@dataclass(frozen=True, eq=False)
class MarkedSession:
    signal: Signal
    sets: list[MarkedSet]


@dataclass(frozen=True, eq=False)
class Participant:
    """One person: a signal of each exercise to enrol with, sessions from later on, and sets to train others' models."""

    id: str
    enrolment: dict[str, Signal]
    sessions: list[MarkedSession]
    recordings: list[Recording]


@dataclass(frozen=True, eq=False)
class SessionDataset:
    layout: Layout
    people: list[Participant]

    def as_recordings(self) -> Dataset:
        """Return its sets alone, for the protocols that classify windows."""
        return Dataset(self.layout, [each for person in self.people for each in person.recordings])
