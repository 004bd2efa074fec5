"""A person's support set: the recordings that they are enrolled with, and how complete those are."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.arguments import Personalise
from kinetune_core.models.enrolment_schemas import ActivitySupport, Enrolment, Findings, State
from kinetune_core.models.table import FORMAT, StoredPersonalModel
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_ml import Kind
from kinetune_ml.sessions.enrolment_check import seconds_needed


class _SupportRecording(NamedTuple):
    """A support recording's size."""

    id: str
    windows: int
    duration_s: float


def recordings_of(person: Person, retired: Collection[str] = ()) -> Select[Recording]:
    """Select the support recordings of the activities that the person does at present, and of any `retired` ones."""
    query = select(Recording).where(Recording.person_key == person.key, Recording.purpose == "support")
    return query if person.activities is None else query.where(Recording.activity.in_([*person.activities, *retired]))


def supported(db: Session, person: Person, retired: Collection[str] = ()) -> set[str]:
    """Return those of the person's activities, and of any `retired` ones, that have support."""
    activities = recordings_of(person, retired).with_only_columns(Recording.activity).distinct()
    return set(filter(None, db.scalars(activities)))


def activities_of(db: Session, person: Person) -> list[str]:
    return person.activities or sorted(supported(db, person))


def exists(db: Session, person: Person) -> bool:
    return bool(db.scalar(select(recordings_of(person).exists())))


def is_complete(db: Session, person: Person, prescribed: Collection[str]) -> bool:
    """Say whether each of the person's activities, and each prescribed one, has support that is usable."""
    shown, findings = supported(db, person), _present_findings(db, person)
    is_all_shown = bool(shown) and shown >= {*(person.activities or ()), *prescribed}
    return is_all_shown and not (findings and findings.unusable)


def kind_of(db: Session, person: Person, activity: str) -> Kind | None:
    """Return the kind that a clinician set, or else the one in the person's latest model, if its support shows it."""
    if activity in person.kinds:
        return person.kinds[activity]
    latest = (
        select(StoredPersonalModel.findings)
        .filter_by(person_key=person.key, format=FORMAT, was_live=True)
        .order_by(StoredPersonalModel.key.desc())
        .limit(1)
    )
    findings = db.scalar(latest) or Findings()
    return None if activity in findings.unusable else findings.kinds.get(activity)


def enrolment(db: Session, person: Person) -> Enrolment:
    cohort = person.cohort
    columns = recordings_of(person).with_only_columns(
        Recording.id, Recording.activity, Recording.windows, Recording.duration_s
    )
    shown: dict[str, list[_SupportRecording]] = defaultdict(list)
    for recording_id, activity, windows, duration_s in db.execute(columns.order_by(Recording.activity)):
        shown[str(activity)].append(_SupportRecording(recording_id, windows, duration_s))
    # A person with no list of their own does whatever they have support for, once they have any.
    expected = person.activities or ([] if shown else cohort.activities)
    missing = [activity for activity in expected if activity not in shown]
    stored = _present_findings(db, person)
    findings = stored or Findings()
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


def _present_findings(db: Session, person: Person) -> Findings | None:
    """Return the check of the person's present support, if its model on `live` has been built."""
    present = {"version": person.cohort.live_version, "support_revision": person.support_revision, "format": FORMAT}
    return db.scalar(select(StoredPersonalModel.findings).filter_by(person_key=person.key, **present))


def _support_of(person: Person, activity: str, shown: list[_SupportRecording], findings: Findings) -> ActivitySupport:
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
    job = jobs.latest_personalising(db, person.key, Personalise())
    if job and job.error:
        return "failed", job.error
    return "pending", "The personal model is being built."


def _advice(person: Person, unusable: str) -> str:
    if person.kinds.get(unusable) == "repeated":
        return f"No repetitions were found for {unusable}. Record several in a row, or change its kind."
    return f"The recordings of {unusable} show no movement. Record it again or, if it is a hold, set its kind to held."
