from typing import Literal

from pydantic import Field

from kinetune_core.fields import Reply


class ActivitySupport(Reply):
    activity: str
    recordings: int
    windows: int
    duration_s: float
    seconds_needed: float = Field(description="The length of one more recording that would make it enough.")


class DoubtfulRecording(Reply):
    recording: str
    looks: Literal["idle", "mislabelled"]
    like: str | None = Field(description="The activity that a mislabelled one resembles.")


class Enrolment(Reply):
    state: Literal["incomplete", "pending", "ready", "failed"]
    detail: str
    revision: int
    model_version: int = Field(description="The cohort's live version, which `state` is about.")
    activities: list[ActivitySupport]
    missing: list[str] = Field(description="The person's activities that have no support yet.")
    doubtful: list[DoubtfulRecording] = Field(default=[], description="Known once the personal model is built.")
    hard_to_tell_apart: list[tuple[str, str]] = Field(default=[], description="The closest pair comes first.")
