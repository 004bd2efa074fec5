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
    repetitions: int | None = Field(description="Null for a hold, or any movement that does not repeat.")
    tempo_s: float | None = Field(description="The seconds that one repetition takes.")
    correction: str | None = Field(default=None, description="The id of the correction that it comes from.")


class AnalysisView(Reply):
    state: Literal["pending", "ready", "failed"]
    detail: str | None
    model_version: int | None
    support_revision: int | None
    windows: list[WindowResult]
    bouts: list[BoutView]
    unknown: list[Gap] = Field(description="Movement that is in no bout. All other time is rest, or a gap.")
    warnings: list[WarningView]
