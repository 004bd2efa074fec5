from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from kinetune_core.fields import Name, Reply, Request
from kinetune_ml.signals.signal import MAX_SPAN_S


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
