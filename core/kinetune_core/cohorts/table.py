from functools import cached_property

from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, TypedJson
from kinetune_ml import Layout
from kinetune_ml.signals.layout import Sensor


class Cohort(Base):
    __tablename__ = "cohorts"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    id: Mapped[str] = mapped_column(unique=True)
    activities: Mapped[list[str]]
    sensor: Mapped[Sensor] = mapped_column(TypedJson(Sensor))
    window_s: Mapped[float]
    hop_s: Mapped[float]
    keep_signal_days: Mapped[int | None]
    demo: Mapped[bool] = mapped_column(default=False)
    live_version: Mapped[int] = mapped_column(default=0)
    previous_version: Mapped[int | None]
    #: Counts the times that ops moved `live`, so that a training can tell if they did while it ran.
    alias_revision: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]

    @cached_property
    def layout(self) -> Layout:
        return Layout(sensor=self.sensor, window_s=self.window_s, hop_s=self.hop_s)
