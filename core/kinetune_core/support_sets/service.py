from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from kinetune_core.jobs import service as jobs
from kinetune_core.support_sets.schemas import ActivitySupport, Enrolment
from kinetune_core.tables import Person, Recording, StoredPersonalModel


def recordings_of(person: Person) -> Select[Recording]:
    """The support recordings of the activities that the person does at present."""
    query = select(Recording).where(Recording.person_key == person.key, Recording.purpose == "support")
    return query if person.activities is None else query.where(Recording.activity.in_(person.activities))


def exists(db: Session, person: Person) -> bool:
    return bool(db.scalar(select(recordings_of(person).exists())))


def changed(db: Session, person: Person) -> None:
    """Raise a locked person's revision, and have their models rebuilt: for `live`, and for a rollback."""
    person.support_revision += 1
    if not exists(db, person):
        db.execute(delete(StoredPersonalModel).where(StoredPersonalModel.person_key == person.key))
    elif person.cohort.live_version is not None:
        jobs.request(db, "personalise", person.cohort_key, person.key)
        if (previous := person.cohort.previous_version) is not None:
            jobs.request_backlog(db, "personalise", person.cohort_key, [person.key], version=previous)


def enrolment(db: Session, person: Person) -> Enrolment:
    totals = recordings_of(person).with_only_columns(
        Recording.activity,
        func.count().label("recordings"),
        func.sum(Recording.windows).label("windows"),
        func.sum(Recording.duration_s).label("duration_s"),
    )
    rows = db.execute(totals.group_by(Recording.activity).order_by(Recording.activity))
    activities = [ActivitySupport.model_validate(row) for row in rows]
    shown = {support.activity for support in activities}
    expected = person.activities or (() if shown else person.cohort.activities)
    missing = [activity for activity in expected if activity not in shown]
    state, detail = _state(db, person, missing)
    return Enrolment.model_validate(
        {
            "state": state,
            "detail": detail,
            "revision": person.support_revision,
            "model_version": person.cohort.live_version,
            "activities": activities,
            "missing": missing,
        }
    )


def _state(db: Session, person: Person, missing: list[str]) -> tuple[str, str]:
    if missing:
        return "incomplete", f"No support yet for: {', '.join(missing)}."
    if (version := person.cohort.live_version) is None:
        return "pending", "The cohort has no live model yet. Ops must train one."
    built = select(StoredPersonalModel.key).filter_by(
        person_key=person.key, version=version, support_revision=person.support_revision
    )
    if db.scalar(built):
        return "ready", "The personal model is up to date."
    job = jobs.latest_equal(db, "personalise", person.key)
    if job and job.error:
        return "failed", job.error
    return "pending", "The personal model is being built."
