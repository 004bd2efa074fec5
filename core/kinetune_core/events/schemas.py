from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field, HttpUrl, field_validator

from kinetune_core.fields import Reply, Request

EventType = Literal[
    "session.analysed", "set.needs_review", "enrolment.ready", "concern.raised", "model.promoted", "person.erased"
]
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class NewEvent:
    """An event that is waiting for the end of its transaction."""

    type: EventType
    cohort_key: int
    #: The event is deleted with this person.
    person_key: int | None = None
    person: str | None = None
    recording: str | None = None
    model_version: int | None = None


class EventView(Reply):
    """Ids, and no health data. The routes that they name have the rest."""

    id: str
    type: EventType
    at: datetime
    person: str | None
    recording: str | None
    model_version: int | None


class WebhookData(Reply):
    cohort: str
    person: str | None
    recording: str | None
    model_version: int | None


class WebhookMessage(Reply):
    """The body that a webhook is sent, in the form that Standard Webhooks recommends."""

    type: EventType
    timestamp: datetime
    data: WebhookData


class WebhookCreate(Request):
    url: HttpUrl = Field(description="HTTPS, or plain HTTP to the workers' own machine.")
    types: list[EventType] | None = Field(default=None, min_length=1, max_length=100, description="By default, all.")

    @field_validator("url")
    @classmethod
    def _is_private_in_transit(cls, url: HttpUrl) -> HttpUrl:
        if url.scheme != "https" and url.host not in _LOOPBACK_HOSTS:
            raise ValueError("events name patients, so the address must begin with https://")
        if url.username or url.password:
            raise ValueError("leave credentials out of the address, and check each message's signature instead")
        return url


class WebhookView(Reply):
    id: str
    url: str
    types: list[EventType] | None
    created_at: datetime
    failures: int = Field(description="The tries that have failed since the last delivery.")
    last_error: str | None = Field(description="Why the last of those failed.")


class NewWebhook(WebhookView):
    secret: str = Field(description="For checking signatures. It is shown only here.", repr=False)
