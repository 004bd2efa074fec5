"""Noticing the concerns that no change raises, such as a week with no data."""

from contextlib import suppress

from sqlalchemy import select

from kinetune_core.adherence import patient_list
from kinetune_core.cohorts.table import Cohort
from kinetune_core.errors import NotFound
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend


def review_concerns(backend: Backend) -> None:
    with backend.database.read() as db:
        cohorts = db.scalars(select(Cohort)).all()
    for cohort in cohorts:
        with backend.database.read() as db:
            person_ids = patient_list.with_changed_concerns(db, cohort)
        for person_id in person_ids:
            # They may have been erased since.
            with suppress(NotFound), backend.unit_of_work() as work:
                consequences.concerns_changed(work, people.lock(work.db, PersonRef(cohort.id, person_id)))
