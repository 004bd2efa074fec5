from datetime import date, datetime
from typing import Self

from pydantic import Field, model_validator

from kinetune_core.fields import Day, Name, Reply, Request


class PrescriptionCreate(Request):
    activity: Name
    sets: int = Field(ge=1, le=100)
    repetitions: int | None = Field(default=None, ge=1, le=10_000, description="In each set. Give this or `seconds`.")
    seconds: int | None = Field(default=None, ge=1, le=86_400, description="Of each set, for a hold or a walk.")
    days_per_week: int = Field(default=7, ge=1, le=7)
    starts_on: Day | None = Field(default=None, description="By default, today in the person's time zone.")
    ends_on: Day | None = Field(default=None, description="The last day, if there is one.")

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if (self.repetitions is None) == (self.seconds is None):
            raise ValueError("give either repetitions or seconds")
        return self


class PrescriptionView(Reply):
    id: str
    activity: str
    sets: int
    repetitions: int | None
    seconds: int | None
    days_per_week: int
    starts_on: date
    ends_on: date | None
    created_at: datetime
