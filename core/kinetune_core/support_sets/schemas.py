from typing import Literal

from pydantic import Field

from kinetune_core.fields import Reply


class ActivitySupport(Reply):
    activity: str
    recordings: int
    windows: int
    duration_s: float


class Enrolment(Reply):
    state: Literal["incomplete", "pending", "ready", "failed"]
    detail: str
    revision: int
    model_version: int | None = Field(description="The cohort's live version, which `state` is about.")
    activities: list[ActivitySupport]
    missing: list[str] = Field(description="The person's activities that have no support yet.")
