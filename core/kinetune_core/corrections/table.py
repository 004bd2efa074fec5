from sqlalchemy.orm import Mapped, relationship

from kinetune_core.columns import Base, Created, Key, PublicId, belongs_to
from kinetune_core.recordings.table import Recording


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
