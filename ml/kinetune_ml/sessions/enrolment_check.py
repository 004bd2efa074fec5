"""What was understood of a support set, and what is wrong with it, in terms that a clinician can act on."""

from collections.abc import Sequence

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.sessions.enrolment_report import Check
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Recording

#: Windows of an activity beyond which more adds little.
ENOUGH_WINDOWS = 5


def seconds_needed(windows: int, layout: Layout) -> float:
    """The length of one more recording that would make an activity's support enough."""
    return layout.window_s + (ENOUGH_WINDOWS - windows - 1) * layout.hop_s if windows < ENOUGH_WINDOWS else 0


def check_support(personal: PersonalModel, recordings: Sequence[Recording]) -> Check:
    """Check the recordings that a personal model was built from."""
    from kinetune_ml.sessions.mix_ups import check  # Loads numba.

    return check(personal, recordings)
