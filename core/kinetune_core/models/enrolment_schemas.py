from typing import Literal

from pydantic import Field

from kinetune_core.fields import MAX_ACTIVITIES, Name, Reply, Request
from kinetune_ml import Kind

State = Literal["incomplete", "pending", "ready", "failed"]


class EnrolmentUpdate(Request):
    kinds: dict[Name, Kind | None] = Field(
        max_length=MAX_ACTIVITIES,
        description="By activity. With null, the kind is found from the recordings again. Others stay as they are.",
    )


class ActivitySupport(Reply):
    activity: str
    recordings: int
    windows: int
    duration_s: float
    seconds_needed: float = Field(description="The length of one more recording that would make it enough.")
    kind: Kind | None = Field(description="Unless a clinician set it, it is known once the personal model is built.")
    kind_set_by_clinician: bool


class RecordingReading(Reply):
    """What was understood of one support recording."""

    recording: str
    activity: str
    kind: Kind
    repetitions: int | None
    tempo_s: float | None
    held_s: float | None
    description: str = Field(examples=["9 repetitions, 2.1 s each"])


class DoubtfulRecording(Reply):
    recording: str
    looks: Literal["idle", "mislabelled"]
    like: str | None = Field(description="The activity that a mislabelled one resembles. It need not be the person's.")


class Check(Reply):
    """The enrolment check. Each list is empty until the personal model is built."""

    readings: list[RecordingReading] = Field(default=[], description="One for each recording, the oldest first.")
    doubtful: list[DoubtfulRecording] = Field(default=[])
    hard_to_tell_apart: list[tuple[str, str]] = Field(default=[], description="The closest pair comes first.")
    near_twins: list[tuple[str, str]] = Field(
        default=[], description="One of the person's activities, and a very similar one that they are not enrolled on."
    )
    unusable: list[str] = Field(default=[], description="Activities whose recordings do not show the exercise.")


class Findings(Check):
    """What is stored with a personal model: the check, and the kind that it uses for each activity."""

    kinds: dict[str, Kind] = Field(default={})


class Enrolment(Check):
    state: State
    detail: str
    revision: int
    model_version: int = Field(description="The cohort's live version, which `state` is about.")
    activities: list[ActivitySupport]
    missing: list[str] = Field(description="The person's activities that have no support yet.")
