from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from kinetune_core.db.paging import PageRequest
from kinetune_core.fields import Name, Reply, Request
from kinetune_core.recordings.warnings import WarningView, described
from kinetune_ml.reading import Platform, Reading
from kinetune_ml.reading.dates import parse_start
from kinetune_ml.signals.signal import MAX_SPAN_S

MAX_GAPS_SHOWN = 100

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
    is_from_device: bool = False


class RecordingUpdate(Request):
    """A PATCH changes only the fields that it names."""

    activity: Name | None = Field(default=None, description="Only a session may have none.")
    started_at: Annotated[datetime, BeforeValidator(parse_start)] | None = None


class RecordingFilter(PageRequest):
    purpose: Purpose | None = None
    activity: Name | None = None
    session: SessionKey | None = None
    newest_first: bool = False


class WindowFilter(PageRequest):
    purpose: Purpose | None = None
    activity: Name | None = None
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}\.[0-9]{1,9}$")
    samples: bool = Field(default=False, description="Include each window's resampled rows.")


@dataclass(slots=True)
class Gap:
    start_s: float
    end_s: float


Gaps = Annotated[list[Gap], Field(description=f"The first {MAX_GAPS_SHOWN}.")]


@dataclass(slots=True)
class Understood:
    """What was made of the signal in one request."""

    columns: Annotated[list[str], Field(description="Those of a file that were read, the time first.")]
    units: str | None
    gyro_units: str | None
    platform: Annotated[Platform | None, Field(description="With none, gravity was taken to have Android's sign.")]
    rate_hz: float
    gaps: Gaps
    skipped_rows: Annotated[int, Field(description="Rows with an empty cell.")]


class SetDone(Reply):
    activity: str
    start_s: float
    seconds: float
    repetitions: int | None
    corrected: bool = Field(default=False, description="It comes from a clinician's correction.")


class Summary(Reply):
    """A session in brief, with its corrections applied."""

    sets: list[SetDone]
    unsure: list[SetDone] = Field(default=[], description="Sets that await review, and earn nothing until then.")
    unknown_s: float = Field(description="Movement that is in no set.")


class StoredSummary(Summary):
    """A summary with the times that adherence needs to compare it with an overlapping session's."""

    unknown: list[tuple[float, float]] | None = None
    #: What a clinician has said was no exercise.
    dismissed: list[tuple[float, float]] = Field(default=[])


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
    gaps: Gaps
    warnings: Annotated[list[WarningView], BeforeValidator(described)]
    signal_removed: bool
    summary: Summary | None = Field(description="Of a session that has been analysed.")


class StoredRecording(RecordingView):
    support_revision: int = Field(description="The person's support revision, with this recording counted.")
    understood: Understood


class SamplesView(Reply):
    samples: list[list[float]]
    timestamps: list[float]


class EnvelopeRequest(Request):
    start_s: float = Field(default=0, ge=0, le=MAX_SPAN_S)
    end_s: float | None = Field(default=None, ge=0, le=MAX_SPAN_S)


@dataclass(slots=True)
class Outline:
    """The lowest and highest value of the first three channels, in equal spans of time. A gap's are null."""

    start_s: float
    end_s: float
    low: list[list[float] | None]
    high: list[list[float] | None]


class WindowView(Reply):
    recording: str
    purpose: Purpose
    activity: str | None
    start_s: float
    end_s: float
    samples: list[list[float]] | None
