from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, contains_eager

from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.people.schemas import PersonCreate, PersonRef, PersonView
from kinetune_core.people.table import ActivityPeriod, Person

# Nearly every request and job runs one of these, so they are built once.
_MEMBERS = select(Person).join(Cohort).options(contains_eager(Person.cohort)).where(Cohort.id == bindparam("cohort"))
_ONE = _MEMBERS.where(Person.id == bindparam("id"))
_LOCKED = (
    _MEMBERS.where(Person.id.in_(bindparam("ids"))).order_by(Person.key).with_for_update(of=Person, key_share=True)
)


def create(db: Session, cohort: Cohort, request: PersonCreate) -> Person:
    cohorts.require_activities(cohort, request.activities or ())
    person = Person(cohort=cohort, **request.model_dump())
    db.add(person)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict("already_exists", f"Person {request.id!r} exists already. Choose another id.") from None
    return person


def get(db: Session, ref: PersonRef) -> Person:
    return _required(db, db.scalar(_ONE, {"cohort": ref.cohort_id, "id": ref.person_id}), ref)


def lock(db: Session, ref: PersonRef, cohort_lock: cohorts.LockMode = "shared") -> Person:
    """Return a person, and make other changes to them wait until the transaction ends."""
    return lock_all(db, [ref], cohort_lock)[0]


def lock_all(db: Session, refs: Sequence[PersonRef], cohort_lock: cohorts.LockMode = "shared") -> list[Person]:
    """Lock many people at once. Locks are taken in one order, so two callers cannot deadlock."""
    found: dict[tuple[str, str], Person] = {}
    for cohort_id in sorted({ref.cohort_id for ref in refs}):
        cohorts.take_cohort_lock(db, cohort_id, cohort_lock)
        ids = [ref.person_id for ref in refs if ref.cohort_id == cohort_id]
        for person in db.scalars(_LOCKED, {"cohort": cohort_id, "ids": ids}):
            found[cohort_id, person.id] = person
    return [_required(db, found.get((ref.cohort_id, ref.person_id)), ref) for ref in refs]


def _required(db: Session, person: Person | None, ref: PersonRef) -> Person:
    if person is None or ref.key not in (None, person.key):
        cohort = cohorts.get(db, ref.cohort_id)
        raise NotFound("not_found", f"Cohort {cohort.id!r} has no person {ref.person_id!r}.")
    return person


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[PersonView]:
    query = select(Person).where(Person.is_member_of(cohort.key))
    return page_of(db, query, Person.key, request, PersonView.model_validate)


def past_activities(db: Session, person: Person, since: datetime) -> set[str]:
    """Return the activities on the lists that the person had at or after a time, other than their present list."""
    lists = select(ActivityPeriod.activities).filter_by(person_key=person.key).where(ActivityPeriod.ended_at > since)
    return {activity for activities in db.scalars(lists) for activity in activities}


def mark_erased(person: Person) -> None:
    """Make a person unreachable and free their id. No request can name the new one, since ids have no spaces."""
    person.id = f"erased {person.uid}"
    person.is_erased = True
