from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from kinetune_core.fields import Day, Name, Reply, Request

#: `unrecognised` is "moved, but not recognised". `pending` and `failed` are about a session's analysis.
Status = Literal["done", "partial", "not_done", "unrecognised", "no_data", "pending", "failed", "not_prescribed"]
Concern = Literal["behind", "silent", "recognised_less", "analysis_failed"]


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

    def applies_on(self, day: date) -> bool:
        return self.starts_on <= day <= (self.ends_on or day)


class AdherenceRequest(Request):
    start: Day | None = Field(default=None, description="By default, the Monday three weeks before that of `end`.")
    end: Day | None = Field(default=None, description="By default, today in the person's time zone.")


class ExerciseDay(Reply):
    activity: str
    status: Status
    prescription: PrescriptionView | None
    sets: list[int | None] = Field(description="The repetitions of each set that was done.")
    repetitions: int
    seconds: float
    unsure_sets: int = Field(description="How many sets await review. They are in none of the figures above.")


class UnsureSet(Reply):
    recording: str
    activity: str
    repetitions: int | None
    seconds: float


class Overlap(Reply):
    """Sets of two recordings that were done at the same time, and so count once."""

    counted_in: str
    left_out_of: str
    seconds: float


class AdherenceDay(Reply):
    date: date
    status: Status
    recordings: list[str]
    recognised_s: float
    unknown_s: float
    exercises: list[ExerciseDay]
    unsure: list[UnsureSet] = Field(description="The sets that await review. They earn nothing until confirmed.")
    overlaps: list[Overlap]
    failed: list[str] = Field(description="The recordings that could not be analysed. Their sets may be missing.")


@dataclass(slots=True)
class ExerciseWeek:
    activity: str
    days_prescribed: int
    days_done: int


class AdherenceWeek(Reply):
    starts_on: date = Field(description="A Monday.")
    exercises: list[ExerciseWeek]
    share_done: float | None = Field(description="Of the prescribed days. Extra days of one exercise add nothing.")


class Adherence(Reply):
    time_zone: str
    today: date
    days: list[AdherenceDay]
    weeks: list[AdherenceWeek] = Field(description="Each week that the days touch, whole.")
    undated_sessions: int = Field(description="These count on no day until they are given a date.")


class Frequency(NamedTuple):
    """How often a prescription asks for its exercise. Days are ordinals, and both ends are included."""

    activity: str
    days_per_week: int
    first_day: int
    last_day: int


class MovedDay(NamedTuple):
    day: int
    recognised_s: int
    unknown_s: int


@dataclass(frozen=True)
class RecentWeeks:
    """A person's last four weeks in brief. Days are ordinals."""

    #: The prescriptions that applied in the last week, or will.
    asked: list[Frequency] = field(default_factory=list)
    #: For each activity, the days of the last week on which its prescription was met.
    done: dict[str, list[int]] = field(default_factory=dict)
    moved: list[MovedDay] = field(default_factory=list)


class Standing(Reply):
    person: str
    enrolled: bool = Field(description="Each exercise that is on their list, or prescribed, has usable support.")
    share_for_training: bool
    share_done: float | None = Field(description="Of what was prescribed for the seven days before today.")
    last_session_on: date | None
    recognised: float | None = Field(
        description="The share of their movement in the last seven days that was recognised."
    )
    recognised_before: float | None = Field(description="The same, for the three weeks before.")
    concerns: list[Concern]


class Standings(Reply):
    items: list[Standing] = Field(description="Those with the most concerns come first.")
    total: int
    next: str | None


class StandingsRequest(Request):
    search: str = Field(default="", max_length=64, description="Part of an id.")
    cursor: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=100, ge=1, le=1000)
