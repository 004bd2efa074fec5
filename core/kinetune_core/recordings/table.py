import zlib
from datetime import datetime

import numpy as np
from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, belongs_to
from kinetune_ml import Signal


class Recording(Base):
    __tablename__ = "recordings"
    __table_args__ = (
        UniqueConstraint("person_key", "idempotency_key"),
        Index(None, "person_key", "purpose", "key"),
        Index(None, "person_key", "key"),
        KEYS_NEVER_REUSED,
    )

    key: Mapped[Key]
    id: Mapped[PublicId]
    person_key: Mapped[int] = belongs_to("people.key")
    purpose: Mapped[str]
    activity: Mapped[str | None]
    started_at: Mapped[datetime | None]
    received_at: Mapped[Created]
    duration_s: Mapped[float]
    windows: Mapped[int]
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    rate_hz: Mapped[float]
    channels: Mapped[int]
    #: Little-endian float32 rows, in the cohort's units, at the rate they were recorded.
    packed_samples: Mapped[bytes] = mapped_column(deferred=True, deferred_group="signal")
    #: Deflated little-endian int64 steps in microseconds; `None` when evenly sampled.
    packed_times: Mapped[bytes | None] = mapped_column(deferred=True, deferred_group="signal")

    @classmethod
    def holding(cls, signal: Signal) -> "Recording":
        packed_times = None
        if signal.timestamps is not None:
            steps = np.diff(np.rint(signal.timestamps * 1e6), prepend=0)
            packed_times = zlib.compress(steps.astype("<i8").tobytes(), level=1)
        return cls(
            duration_s=round(signal.duration_s, 6),
            rate_hz=signal.rate_hz,
            channels=signal.samples.shape[1],
            packed_samples=signal.samples.astype("<f4", copy=False).tobytes(),
            packed_times=packed_times,
        )

    def signal(self) -> Signal:
        samples = np.frombuffer(self.packed_samples, "<f4").reshape(-1, self.channels)
        if self.packed_times is None:
            return Signal(samples, self.rate_hz)
        return Signal(samples, self.rate_hz, np.frombuffer(zlib.decompress(self.packed_times), "<i8").cumsum() / 1e6)
