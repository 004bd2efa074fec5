"""Checking a support set, and saying how much more of it is needed."""

from collections.abc import Sequence

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.sessions.enrolment_report import EnrolmentReport
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Recording

#: Windows of an activity beyond which more adds little.
ENOUGH_WINDOWS = 5


def seconds_needed(windows: int, layout: Layout) -> float:
    """Return the length of one more recording that would make an activity's support enough, or 0 if it is."""
    return layout.window_s + (ENOUGH_WINDOWS - windows - 1) * layout.hop_s if windows < ENOUGH_WINDOWS else 0


def check_support(personal: PersonalModel, recordings: Sequence[Recording]) -> EnrolmentReport:
    """Check the recordings that a personal model was built from."""
    from kinetune_ml.sessions.mix_ups import compare_recordings  # Loads numba.

    return compare_recordings(personal, recordings)
