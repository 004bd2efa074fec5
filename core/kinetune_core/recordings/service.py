"""Finding, labelling and dating a person's recordings."""

from datetime import datetime

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, page_of
from kinetune_core.errors import Conflict, Invalid, NotFound
from kinetune_core.people.table import Person
from kinetune_core.recordings import dating
from kinetune_core.recordings.schemas import RecordingFilter, RecordingView, WindowFilter
from kinetune_core.recordings.table import Recording


def visible(caller: Caller, person: Person, only: RecordingFilter | WindowFilter | None = None) -> Select[Recording]:
    """Select those of a person's recordings that the caller may see."""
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


def get_session(db: Session, caller: Caller, person: Person, recording_id: str) -> Recording:
    recording = get(db, caller, person, recording_id)
    if recording.purpose != "session":
        raise Conflict("not_a_session", f"Only sessions are analysed, and this is a {recording.purpose} recording.")
    return recording


def page(db: Session, caller: Caller, person: Person, request: RecordingFilter) -> Page[RecordingView]:
    query = visible(caller, person, request)
    return page_of(db, query, Recording.key, request, RecordingView.model_validate, request.newest_first)


def label(person: Person, recording: Recording, activity: str | None) -> None:
    if activity is not None:
        cohorts.require_activities(person.cohort, [activity])
    elif recording.purpose != "session":
        raise Invalid("activity_required", f"A {recording.purpose} recording needs an activity.")
    recording.activity = activity


def fix_date(person: Person, recording: Recording, started_at: datetime) -> None:
    """Set a recording's date to the one that a clinician gave. Later chunks do not change it."""
    date = dating.judge((started_at,), person.time_zone)
    if date.status != "known":
        raise Invalid("invalid_request", "started_at must be after 2010, and not in the future.")
    date.apply_to(recording)
    recording.date_is_fixed = True
