"""Deleting sessions' samples once their cohort's retention time has passed."""

from datetime import timedelta

from sqlalchemy import delete, select, update

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.db.engines import scrub
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Chunk, Recording
from kinetune_core.sessions.table import Analysis


def remove_old_signals(database: Database) -> None:
    """A person at a time, under their lock, so that no request waits long."""
    with database.read() as db:
        cohorts = db.execute(select(Cohort.key, Cohort.keep_signal_days).where(Cohort.keep_signal_days > 0)).all()
    for cohort_key, days in cohorts:
        is_old = Recording.received_at < now() - timedelta(days=days or 0)
        old = select(Recording.key).where(is_old, Recording.purpose == "session", ~Recording.signal_removed)
        with database.read() as db:
            owners = old.with_only_columns(Recording.person_key).join(Person).where(Person.cohort_key == cohort_key)
            person_keys = db.scalars(owners.distinct()).all()
        for person_key in person_keys:
            own = old.where(Recording.person_key == person_key)
            with database.write() as db:
                db.execute(select(Person.key).filter_by(key=person_key).with_for_update(key_share=True))
                db.execute(delete(Chunk).where(Chunk.recording_key.in_(own)))
                db.execute(update(Analysis).where(Analysis.recording_key.in_(own)).values(outline=None))
                db.execute(update(Recording).where(Recording.key.in_(own)).values(signal_removed=True))
        if person_keys:
            scrub(database.engine)
