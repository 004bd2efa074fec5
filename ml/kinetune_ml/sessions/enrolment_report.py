"""The results of the enrolment check."""

from dataclasses import dataclass

from kinetune_ml.repetitions.exercises import Kind


@dataclass(frozen=True)
class Reading:
    """What one recording shows. Only a repeated exercise has `repetitions` and `tempo_s`, and only a hold `held_s`."""

    kind: Kind
    repetitions: int | None = None
    tempo_s: float | None = None
    held_s: float | None = None


@dataclass(frozen=True)
class Doubt:
    """A recording, by its number, that looks idle or, if `looks_like` is given, like another activity."""

    recording: int
    looks_like: str | None = None


@dataclass(frozen=True)
class Check:
    #: One for each recording.
    readings: list[Reading]
    doubts: list[Doubt]
    #: Pairs of the person's activities, the most alike first.
    hard_to_tell_apart: list[tuple[str, str]]
    #: Pairs of one of theirs and one of the population's that they are not enrolled on, and that could pass for it.
    near_twins: list[tuple[str, str]]
    #: Activities that no recording shows: all are still, or none repeats although the exercise is said to.
    unusable: list[str]
