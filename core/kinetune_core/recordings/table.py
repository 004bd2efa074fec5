import zlib
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint, true
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, TypedJson, belongs_to
from kinetune_core.errors import Conflict
from kinetune_core.recordings.schemas import MAX_GAPS_SHOWN, Gap, StoredSummary
from kinetune_ml import Signal
from kinetune_ml.arrays import Array


@lru_cache(8)
def _deflated(steps: bytes) -> bytes:
    """Cached, since evenly sampled chunks of one length all have the same steps."""
    return zlib.compress(steps, level=1)


class Chunk(Base):
    """Samples that one upload added to a recording.

    Times are microseconds from the first sample of the chunk that arrived first, so an earlier chunk's are negative.
    """

    __tablename__ = "chunks"
    __table_args__ = (Index(None, "recording_key", "last_us"),)

    recording_key: Mapped[int] = belongs_to("recordings.key", primary_key=True)
    first_us: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    last_us: Mapped[int] = mapped_column(BigInteger)
    #: Little-endian float32 rows, in the cohort's units, at the rate they were recorded.
    packed_samples: Mapped[bytes]
    #: Deflated little-endian int64 steps between the times.
    packed_steps: Mapped[bytes]

    @staticmethod
    def columns(recording: "Recording", samples: Array, times_us: Array) -> dict[str, Any]:
        steps_us = np.zeros(len(times_us), "<i8")
        np.subtract(times_us[1:], times_us[:-1], out=steps_us[1:])
        return {
            "recording_key": recording.key,
            "first_us": int(times_us[0]),
            "last_us": int(times_us[-1]),
            "packed_samples": samples.astype("<f4", copy=False).tobytes(),
            "packed_steps": _deflated(steps_us.tobytes()),
        }

    def rows(self) -> tuple[Array, Array]:
        times_us = self.first_us + np.frombuffer(zlib.decompress(self.packed_steps), "<i8").cumsum()
        return np.frombuffer(self.packed_samples, "<f4").reshape(len(times_us), -1), times_us


class Recording(Base):
    __tablename__ = "recordings"
    __table_args__ = (
        UniqueConstraint("person_key", "session"),
        Index(None, "person_key", "purpose", "key"),
        Index(None, "person_key", "key"),
        Index(None, "person_key", "started_at"),
        KEYS_NEVER_REUSED,
    )

    key: Mapped[Key]
    id: Mapped[PublicId]
    person_key: Mapped[int] = belongs_to("people.key")
    purpose: Mapped[str]
    activity: Mapped[str | None]
    #: The app's own key, under which uploads join.
    session: Mapped[str | None]
    started_at: Mapped[datetime | None]
    date_status: Mapped[str]
    #: False if only the day of `started_at` is known.
    has_time_of_day: Mapped[bool] = mapped_column(default=True, server_default=true())
    #: A clinician gave the date, so later chunks leave it alone.
    date_is_fixed: Mapped[bool] = mapped_column(default=False)
    received_at: Mapped[Created]
    duration_s: Mapped[float]
    windows: Mapped[int]
    #: Whether some part lasts a window, short stalls included. A session can then be analysed, even with no `windows`.
    is_long_enough: Mapped[bool] = mapped_column(server_default=true())
    warnings: Mapped[list[str]]
    #: The cohort's retention time has passed. The results stay.
    signal_removed: Mapped[bool] = mapped_column(default=False)
    sample_count: Mapped[int]
    #: The CRC-32 of a session's samples when it was last analysed, by which a copy is known. 0.1.0 kept none.
    checksum: Mapped[int | None] = mapped_column(BigInteger)
    rate_hz: Mapped[float]
    #: Whether every chunk came with this rate, and no timestamps.
    is_even: Mapped[bool]
    #: The date of the first chunk to arrive, in seconds since 1970. Other chunks are placed relative to that chunk.
    anchor_date_s: Mapped[float | None]
    #: That chunk's first timestamp on the device's clock. `None` if its timestamps counted from 1970.
    anchor_clock_s: Mapped[float | None]
    #: Little-endian int64: the first and last time of each stretch between gaps.
    packed_stretches: Mapped[bytes]
    #: `None` until the session has an analysis or a correction.
    summary: Mapped[StoredSummary | None] = mapped_column(TypedJson(StoredSummary))

    chunks: Mapped[list[Chunk]] = relationship(order_by=Chunk.first_us, viewonly=True)

    @property
    def stretches_us(self) -> Array:
        return np.frombuffer(self.packed_stretches, "<i8").reshape(-1, 2)

    @property
    def first_s(self) -> float:
        """The first sample's time, among the chunks' times."""
        return float(self.stretches_us[0, 0]) / 1e6

    @property
    def gaps(self) -> list[Gap]:
        if len(self.stretches_us) == 1:
            return []
        edges = (self.stretches_us.ravel()[1:-1] / 1e6 - self.first_s).round(3).reshape(-1, 2)
        return [Gap(start_s, end_s) for start_s, end_s in edges[:MAX_GAPS_SHOWN].tolist()]

    def require_signal(self) -> None:
        if self.signal_removed:
            raise Conflict("signal_removed", "This session's signal was deleted when its retention time passed.")

    def signal(self) -> Signal:
        self.require_signal()
        samples, times_us = joined(self.chunks)
        periods = round((times_us[-1] - times_us[0]) * self.rate_hz / 1e6)
        has_no_holes = periods == len(samples) - 1
        if self.is_even and has_no_holes:
            return Signal(samples, self.rate_hz)
        return Signal.of(samples, timestamps=(times_us - times_us[0]) / 1e6)


class IdempotencyRecord(Base):
    """An `Idempotency-Key` that was used. It outlasts its recording, so that a late retry cannot bring that back."""

    __tablename__ = "receipts"

    person_key: Mapped[int] = belongs_to("people.key", primary_key=True)
    idempotency_key: Mapped[str] = mapped_column(primary_key=True)
    request_digest: Mapped[str]
    recording_key: Mapped[int | None] = mapped_column(ForeignKey("recordings.key", ondelete="SET NULL"), index=True)


def joined(chunks: Sequence[Chunk]) -> tuple[Array, Array]:
    """Return chunks' samples and times, in order. One chunk may fill the holes in another."""
    if len(chunks) == 1:
        return chunks[0].rows()
    samples, times_us = map(np.concatenate, zip(*(chunk.rows() for chunk in chunks), strict=True))
    if all(first.last_us < second.first_us for first, second in pairwise(chunks)):
        return samples, times_us
    order = np.argsort(times_us, kind="stable")
    return samples[order], times_us[order]
