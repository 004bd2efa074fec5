"""Writing a recording's samples, and reading part of them back."""

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from kinetune_core.recordings.table import Chunk, Recording, joined
from kinetune_ml.arrays import Array

#: A long upload is stored in pieces, so that part of it can be read alone.
_CHUNK_VALUES = 2**18
# With RETURNING, SQLAlchemy sends many rows in one statement. A page of the largest chunks is about 32 MB.
_INSERT = insert(Chunk).returning(Chunk.recording_key).execution_options(insertmanyvalues_page_size=32)


def between(db: Session, recording: Recording, first_us: int, last_us: int) -> tuple[Array, Array] | None:
    """Return the samples and times of the chunks that reach into a span, if there are any."""
    query = select(Chunk).where(
        Chunk.recording_key == recording.key, Chunk.last_us >= first_us, Chunk.first_us <= last_us
    )
    chunks = db.scalars(query.order_by(Chunk.first_us)).all()
    return joined(chunks) if chunks else None


class ChunkWriter:
    """Gathers the samples of many uploads, to insert them in one statement."""

    def __init__(self, db: Session) -> None:
        self._db = db
        self._waiting: list[tuple[Recording, Array, Array]] = []

    def add(self, recording: Recording, samples: Array, times_us: Array) -> None:
        size = max(1, _CHUNK_VALUES // samples.shape[1])
        for at in range(0, len(samples), size):
            self._waiting.append((recording, samples[at : at + size], times_us[at : at + size]))

    def between(self, recording: Recording, first_us: int, last_us: int) -> tuple[Array, Array] | None:
        """Insert the waiting chunks, and then return the samples and times of all chunks that reach into a span."""
        self.write()
        return between(self._db, recording, first_us, last_us)

    def write(self) -> None:
        """Insert the chunks that are waiting. New recordings get their keys here."""
        self._db.flush()
        if rows := [Chunk.columns(*each) for each in self._waiting]:
            self._db.connection().execute(_INSERT, rows)
        self._waiting.clear()
