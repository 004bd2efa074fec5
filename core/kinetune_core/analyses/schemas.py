from typing import Literal

from pydantic import Field

from kinetune_core.fields import Reply, Request
from kinetune_core.personal_models.schemas import WindowResult
from kinetune_core.recordings.schemas import Gap
from kinetune_core.recordings.warnings import WarningView


class AnalysisRequest(Request):
    windows: bool = Field(default=True, description="With false, `windows` is left empty, which is far smaller.")


class BoutView(Reply):
    activity: str
    start_s: float
    end_s: float
    repetitions: int | None = Field(description="Null for a held or continuous exercise.")
    tempo_s: float | None = Field(description="The seconds that one repetition takes.")
    confidence: float | None = Field(
        default=None,
        description="The chance, from 0 to 1, that it is this exercise. Null for a correction, and in an analysis "
        "that version 0.1.0 made.",
    )
    correction: str | None = Field(default=None, description="The id of the correction that it comes from.")


class AnalysisView(Reply):
    state: Literal["pending", "ready", "failed"]
    detail: str | None
    model_version: int | None
    support_revision: int | None
    windows: list[WindowResult]
    bouts: list[BoutView]
    unsure: list[BoutView] = Field(description="Sets that may be the exercise. They earn nothing until confirmed.")
    unknown: list[Gap] = Field(description="Movement that is in no set. All other time is rest, or a gap.")
    missing_s: float | None = Field(description="The seconds lost to stalls and gaps.")
    warnings: list[WarningView]
