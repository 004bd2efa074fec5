"""Erasing a person: out of reach in one short transaction, and then deleted in many, so that no one else waits."""

from sqlalchemy import delete, func, select

from kinetune_core.access.table import Token
from kinetune_core.db.batches import delete_in_batches
from kinetune_core.db.database import Database
from kinetune_core.events.table import Event
from kinetune_core.jobs.table import Job
from kinetune_core.models import personal_models
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Chunk, IdempotencyRecord, Recording
from kinetune_core.workflows import consequences
from kinetune_core.workflows.unit_of_work import UnitOfWork

#: The rough size of what is deleted along with a recording's row: its analysis and corrections.
_RECORDING_BYTES = 100_000
#: Chunks are looked for in so many recordings at a time.
_BATCH_RECORDINGS = 50


def begin_erasure(work: UnitOfWork, ref: PersonRef) -> int:
    """Put a person beyond the reach of every request, job and training. Return their key, for `finish_erasure`."""
    person = people.lock(work.db, ref, "exclusive")
    people.mark_erased(person)
    work.db.execute(delete(Token).filter_by(person_key=person.key))
    work.db.execute(delete(Job).filter_by(person_key=person.key))
    work.db.execute(delete(Event).filter_by(person_key=person.key))
    personal_models.delete_all(work.db, person)
    consequences.person_erased(work, person, ref.person_id)
    return person.key


def finish_erasure(database: Database, person_key: int) -> None:
    """Delete the rows of a person whose erasure has begun. It is safe to call again."""
    is_theirs = Recording.person_key == person_key
    with database.read() as db:
        recording_keys = db.scalars(select(Recording.key).where(is_theirs)).all()
    for first in range(0, len(recording_keys), _BATCH_RECORDINGS):
        is_in_batch = Chunk.recording_key.in_(recording_keys[first : first + _BATCH_RECORDINGS])
        delete_in_batches(database, Chunk, is_in_batch, func.length(Chunk.packed_samples))
    delete_in_batches(database, IdempotencyRecord, IdempotencyRecord.person_key == person_key)
    delete_in_batches(database, Recording, is_theirs, _RECORDING_BYTES)
    with database.write() as db:
        db.execute(delete(Person).filter_by(key=person_key))
    database.scrub()


def finish_interrupted_erasures(database: Database) -> None:
    with database.read() as db:
        person_keys = db.scalars(select(Person.key).where(Person.is_erased)).all()
    for person_key in person_keys:
        finish_erasure(database, person_key)
