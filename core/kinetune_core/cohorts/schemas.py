from datetime import datetime

from kinetune_core.fields import Activities, Id, Reply, Request
from kinetune_ml.layout import Layout, Sensor


class CohortCreate(Layout):
    id: Id
    activities: Activities


class CohortUpdate(Request):
    activities: Activities


class CohortView(Reply):
    id: str
    activities: list[str]
    sensor: Sensor
    window_s: float
    hop_s: float
    live_version: int
    created_at: datetime
