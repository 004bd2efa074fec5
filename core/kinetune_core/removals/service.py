from sqlalchemy import delete
from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.model_versions import service as model_versions
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.removals import ledger
from kinetune_core.tables import Person


def erase(db: Session, ref: PersonRef) -> None:
    """All that belongs to the person goes with their row. Call `Database.scrub` after the commit."""
    cohort = cohorts.get(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    trained = model_versions.trained_on(db, person)
    ledger.record(db, "erased", [person.uid])
    db.execute(delete(Person).where(Person.key == person.key))
    model_versions.mark_erasure(db, cohort, trained)
