from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from kinetune_core.fields import Name, Reply, Request
from kinetune_core.paging import PageRequest
from kinetune_core.recordings.table import Recording

Purpose = Literal["support", "training", "session"]


@dataclass(frozen=True)
class Upload:
    """A checked and packed signal, ready to store. `request_digest` tells a retry from another request."""

    recording: Recording
    purpose: Purpose
    activity: str | None
    idempotency_key: str | None
    request_digest: str | None


class RecordingUpdate(Request):
    activity: Name | None = Field(description="Only a session may have none.")


class RecordingFilter(PageRequest):
    purpose: Purpose | None = None
    activity: Name | None = None


class WindowFilter(RecordingFilter):
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}\.[0-9]{1,9}$")
    samples: bool = Field(default=False, description="Include each window's resampled rows.")


class RecordingView(Reply):
    id: str
    purpose: Purpose
    activity: str | None
    started_at: datetime | None
    received_at: datetime
    duration_s: float
    windows: int
    rate_hz: float


class StoredRecording(RecordingView):
    support_revision: int = Field(description="The person's support revision, with this recording counted.")


class SamplesView(Reply):
    samples: list[list[float]]
    timestamps: list[float]


class WindowView(Reply):
    recording: str
    purpose: Purpose
    activity: str | None
    start_s: float
    end_s: float
    samples: list[list[float]] | None
