from datetime import datetime

from pydantic import Field

from kinetune_core.fields import Activities, Id, Reply, Request
from kinetune_ml.signals.layout import Layout, Sensor

_KEEP = Field(default=None, ge=1, le=36_500, description="Sessions' samples are deleted so long after they arrive.")


class CohortCreate(Layout):
    id: Id
    activities: Activities
    keep_signal_days: int | None = _KEEP
    demo: bool = Field(default=False, description="Marks its people and their data as no real patients'.")


class CohortUpdate(Request):
    """A PATCH changes only the fields that it names."""

    activities: Activities | None = None
    keep_signal_days: int | None = _KEEP


class CohortView(Reply):
    id: str
    activities: list[str]
    sensor: Sensor
    window_s: float
    hop_s: float
    keep_signal_days: int | None
    demo: bool
    live_version: int
    previous_version: int | None
    created_at: datetime
