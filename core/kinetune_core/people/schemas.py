from dataclasses import dataclass
from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from kinetune_core.fields import Activities, Id, Reply, Request

_time_zones = cache(available_timezones)


@dataclass(frozen=True)
class PersonRef:
    """Names a person. With `key`, it never matches a later person who was given the same id."""

    cohort_id: str
    person_id: str
    key: int | None = None


class PersonUpdate(Request):
    """A PATCH changes only the fields that it names."""

    activities: Activities | None = Field(
        default=None, description="What they do at present. With null, whatever they have support for."
    )
    share_for_training: bool = Field(default=False, description="Consent to train on their labelled recordings.")
    enrolment_open: bool = Field(default=False, description="Whether their device may post support.")
    time_zone: str = "UTC"

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in _time_zones():
            raise ValueError("not an IANA time zone, such as Europe/London")
        return name

    @property
    def refuses_sharing(self) -> bool:
        return "share_for_training" in self.model_fields_set and not self.share_for_training


class PersonCreate(PersonUpdate):
    id: Id


class PersonView(Reply):
    id: str
    activities: list[str] | None
    share_for_training: bool
    enrolment_open: bool
    time_zone: str
    support_revision: int
    created_at: datetime
