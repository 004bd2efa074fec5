"""What a clinician does with a session: correct it, analyse it again, or enrol with part of it."""

from datetime import timedelta

from sqlalchemy import delete

from kinetune_core.access.caller import Caller
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.table import Job
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings import excerpts, joining
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings.schemas import StoredRecording, Upload
from kinetune_core.recordings.table import IdempotencyRecord
from kinetune_core.sessions import corrections
from kinetune_core.sessions.schemas import CorrectionCreate, SupportFromSession
from kinetune_core.sessions.table import Correction
from kinetune_core.workflows import consequences, ingest
from kinetune_core.workflows.unit_of_work import UnitOfWork
from kinetune_ml.reading import Hints, Reading

_MAX_SUPPORT_S = 120


def correct(work: UnitOfWork, caller: Caller, ref: PersonRef, session_id: str, request: CorrectionCreate) -> Correction:
    person = people.lock(work.db, ref)
    session = recordings.get_session(work.db, caller, person, session_id)
    correction = corrections.create(work.db, caller, person, session, request)
    consequences.sets_changed(work, person, session)
    return correction


def undo_correction(work: UnitOfWork, caller: Caller, ref: PersonRef, session_id: str, correction_id: str) -> None:
    person = people.lock(work.db, ref, "exclusive")
    session = recordings.get_session(work.db, caller, person, session_id)
    correction = corrections.get(work.db, session, correction_id)
    work.db.delete(correction)
    consequences.correction_undone(work, person, session, correction)


def analyse_again(work: UnitOfWork, caller: Caller, ref: PersonRef, session_id: str) -> Job:
    person = people.lock(work.db, ref)
    session = recordings.get_session(work.db, caller, person, session_id)
    session.require_signal()
    # Version 0.1.0 took a session with frequent stalls to be too short.
    session.is_long_enough = joining.is_long_enough(session, person.cohort.layout)
    return jobs.get(work.db, consequences.analysis_requested(work, person, session))


def add_to_support(
    work: UnitOfWork, caller: Caller, ref: PersonRef, session_id: str, request: SupportFromSession
) -> StoredRecording:
    """Copy a set into the person's enrolment. Asking twice copies it once, unless the copy was deleted in between."""
    person = people.lock(work.db, ref)
    session = recordings.get_session(work.db, caller, person, session_id)
    end_s = min(request.end_s, request.start_s + _MAX_SUPPORT_S)
    signal = excerpts.excerpt(work.db, session, request.start_s, end_s)
    started_at = session.started_at and session.started_at + timedelta(seconds=request.start_s)
    reading = Reading(signal, person.cohort.sensor, Hints(started_at=started_at))
    key = f"{session.id} {request.model_dump_json()}"
    # If an earlier copy has been deleted, forget its key, so that this one is not refused as a late retry.
    work.db.execute(delete(IdempotencyRecord).filter_by(person_key=person.key, idempotency_key=key, recording_key=None))
    upload = Upload(reading, "support", request.activity, idempotency_key=key, request_digest=key)
    return ingest.store_uploads(work, [(ref, upload)])[0]
