from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.adherence import standing
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, page_of
from kinetune_core.errors import Invalid, NotFound
from kinetune_core.models import support_sets
from kinetune_core.people.table import Person
from kinetune_core.recordings import dating
from kinetune_core.recordings.schemas import RecordingFilter, RecordingUpdate, RecordingView, WindowFilter
from kinetune_core.recordings.table import Recording


def visible(caller: Caller, person: Person, only: RecordingFilter | WindowFilter | None = None) -> Select[Recording]:
    query = select(Recording).where(Recording.person_key == person.key)
    if caller.is_device:
        query = query.where(Recording.purpose != "training")
    if only:
        query = query.filter_by(**only.model_dump(include={"purpose", "activity", "session"}, exclude_none=True))
    return query


def get(db: Session, caller: Caller, person: Person, recording_id: str) -> Recording:
    if (recording := db.scalar(visible(caller, person).where(Recording.id == recording_id))) is None:
        raise NotFound("not_found", f"This person has no recording {recording_id!r}.")
    return recording


def page(db: Session, caller: Caller, person: Person, request: RecordingFilter) -> Page[RecordingView]:
    query = visible(caller, person, request)
    return page_of(db, query, Recording.key, request, RecordingView.model_validate, request.newest_first)


def update(db: Session, person: Person, recording: Recording, request: RecordingUpdate) -> Recording:
    if "activity" in request.model_fields_set and request.activity != recording.activity:
        label(person, recording, request.activity)
        support_changed(db, person, recording)
    if request.started_at:
        started_at, status = dating.judged((request.started_at,), person.time_zone)
        if status != "known":
            raise Invalid("invalid_request", "started_at must be after 2010, and not in the future.")
        recording.started_at, recording.date_status, recording.date_is_fixed = started_at, status, True
        standing.refresh(db, person)
    return recording


def remove(db: Session, person: Person, recording: Recording) -> None:
    db.delete(recording)
    standing.refresh(db, person)
    support_changed(db, person, recording)


def label(person: Person, recording: Recording, activity: str | None) -> None:
    if activity is not None:
        cohorts.require_activities(person.cohort, [activity])
    elif recording.purpose != "session":
        raise Invalid("activity_required", f"A {recording.purpose} recording needs an activity.")
    recording.activity = activity


def support_changed(db: Session, person: Person, recording: Recording) -> None:
    if recording.purpose == "support":
        support_sets.changed(db, person)
