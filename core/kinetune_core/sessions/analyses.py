"""Showing what a personal model made of a session."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.table import Job
from kinetune_core.models.prediction_schemas import WindowResult
from kinetune_core.models.predictions import window_results
from kinetune_core.people.table import Person
from kinetune_core.recordings import excerpts, joining, warnings
from kinetune_core.recordings.schemas import EnvelopeRequest, Gap, Outline
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import timeline
from kinetune_core.sessions.schemas import AnalysisState, AnalysisView
from kinetune_core.sessions.table import Analysis


def view(db: Session, person: Person, session: Recording, with_windows: bool) -> AnalysisView:
    """Return a session's sets, with its corrections applied. While it is analysed anew, they are the last result."""
    analysis, layout = db.get(Analysis, session.key), person.cohort.layout
    is_in_fragments = session.duration_s > layout.window_s and not joining.is_long_enough(session, layout)
    state, detail = _state(session, analysis, jobs.latest_analysis(db, session), is_in_fragments)
    found = timeline.of(db, session)
    predictions = analysis.predictions() if analysis and with_windows else None
    warning_codes = [*session.warnings]
    if analysis:
        warning_codes += analysis.warnings
    elif is_in_fragments:
        warning_codes.append("patchy")
    return AnalysisView(
        state=state,
        detail=detail,
        model_version=analysis.model_version if analysis else None,
        support_revision=analysis.support_revision if analysis else None,
        windows=window_results(predictions, WindowResult) if predictions else [],
        bouts=found.bouts,
        unsure=found.unsure,
        unknown=[Gap(round(start_s, 2), round(end_s, 2)) for start_s, end_s in found.unknown],
        missing_s=analysis.missing_s if analysis else None,
        warnings=warnings.described(warning_codes),
    )


def _state(
    session: Recording, analysis: Analysis | None, job: Job | None, is_in_fragments: bool
) -> tuple[AnalysisState, str | None]:
    if job and job.error:
        return "failed", job.error
    if job and job.state in ("queued", "running"):
        return "pending", "The session is being analysed."
    if is_in_fragments:
        return "ready", "The session's gaps leave no part as long as one window."
    if not session.is_long_enough:
        return "ready", "The session is still shorter than one window."
    if analysis:
        return "ready", None
    if session.signal_removed:
        return "failed", "The signal was deleted, at its retention time, before the person was enrolled."
    return "pending", "The session will be analysed once the person is enrolled."


def envelope(db: Session, recording: Recording, request: EnvelopeRequest) -> Outline:
    """Return enough of a recording's signal to draw it. That of a whole session was stored with its analysis."""
    end_s = recording.duration_s if request.end_s is None else min(request.end_s, recording.duration_s)
    if (request.start_s, end_s) == (0, recording.duration_s):
        stored = db.scalar(select(Analysis.envelope).filter_by(recording_key=recording.key))
        if stored and stored.end_s == end_s:
            return stored
    return excerpts.envelope(excerpts.excerpt(db, recording, request.start_s, end_s), request.start_s, end_s)
