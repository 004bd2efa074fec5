from datetime import datetime

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from kinetune_core.analyses import service as analyses
from kinetune_core.cohorts import service as cohorts
from kinetune_core.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from kinetune_core.paging import Page, page_of
from kinetune_core.recordings.schemas import RecordingFilter, RecordingView, StoredRecording, Upload
from kinetune_core.support_sets import service as support_sets
from kinetune_core.tables import Person, Recording
from kinetune_core.tokens.caller import Caller
from kinetune_ml import Layout, Signal, cut_windows

MAX_RESAMPLED_VALUES = 100_000_000


def require_bounded(signal: Signal, layout: Layout) -> None:
    """A small body at a low rate can resample to a large signal, so that has a limit of its own."""
    longest_s = MAX_RESAMPLED_VALUES / (layout.sensor.rate_hz * layout.sensor.width)
    if signal.duration_s > longest_s:
        raise TooLarge("too_long", f"A signal in this cohort may last {longest_s / 3600:.1f} hours. Split it.")


def pack(signal: Signal, started_at: datetime | None, layout: Layout) -> Recording:
    """Check that a signal holds a window, and pack it. This is the slow part, so it needs no transaction."""
    recording = Recording.holding(signal)
    recording.windows = len(cut_windows(signal, layout))
    recording.started_at = started_at
    return recording


def store(db: Session, caller: Caller, person: Person, upload: Upload) -> StoredRecording:
    """Store an upload for a locked person, or answer a retry with what its first try stored."""
    recording = _earlier_try(db, person, upload)
    if recording is None:
        if caller.is_device and upload.purpose == "support" and not person.enrolment_open:
            raise Forbidden("enrolment_closed", "Enrolment is closed. A clinician can open it.")
        recording = upload.recording
        recording.person_key, recording.purpose = person.key, upload.purpose
        recording.idempotency_key, recording.request_digest = upload.idempotency_key, upload.request_digest
        _label(person, recording, upload.activity)
        db.add(recording)
        db.flush()
        _support_changed(db, person, recording)
        if recording.purpose == "session":
            analyses.request(db, person, recording.key)
    return StoredRecording(support_revision=person.support_revision, **dict(RecordingView.model_validate(recording)))


def visible(caller: Caller, person: Person, only: RecordingFilter | None = None) -> Select[Recording]:
    query = select(Recording).where(Recording.person_key == person.key)
    if caller.is_device:
        query = query.where(Recording.purpose != "training")
    if only:
        query = query.filter_by(**only.model_dump(include={"purpose", "activity"}, exclude_none=True))
    return query


def get(db: Session, caller: Caller, person: Person, recording_id: str) -> Recording:
    if (recording := db.scalar(visible(caller, person).where(Recording.id == recording_id))) is None:
        raise NotFound("not_found", f"This person has no recording {recording_id!r}.")
    return recording


def page(db: Session, caller: Caller, person: Person, request: RecordingFilter) -> Page[RecordingView]:
    return page_of(db, visible(caller, person, request), Recording.key, request, RecordingView.model_validate)


def relabel(db: Session, person: Person, recording: Recording, activity: str | None) -> Recording:
    if activity != recording.activity:
        _label(person, recording, activity)
        _support_changed(db, person, recording)
    return recording


def remove(db: Session, person: Person, recording: Recording) -> None:
    db.delete(recording)
    _support_changed(db, person, recording)


def _earlier_try(db: Session, person: Person, upload: Upload) -> Recording | None:
    if upload.idempotency_key is None:
        return None
    earlier = db.scalar(select(Recording).filter_by(person_key=person.key, idempotency_key=upload.idempotency_key))
    if earlier and earlier.request_digest != upload.request_digest:
        raise Conflict(
            "idempotency_key_reused",
            "This Idempotency-Key was used for another request. Use a new key for each.",
        )
    return earlier


def _label(person: Person, recording: Recording, activity: str | None) -> None:
    if activity is not None:
        cohorts.require_activities(person.cohort, [activity])
    elif recording.purpose != "session":
        raise Invalid("activity_required", f"A {recording.purpose} recording needs an activity.")
    recording.activity = activity


def _support_changed(db: Session, person: Person, recording: Recording) -> None:
    if recording.purpose == "support":
        support_sets.changed(db, person)
