from typing import Any

from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.db.columns import Base, Created, Key, KeyType, PublicId, belongs_to
from kinetune_core.recordings.table import Recording
from kinetune_ml import Predictions
from kinetune_ml.arrays import pack, unpack


class Analysis(Base):
    __tablename__ = "analyses"

    recording_key: Mapped[int] = belongs_to("recordings.key", primary_key=True)
    #: The job that wrote it. A job never overwrites the work of a later one.
    job_key: Mapped[int] = mapped_column(KeyType)
    model_version: Mapped[int]
    support_revision: Mapped[int]
    created_at: Mapped[Created]
    #: Empty if stalls left no window without a gap.
    packed_windows: Mapped[bytes] = mapped_column(deferred=True)
    #: The recording's `first_s` when it was analysed. The times below count from there.
    first_s: Mapped[float]
    bouts: Mapped[list[Any]]
    unsure: Mapped[list[Any]] = mapped_column(server_default="[]")
    unknown: Mapped[list[Any]]
    #: `None` if version 0.1.0 made the analysis.
    missing_s: Mapped[float | None]
    warnings: Mapped[list[str]]
    outline: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    def predictions(self) -> Predictions | None:
        if not self.packed_windows:
            return None
        header, arrays = unpack(self.packed_windows)
        return Predictions(tuple(header["activities"]), header["window_s"], **arrays)


def pack_windows(predictions: Predictions) -> bytes:
    header = {"activities": predictions.activities, "window_s": predictions.window_s}
    return pack(
        header,
        {name: getattr(predictions, name) for name in ("start_s", "probabilities", "unfamiliarity", "turned_over")},
    )


class Correction(Base):
    __tablename__ = "corrections"

    key: Mapped[Key]
    id: Mapped[PublicId]
    recording_key: Mapped[int] = belongs_to("recordings.key", index=True)
    #: Among the times of the recording's chunks, so that it stays in place if an earlier chunk arrives.
    from_s: Mapped[float]
    until_s: Mapped[float]
    activity: Mapped[str | None]
    repetitions: Mapped[int | None]
    author: Mapped[str | None]
    created_at: Mapped[Created]

    recording: Mapped[Recording] = relationship()

    @property
    def start_s(self) -> float:
        return round(self.from_s - self.recording.first_s, 2)

    @property
    def end_s(self) -> float:
        return round(self.until_s - self.recording.first_s, 2)
