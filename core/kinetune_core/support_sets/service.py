from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.support_sets.schemas import Enrolment
from kinetune_core.tables import Person, Recording, StoredPersonalModel
from kinetune_ml.enrolment_check import seconds_needed


def recordings_of(person: Person, activities: list[str] | None = None) -> Select[Recording]:
    """The support recordings of some activities; by default, of those that the person does at present."""
    activities = activities or person.activities
    query = select(Recording).where(Recording.person_key == person.key, Recording.purpose == "support")
    return query if activities is None else query.where(Recording.activity.in_(activities))


def activities_of(db: Session, person: Person) -> list[str]:
    shown = recordings_of(person).with_only_columns(Recording.activity).distinct()
    return person.activities or sorted(filter(None, db.scalars(shown)))


def exists(db: Session, person: Person) -> bool:
    return bool(db.scalar(select(recordings_of(person).exists())))


def changed(db: Session, person: Person) -> None:
    """Raise a locked person's revision, and have their models rebuilt: for `live`, and for a rollback."""
    person.support_revision += 1
    if not exists(db, person):
        db.execute(delete(StoredPersonalModel).where(StoredPersonalModel.person_key == person.key))
    else:
        subject = Subject(person.cohort_key, person.key)
        jobs.request(db, "personalise", subject)
        if (previous := person.cohort.previous_version) is not None:
            jobs.request_backlog(db, "personalise", [subject], version=previous)


def enrolment(db: Session, person: Person) -> Enrolment:
    totals = recordings_of(person).with_only_columns(
        Recording.activity,
        func.count().label("recordings"),
        func.sum(Recording.windows).label("windows"),
        func.sum(Recording.duration_s).label("duration_s"),
    )
    rows = db.execute(totals.group_by(Recording.activity).order_by(Recording.activity))
    cohort, shown = person.cohort, {row.activity: row._asdict() for row in rows}
    missing = [each for each in person.activities or (() if shown else cohort.activities) if each not in shown]
    shown |= {each: {"activity": each, "recordings": 0, "windows": 0, "duration_s": 0} for each in missing}
    built = select(StoredPersonalModel.findings).filter_by(
        person_key=person.key, version=cohort.live_version, support_revision=person.support_revision
    )
    findings = db.scalar(built)
    state, detail = _state(db, person, missing, is_built=findings is not None)
    return Enrolment.model_validate(
        {
            "state": state,
            "detail": detail,
            "revision": person.support_revision,
            "model_version": cohort.live_version,
            "activities": [
                own | {"seconds_needed": seconds_needed(own["windows"], cohort.layout)} for own in shown.values()
            ],
            "missing": missing,
            **(findings or {}),
        }
    )


def _state(db: Session, person: Person, missing: list[str], is_built: bool) -> tuple[str, str]:
    if missing:
        return "incomplete", f"No support yet for: {', '.join(missing)}."
    if is_built:
        return "ready", "The personal model is up to date."
    job = jobs.latest_equal(db, "personalise", person.key)
    if job and job.error:
        return "failed", job.error
    return "pending", "The personal model is being built."
