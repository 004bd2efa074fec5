"""Deleting sessions' samples once their cohort's retention time has passed."""

from datetime import timedelta

from sqlalchemy import func, select, update

from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.batches import delete_in_batches
from kinetune_core.db.columns import now
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Chunk, Recording
from kinetune_core.sessions.table import Analysis
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.unit_of_work import UnitOfWork

#: How many sessions are marked in one transaction, which holds their cohort's exclusive lock.
_BATCH_SESSIONS = 200


def remove_old_signals(backend: Backend) -> None:
    """Mark the sessions that are too old, and then delete the samples of all that are marked."""
    database = backend.database
    with database.read() as db:
        limited = db.scalars(select(Cohort).where(Cohort.keep_signal_days.is_not(None))).all()
    for cohort in limited:
        old = (
            select(Recording.key)
            .join(Person)
            .where(Person.is_member_of(cohort.key), Recording.purpose == "session", ~Recording.signal_removed)
            .where(Recording.received_at < now() - timedelta(days=cohort.keep_signal_days or 0))
        )
        with database.read() as db:
            keys = list(db.scalars(old))
        for first in range(0, len(keys), _BATCH_SESSIONS):
            with backend.unit_of_work() as work:
                _mark_removed(work, cohort.id, keys[first : first + _BATCH_SESSIONS])
    is_marked = Chunk.recording_key.in_(select(Recording.key).where(Recording.signal_removed))
    delete_in_batches(database, Chunk, is_marked, func.length(Chunk.packed_samples))
    database.scrub()


def _mark_removed(work: UnitOfWork, cohort_id: str, keys: list[int]) -> None:
    cohort = cohorts.get(work.db, cohort_id, "exclusive")
    work.db.execute(update(Analysis).where(Analysis.recording_key.in_(keys)).values(envelope=None))
    marking = update(Recording).where(Recording.key.in_(keys)).values(signal_removed=True)
    consequences.signals_removed(work, cohort, work.db.scalars(marking.returning(Recording.id)).all())
