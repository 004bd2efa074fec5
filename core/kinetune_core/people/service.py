from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, contains_eager

from kinetune_core.adherence import prescriptions, standing
from kinetune_core.audit import removals as ledger
from kinetune_core.audit import service as audit
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.models import support_sets
from kinetune_core.people.schemas import PersonCreate, PersonRef, PersonUpdate, PersonView
from kinetune_core.people.table import ActivityPeriod, Person

# Nearly every request and job runs one of these, so they are built once.
_MEMBERS = select(Person).join(Cohort).options(contains_eager(Person.cohort)).where(Cohort.id == bindparam("cohort"))
_ONE = _MEMBERS.where(Person.id == bindparam("id"))
_LOCKED = (
    _MEMBERS.where(Person.id.in_(bindparam("ids"))).order_by(Person.key).with_for_update(of=Person, key_share=True)
)


def create(db: Session, cohort: Cohort, request: PersonCreate) -> Person:
    cohorts.require_activities(cohort, request.activities or ())
    audit.concerns(person=request.id)
    person = Person(cohort=cohort, **request.model_dump())
    db.add(person)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict("already_exists", f"Person {request.id!r} exists already. Choose another id.") from None
    return person


def get(db: Session, ref: PersonRef, *, lock: bool = False) -> Person:
    """With `lock`, other changes to this person wait until the transaction ends."""
    if lock:
        return lock_all(db, [ref])[0]
    return _required(db, db.scalar(_ONE, {"cohort": ref.cohort_id, "id": ref.person_id}), ref)


def lock_all(db: Session, refs: Sequence[PersonRef]) -> list[Person]:
    """As `get` with `lock`, for many at once. Locks are taken in one order, so two callers cannot deadlock."""
    found: dict[tuple[str, str], Person] = {}
    for cohort_id in sorted({ref.cohort_id for ref in refs}):
        cohorts.hold(db, cohort_id, "shared")
        ids = [ref.person_id for ref in refs if ref.cohort_id == cohort_id]
        found |= {(cohort_id, each.id): each for each in db.scalars(_LOCKED, {"cohort": cohort_id, "ids": ids})}
    return [_required(db, found.get(ref.names), ref) for ref in refs]


def _required(db: Session, person: Person | None, ref: PersonRef) -> Person:
    if person is None or ref.key not in (None, person.key):
        cohort = cohorts.get(db, ref.cohort_id)
        raise NotFound("not_found", f"Cohort {cohort.id!r} has no person {ref.person_id!r}.")
    return person


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[PersonView]:
    query = select(Person).where(Person.cohort_key == cohort.key)
    return page_of(db, query, Person.key, request, PersonView.model_validate)


def update(db: Session, person: Person, request: PersonUpdate) -> Person:
    """For a request that `refuses_sharing`, call `removals.withdraw_consent` first."""
    cohorts.require_activities(person.cohort, request.activities or ())
    activities_before, did_before = person.activities, support_sets.activities_of(db, person)
    if request.share_for_training:
        ledger.strike_out(db, "unshared", person.uid)
    for name, value in request.model_dump(exclude_unset=True).items():
        setattr(person, name, value)
    if person.activities != activities_before:
        if did_before:
            db.add(ActivityPeriod(person_key=person.key, activities=did_before, ended_at=now()))
        if person.activities is not None:
            prescriptions.end_all_but(db, person, person.activities)
        support_sets.changed(db, person)
    standing.refresh(db, person)
    return person


def activities_at(db: Session, person: Person, when: datetime | None) -> list[str] | None:
    """What the person did at that time, if they have changed since."""
    periods = select(ActivityPeriod.activities).filter_by(person_key=person.key).order_by(ActivityPeriod.key)
    return db.scalar(periods.where(ActivityPeriod.ended_at > when).limit(1)) if when else None
