"""Admitting a person, and changing their activities, kinds, prescriptions, time zone or consent."""

from zoneinfo import ZoneInfo

from kinetune_core.adherence import prescriptions
from kinetune_core.adherence.schemas import PrescriptionCreate
from kinetune_core.adherence.table import Prescription
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.columns import now
from kinetune_core.models import support_sets
from kinetune_core.models.enrolment_schemas import EnrolmentUpdate
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonRef, PersonUpdate
from kinetune_core.people.table import ActivityPeriod, Person
from kinetune_core.recordings import dating
from kinetune_core.workflows import consequences
from kinetune_core.workflows.unit_of_work import UnitOfWork


def create_person(work: UnitOfWork, cohort_id: str, request: PersonCreate) -> Person:
    work.set_audit_subject(cohort_id, request.id)
    return people.create(work.db, cohorts.get(work.db, cohort_id, "shared"), request)


def update_person(work: UnitOfWork, ref: PersonRef, request: PersonUpdate) -> Person:
    person = people.lock(work.db, ref, "exclusive" if request.refuses_sharing else "shared")
    given = request.model_fields_set
    if "enrolment_open" in given:
        person.enrolment_open = request.enrolment_open
    if "time_zone" in given and request.time_zone != person.time_zone:
        dating.keep_days(work.db, person, ZoneInfo(request.time_zone))
        person.time_zone = request.time_zone
        consequences.schedule_changed(work, person)
    if "share_for_training" in given and request.share_for_training != person.share_for_training:
        person.share_for_training = request.share_for_training
        if person.share_for_training:
            consequences.consent_given(work, person)
        else:
            consequences.consent_withdrawn(work, person)
    if "activities" in given and request.activities != person.activities:
        _set_activities(work, person, request.activities)
    return person


def _set_activities(work: UnitOfWork, person: Person, activities: list[str] | None) -> None:
    cohorts.require_activities(person.cohort, activities or ())
    if until_now := support_sets.activities_of(work.db, person):
        work.db.add(ActivityPeriod(person_key=person.key, activities=until_now, ended_at=now()))
    person.activities = activities
    if activities is not None:
        prescriptions.end_all_but(work.db, person, activities)
    consequences.support_changed(work, person)


def set_kinds(work: UnitOfWork, ref: PersonRef, request: EnrolmentUpdate) -> Person:
    """Store the kinds that a clinician set for a person's exercises. A kind of `None` clears the setting."""
    person = people.lock(work.db, ref)
    cohorts.require_activities(person.cohort, request.kinds)
    kinds = {activity: kind for activity, kind in (person.kinds | request.kinds).items() if kind}
    if kinds != person.kinds:
        person.kinds = kinds
        # A person at revision 0 has no support yet, and so nothing to rebuild.
        if person.support_revision:
            consequences.support_changed(work, person)
    return person


def prescribe(work: UnitOfWork, ref: PersonRef, request: PrescriptionCreate) -> Prescription:
    person = people.lock(work.db, ref)
    prescription = prescriptions.create(work.db, person, request)
    consequences.schedule_changed(work, person)
    return prescription


def end_prescription(work: UnitOfWork, ref: PersonRef, prescription_id: str) -> None:
    person = people.lock(work.db, ref)
    prescriptions.end(work.db, person, prescription_id)
    consequences.schedule_changed(work, person)
