"""What each kind of job reports when it succeeds."""

from typing import Literal

from pydantic import Field

from kinetune_core.fields import Reply


class VersionScores(Reply):
    """Balanced accuracy on people that a version was not trained on."""

    protocol: str
    basis: Literal["reserved", "cross-validated"]
    accuracy: float
    window_accuracy: float
    people: int
    activities: list[str]
    confusion: list[list[int]] = Field(description="Counts of windows. Rows are the true activities.")


class Comparison(Reply):
    """A new version's score and that of `live`, under the `enrolment` protocol, on people that neither has seen."""

    people: int
    candidate: float
    live: float
    live_version: int
    standard_error: float


class Promotion(Reply):
    promoted: bool
    reason: str
    evidence: Comparison | None = None


class Trained(Promotion):
    version: int
    method: str
    scores: VersionScores | None


class ModelUsed(Reply):
    """The personal model that was built, or that a session was analysed with."""

    model_version: int
    support_revision: int


class Skipped(Reply):
    skipped: str = Field(description="Why there was nothing to do.")


JobResult = Trained | ModelUsed | Skipped
