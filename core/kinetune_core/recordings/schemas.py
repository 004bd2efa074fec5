from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from kinetune_core.fields import Name, Reply, Request
from kinetune_core.paging import PageRequest
from kinetune_core.recordings.warnings import WarningView, described
from kinetune_ml.reading import Platform, Reading
from kinetune_ml.reading.dates import parse_start

Purpose = Literal["support", "training", "session"]
SessionKey = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]
DateStatus = Literal["known", "missing", "implausible", "ambiguous"]


@dataclass(frozen=True)
class Upload:
    """A signal that has been read, and what it is for. `request_digest` tells a retry from another request."""

    reading: Reading
    purpose: Purpose
    activity: str | None = None
    session: str | None = None
    idempotency_key: str | None = None
    request_digest: str | None = None


class RecordingUpdate(Request):
    """A PATCH changes only the fields that it names."""

    activity: Name | None = Field(default=None, description="Only a session may have none.")
    started_at: Annotated[datetime, BeforeValidator(parse_start)] | None = None


class RecordingFilter(PageRequest):
    purpose: Purpose | None = None
    activity: Name | None = None
    session: SessionKey | None = None


class WindowFilter(RecordingFilter):
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}\.[0-9]{1,9}$")
    samples: bool = Field(default=False, description="Include each window's resampled rows.")


class Gap(Reply):
    start_s: float
    end_s: float


class Understood(Reply):
    """What was made of the signal in one request."""

    columns: list[str] = Field(description="Those of a file that were read, the time first.")
    units: str | None
    gyro_units: str | None
    platform: Platform | None = Field(description="With none, gravity was taken to have Android's sign.")
    rate_hz: float
    gaps: list[Gap] = Field(description="The first 100.")
    skipped_rows: int = Field(description="Rows with an empty cell.")


class RecordingView(Reply):
    id: str
    purpose: Purpose
    activity: str | None
    session: str | None
    started_at: datetime | None
    date_status: DateStatus = Field(description="Why there is no `started_at`, unless it is `known`.")
    received_at: datetime
    duration_s: float
    windows: int
    rate_hz: float
    gaps: list[Gap] = Field(description="The first 100.")
    warnings: Annotated[list[WarningView], BeforeValidator(described)]


class StoredRecording(RecordingView):
    support_revision: int = Field(description="The person's support revision, with this recording counted.")
    understood: Understood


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
