"""Deleting sessions' samples once their cohort's retention time has passed."""

from datetime import timedelta

from sqlalchemy import delete, select, update

from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.batches import in_batches
from kinetune_core.db.columns import now
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Chunk, Recording
from kinetune_core.sessions.table import Analysis
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.unit_of_work import UnitOfWork

#: A transaction holds its cohort's exclusive lock, so it takes no further session once it has this many samples.
_BATCH_SAMPLES = 300_000


def remove_old_signals(backend: Backend) -> None:
    with backend.database.read() as db:
        limited = db.scalars(select(Cohort).where(Cohort.keep_signal_days.is_not(None))).all()
    for cohort in limited:
        old = (
            select(Recording.key, Recording.sample_count)
            .join(Person)
            .where(Person.is_member_of(cohort.key), Recording.purpose == "session", ~Recording.signal_removed)
            .where(Recording.received_at < now() - timedelta(days=cohort.keep_signal_days or 0))
        )
        with backend.database.read() as db:
            sessions = db.execute(old).all()
        for keys in in_batches(sessions, _BATCH_SAMPLES):
            with backend.unit_of_work() as work:
                _remove_signals(work, cohort.id, keys)


def _remove_signals(work: UnitOfWork, cohort_id: str, keys: list[int]) -> None:
    cohort = cohorts.get(work.db, cohort_id, "exclusive")
    work.db.execute(delete(Chunk).where(Chunk.recording_key.in_(keys)))
    work.db.execute(update(Analysis).where(Analysis.recording_key.in_(keys)).values(envelope=None))
    marking = update(Recording).where(Recording.key.in_(keys)).values(signal_removed=True)
    consequences.signals_removed(work, cohort, work.db.scalars(marking.returning(Recording.id)).all())
