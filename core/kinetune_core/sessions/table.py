from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.db.columns import Base, Created, Key, PublicId, TypedJson, belongs_to
from kinetune_core.recordings.schemas import Outline
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.schemas import BoutView
from kinetune_ml import Predictions
from kinetune_ml.arrays import pack, unpack


class Analysis(Base):
    __tablename__ = "analyses"

    recording_key: Mapped[int] = belongs_to("recordings.key", primary_key=True)
    model_version: Mapped[int]
    support_revision: Mapped[int]
    created_at: Mapped[Created]
    #: Empty if stalls left no window without a gap.
    packed_windows: Mapped[bytes] = mapped_column(deferred=True)
    #: The recording's `first_s` when it was analysed. The times below count from there.
    first_s: Mapped[float]
    bouts: Mapped[list[BoutView]] = mapped_column(TypedJson(list[BoutView]))
    unsure: Mapped[list[BoutView]] = mapped_column(TypedJson(list[BoutView]), server_default="[]")
    unknown: Mapped[list[tuple[float, float]]] = mapped_column(TypedJson(list[tuple[float, float]]))
    #: `None` if version 0.1.0 made the analysis.
    missing_s: Mapped[float | None]
    warnings: Mapped[list[str]]
    envelope: Mapped[Outline | None] = mapped_column("outline", TypedJson(Outline), deferred=True)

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
    """What a clinician says was done in a stretch of a session. No analysis overwrites it."""

    __tablename__ = "corrections"

    key: Mapped[Key]
    id: Mapped[PublicId]
    recording_key: Mapped[int] = belongs_to("recordings.key", index=True)
    #: On the chunks' time axis, not from the first sample, so that it stays in place if an earlier chunk arrives.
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
