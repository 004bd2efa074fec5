from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.models.enrolment_schemas import ActivitySupport, Enrolment, EnrolmentUpdate, Findings, State
from kinetune_core.models.table import FORMAT, StoredPersonalModel
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_ml import Kind
from kinetune_ml.sessions.enrolment_check import seconds_needed


class _Shown(NamedTuple):
    """A support recording's size."""

    id: str
    windows: int
    duration_s: float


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


def set_kinds(db: Session, person: Person, request: EnrolmentUpdate) -> None:
    """Record a clinician's word on the kinds of a locked person's exercises."""
    cohorts.require_activities(person.cohort, request.kinds)
    kinds = {activity: kind for activity, kind in (person.kinds | request.kinds).items() if kind}
    if kinds == person.kinds:
        return
    person.kinds = kinds
    # A revision above zero marks a person as enrolled, and the first support recording raises it anyway.
    if person.support_revision:
        changed(db, person)


def kind_of(db: Session, person: Person, activity: str) -> Kind | None:
    """The kind that a clinician set, or else the one in the person's latest model, if its support shows it."""
    if activity in person.kinds:
        return person.kinds[activity]
    latest = (
        select(StoredPersonalModel.findings)
        .filter_by(person_key=person.key, format=FORMAT, was_live=True)
        .order_by(StoredPersonalModel.key.desc())
        .limit(1)
    )
    findings = Findings.model_validate(db.scalar(latest) or {})
    return None if activity in findings.unusable else findings.kinds.get(activity)


def enrolment(db: Session, person: Person) -> Enrolment:
    cohort = person.cohort
    columns = recordings_of(person).with_only_columns(
        Recording.id, Recording.activity, Recording.windows, Recording.duration_s
    )
    shown: dict[str, list[_Shown]] = defaultdict(list)
    for recording_id, activity, windows, duration_s in db.execute(columns.order_by(Recording.activity)):
        shown[str(activity)].append(_Shown(recording_id, windows, duration_s))
    missing = [each for each in person.activities or (() if shown else cohort.activities) if each not in shown]
    built = select(StoredPersonalModel.findings).filter_by(
        person_key=person.key, version=cohort.live_version, support_revision=person.support_revision, format=FORMAT
    )
    stored = db.scalar(built)
    findings = Findings.model_validate(stored or {})
    state, detail = _state(db, person, missing, findings.unusable, is_built=stored is not None)
    return Enrolment(
        state=state,
        detail=detail,
        revision=person.support_revision,
        model_version=cohort.live_version,
        activities=[_support_of(person, each, shown[each], findings) for each in [*shown, *missing]],
        missing=missing,
        **findings.model_dump(exclude={"kinds"}),
    )


def _support_of(person: Person, activity: str, shown: list[_Shown], findings: Findings) -> ActivitySupport:
    kind = person.kinds.get(activity) or findings.kinds.get(activity)
    idle = {each.recording for each in findings.doubtful if each.looks == "idle" and kind != "held"}
    useful = [] if activity in findings.unusable else [each for each in shown if each.id not in idle]
    return ActivitySupport(
        activity=activity,
        recordings=len(shown),
        windows=sum(each.windows for each in shown),
        duration_s=sum(each.duration_s for each in shown),
        seconds_needed=seconds_needed(sum(each.windows for each in useful), person.cohort.layout),
        kind=kind,
        kind_set_by_clinician=activity in person.kinds,
    )


def _state(db: Session, person: Person, missing: list[str], unusable: list[str], is_built: bool) -> tuple[State, str]:
    to_do = [f"No support yet for: {', '.join(missing)}."] if missing else []
    to_do += [_advice(person, activity) for activity in unusable]
    if to_do:
        return "incomplete", " ".join(to_do)
    if is_built:
        return "ready", "The personal model is up to date."
    job = jobs.latest_equal(db, "personalise", person.key)
    if job and job.error:
        return "failed", job.error
    return "pending", "The personal model is being built."


def _advice(person: Person, unusable: str) -> str:
    if person.kinds.get(unusable) == "repeated":
        return f"No repetitions were found for {unusable}. Record several in a row, or change its kind."
    return f"The recordings of {unusable} show no movement. Record it again or, if it is a hold, set its kind to held."
