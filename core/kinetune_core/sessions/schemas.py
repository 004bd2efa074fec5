from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from kinetune_core.fields import Name, Reply, Request
from kinetune_core.models.prediction_schemas import WindowResult
from kinetune_core.recordings.schemas import Gap
from kinetune_core.recordings.warnings import WarningView
from kinetune_ml.signals.signal import MAX_SPAN_S

AnalysisState = Literal["pending", "ready", "failed"]


class AnalysisRequest(Request):
    windows: bool = Field(default=True, description="With false, `windows` is left empty, which is far smaller.")


@dataclass(frozen=True, slots=True)
class BoutView:
    activity: str
    start_s: float
    end_s: float
    repetitions: Annotated[int | None, Field(description="Null for a held or continuous exercise.")]
    tempo_s: Annotated[float | None, Field(description="The seconds that one repetition takes.")]
    confidence: Annotated[
        float | None,
        Field(
            description="The chance, from 0 to 1, that it is this exercise. Null for a correction, and in an "
            "analysis that version 0.1.0 made."
        ),
    ] = None
    correction: Annotated[str | None, Field(description="The id of the correction that it comes from.")] = None


@dataclass(slots=True)
class AnalysisView:
    # A dataclass, since a long session has too many windows for pydantic's models.
    state: AnalysisState
    detail: str | None
    model_version: int | None
    support_revision: int | None
    windows: list[WindowResult]
    bouts: list[BoutView]
    unsure: Annotated[
        list[BoutView], Field(description="Sets that may be the exercise. They earn nothing unconfirmed.")
    ]
    unknown: Annotated[list[Gap], Field(description="Movement that is in no set. All other time is rest, or a gap.")]
    missing_s: Annotated[float | None, Field(description="The seconds lost to stalls and gaps.")]
    warnings: list[WarningView]


class Stretch(Request):
    start_s: float = Field(ge=0, le=MAX_SPAN_S)
    end_s: float = Field(le=MAX_SPAN_S)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end_s < self.start_s + 0.1:
            raise ValueError("end_s must come after start_s")
        return self


class CorrectionCreate(Stretch):
    activity: Name | None = Field(description="Null says that it was no exercise.")
    repetitions: int | None = Field(
        default=None,
        ge=0,
        le=100_000,
        description="If this is null or left out, a repeated exercise is counted. Other kinds need no count.",
    )


class SupportFromSession(Stretch):
    activity: Name


class CorrectionView(Reply):
    id: str
    start_s: float
    end_s: float
    activity: str | None
    repetitions: int | None
    author: str | None
    created_at: datetime
