"""The results of the enrolment check."""

from dataclasses import dataclass

from kinetune_ml.repetitions.exercises import Kind


@dataclass(frozen=True)
class RecordingSummary:
    """What one recording shows. Only a repeated exercise has `repetitions` and `tempo_s`, and only a hold `held_s`."""

    kind: Kind
    repetitions: int | None = None
    tempo_s: float | None = None
    held_s: float | None = None


@dataclass(frozen=True)
class SuspectRecording:
    """A recording, by its number, that looks idle or, if `looks_like` is given, like another activity."""

    recording: int
    looks_like: str | None = None


@dataclass(frozen=True)
class EnrolmentReport:
    """What was understood of a support set, and what is wrong with it."""

    #: One for each recording.
    readings: list[RecordingSummary]
    doubts: list[SuspectRecording]
    #: Pairs of the person's activities, the most alike first.
    hard_to_tell_apart: list[tuple[str, str]]
    #: Pairs of an enrolled activity and one of the population's, not enrolled, that could be mistaken for it.
    near_twins: list[tuple[str, str]]
    #: Activities that no recording shows: all are still, or none repeats although the exercise is said to.
    unusable: list[str]
