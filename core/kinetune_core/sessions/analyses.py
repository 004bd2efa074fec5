from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.db.columns import now
from kinetune_core.errors import Conflict
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models.predictions import window_results
from kinetune_core.people.table import Person
from kinetune_core.recordings import excerpts, joining, warnings
from kinetune_core.recordings.schemas import OutlineRequest
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import timeline
from kinetune_core.sessions.table import Analysis
from kinetune_ml import Layout

#: An enrolment arrives a recording at a time, and nothing marks its end.
ENROLMENT_SITTING = timedelta(hours=1)


def request(db: Session, person: Person, recording_key: int) -> str:
    return jobs.request(db, "analyse", Subject(person.cohort_key, person.key, recording_key))


def request_again(db: Session, person: Person, session: Recording) -> str:
    session.require_signal()
    # Version 0.1.0 took a session with frequent stalls to be too short.
    session.is_long_enough = joining.is_long_enough(session, person.cohort.layout)
    return request(db, person, session.key)


def request_outstanding(db: Session, person: Person) -> None:
    """Analyse the sessions that came before the person had a model, or while their enrolment was half done."""
    provisional = (Analysis.created_at > now() - ENROLMENT_SITTING) & (
        Analysis.support_revision < person.support_revision
    )
    sessions = (
        select(Recording.key)
        .filter_by(person_key=person.key, purpose="session")
        .where(Recording.is_long_enough, ~Recording.signal_removed)
    )
    for key in db.scalars(sessions.outerjoin(Analysis).where(Analysis.recording_key.is_(None) | provisional)).all():
        request(db, person, key)


def require_session(recording: Recording) -> Recording:
    if recording.purpose != "session":
        raise Conflict("not_a_session", f"Only sessions are analysed, and this is a {recording.purpose} recording.")
    return recording


def view(db: Session, person: Person, recording: Recording, with_windows: bool) -> dict[str, Any]:
    """An `AnalysisView` as plain values. While a session is analysed anew, it shows the last result."""
    # The job is read first, so that one found finished has its result in place.
    job = jobs.latest(db, "analyse", Job.recording_key == recording.key)
    analysis = db.get(Analysis, recording.key)
    is_in_fragments = _is_in_fragments(recording, person.cohort.layout)
    if job and job.error:
        state, detail = "failed", job.error
    elif job and job.state in ("queued", "running"):
        state, detail = "pending", "The session is being analysed."
    elif is_in_fragments:
        state, detail = "ready", "The session's gaps leave no part as long as one window."
    elif not recording.is_long_enough:
        state, detail = "ready", "The session is still shorter than one window."
    elif analysis is None and recording.signal_removed:
        state, detail = "failed", "The signal was deleted, at its retention time, before the person was enrolled."
    elif analysis is None:
        state, detail = "pending", "The session will be analysed once the person is enrolled."
    else:
        state, detail = "ready", None
    standing = timeline.of(db, recording)
    predictions = analysis.predictions() if analysis and with_windows else None
    found_warnings = analysis.warnings if analysis else ["patchy"] if is_in_fragments else []
    return {
        "state": state,
        "detail": detail,
        "model_version": analysis and analysis.model_version,
        "support_revision": analysis and analysis.support_revision,
        "windows": window_results(predictions) if predictions else [],
        "bouts": [bout.model_dump() for bout in standing.bouts],
        "unsure": [bout.model_dump() for bout in standing.unsure],
        "unknown": [{"start_s": round(start_s, 2), "end_s": round(end_s, 2)} for start_s, end_s in standing.unknown],
        "missing_s": analysis and analysis.missing_s,
        "warnings": warnings.described([*recording.warnings, *found_warnings]),
    }


def _is_in_fragments(session: Recording, layout: Layout) -> bool:
    """Say whether a session lasts a window, but its gaps leave no part that can be analysed."""
    return session.duration_s > layout.window_s and not joining.is_long_enough(session, layout)


def outline(db: Session, recording: Recording, request: OutlineRequest) -> dict[str, Any]:
    """The whole of a session was outlined when it was analysed."""
    end_s = recording.duration_s if request.end_s is None else min(request.end_s, recording.duration_s)
    if (request.start_s, end_s) == (0, recording.duration_s):
        stored = db.scalar(select(Analysis.outline).filter_by(recording_key=recording.key))
        if stored and stored["end_s"] == end_s:
            return stored
    return excerpts.outline(excerpts.excerpt(db, recording, request.start_s, end_s), request.start_s, end_s)
