"""What was understood of a support set, and what is wrong with it, in terms that a clinician can act on."""

from collections.abc import Sequence
from dataclasses import dataclass

from kinetune_ml.lazy import loaded
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Recording

#: Windows of an activity beyond which more adds little.
ENOUGH_WINDOWS = 5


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


def seconds_needed(windows: int, layout: Layout) -> float:
    """The length of one more recording that would make an activity's support enough."""
    return layout.window_s + (ENOUGH_WINDOWS - windows - 1) * layout.hop_s if windows < ENOUGH_WINDOWS else 0


def check_support(personal: PersonalModel, recordings: Sequence[Recording]) -> Check:
    """Check the recordings that a personal model was built from."""
    return loaded("sessions.mix_ups").check(personal, recordings)
