"""Prescriptions. A change applies from its day on. The days before keep the prescription that they had."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from kinetune_core.adherence.schemas import PrescriptionCreate, PrescriptionView
from kinetune_core.adherence.table import Prescription
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import Conflict, Invalid, NotFound
from kinetune_core.people.table import Person


def create(db: Session, person: Person, request: PrescriptionCreate) -> Prescription:
    """Add a prescription, which takes over from the person's other prescriptions of the activity."""
    cohorts.require_activities(person.cohort, [request.activity])
    if person.activities is not None and request.activity not in person.activities:
        raise Invalid("unknown_activity", f"Add {request.activity!r} to the person's activities first.")
    starts_on = request.starts_on or person.today
    if request.ends_on and request.ends_on < starts_on:
        raise Invalid("invalid_request", "ends_on comes before starts_on.")
    for other in db.scalars(_of(person).filter_by(activity=request.activity)).all():
        shared_from = max(starts_on, other.starts_on)
        if shared_from > min(other.ends_on or date.max, request.ends_on or date.max):
            continue
        if shared_from < person.today and not _is_new(person, other):
            raise Conflict("past_is_fixed", "That would change what applied on past days. Start it today or later.")
        _end_before(db, other, starts_on)
    prescription = Prescription(person_key=person.key, **request.model_dump() | {"starts_on": starts_on})
    db.add(prescription)
    db.flush()
    return prescription


def page(db: Session, person: Person, request: PageRequest) -> Page[PrescriptionView]:
    return page_of(db, _of(person), Prescription.key, request, PrescriptionView.model_validate)


def between(db: Session, person: Person, start: date, end: date) -> Sequence[Prescription]:
    """Return the prescriptions that apply on any day from `start` to `end`."""
    query = _of(person).where(Prescription.starts_on <= end, func.coalesce(Prescription.ends_on, end) >= start)
    return db.scalars(query.order_by(Prescription.activity, Prescription.starts_on)).all()


def end(db: Session, person: Person, prescription_id: str) -> None:
    """Make yesterday a prescription's last day. One that had not begun by then is deleted."""
    if (prescription := db.scalar(_of(person).where(Prescription.id == prescription_id))) is None:
        raise NotFound("not_found", f"This person has no prescription {prescription_id!r}.")
    _end_before(db, prescription, person.today)


def end_all_but(db: Session, person: Person, activities: Collection[str]) -> None:
    for prescription in db.scalars(_of(person).where(Prescription.activity.not_in(activities))).all():
        _end_before(db, prescription, person.today)


def _of(person: Person) -> Select[Prescription]:
    return select(Prescription).where(Prescription.person_key == person.key)


def _is_new(person: Person, prescription: Prescription) -> bool:
    """On the day that it was made, a backdated prescription can still be put right."""
    return prescription.created_at.astimezone(person.zone).date() == person.today


def _end_before(db: Session, prescription: Prescription, day: date) -> None:
    if prescription.starts_on >= day:
        db.delete(prescription)
    else:
        prescription.ends_on = min(prescription.ends_on or date.max, day - timedelta(days=1))
