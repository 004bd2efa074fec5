"""The summary of its timeline that each session keeps, so that adherence reads nothing else."""

from sqlalchemy.orm import Session

from kinetune_core.recordings.schemas import SetDone, StoredSummary
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import timeline
from kinetune_core.sessions.schemas import BoutView


def refresh(db: Session, session: Recording) -> None:
    """Recompute a session's summary from its timeline."""
    found = timeline.of(db, session)
    session.summary = StoredSummary(
        sets=[_as_set_done(bout) for bout in found.bouts],
        unsure=[_as_set_done(bout) for bout in found.unsure],
        unknown_s=round(sum(end_s - start_s for start_s, end_s in found.unknown), 1),
        unknown=[(round(start_s, 2), round(end_s, 2)) for start_s, end_s in found.unknown],
        dismissed=found.dismissed,
    )


def _as_set_done(bout: BoutView) -> SetDone:
    return SetDone(
        activity=bout.activity,
        start_s=bout.start_s,
        seconds=round(bout.end_s - bout.start_s, 2),
        repetitions=bout.repetitions,
        corrected=bout.correction is not None,
    )
