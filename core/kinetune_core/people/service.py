from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from kinetune_core.cohorts import service as cohorts
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.paging import Page, PageRequest, page_of
from kinetune_core.people.schemas import PersonCreate, PersonRef, PersonUpdate, PersonView
from kinetune_core.support_sets import service as support_sets
from kinetune_core.tables import Cohort, Person


def create(db: Session, cohort: Cohort, request: PersonCreate) -> Person:
    cohorts.require_activities(cohort, request.activities or ())
    person = Person(cohort=cohort, **request.model_dump())
    db.add(person)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict("already_exists", f"Person {request.id!r} exists already. Choose another id.") from None
    return person


def get(db: Session, ref: PersonRef, *, lock: bool = False) -> Person:
    """With `lock`, other changes to this person wait until the transaction ends."""
    cohort = cohorts.get(db, ref.cohort_id, "shared" if lock else None)
    query = select(Person).where(Person.cohort_key == cohort.key, Person.id == ref.person_id)
    person = db.scalar(query.with_for_update(key_share=True) if lock else query)
    if person is None or ref.key not in (None, person.key):
        raise NotFound("not_found", f"Cohort {ref.cohort_id!r} has no person {ref.person_id!r}.")
    set_committed_value(person, "cohort", cohort)
    return person


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[PersonView]:
    query = select(Person).where(Person.cohort_key == cohort.key)
    return page_of(db, query, Person.key, request, PersonView.model_validate)


def update(db: Session, person: Person, request: PersonUpdate) -> Person:
    cohorts.require_activities(person.cohort, request.activities or ())
    activities_before = person.activities
    for name, value in request.model_dump(exclude_unset=True).items():
        setattr(person, name, value)
    if person.activities != activities_before:
        support_sets.changed(db, person)
    return person


def erase(db: Session, person: Person) -> None:
    """Their recordings, personal models, analyses, jobs and tokens go with them."""
    db.execute(delete(Person).where(Person.key == person.key))
