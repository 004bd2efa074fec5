"""A session's bouts as they stand: what the analysis found, with the corrections laid over it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.adherence import standing
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import SetDone, Summary
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.schemas import BoutView
from kinetune_core.sessions.table import Analysis, Correction

#: What a correction leaves of a bout is dropped if it is shorter than this, or than two repetitions.
_LEAST_LEFT_S = 3

Span = tuple[float, float]


@dataclass(frozen=True)
class Timeline:
    bouts: list[BoutView]
    unsure: list[BoutView]
    unknown: list[Span]


def of(db: Session, recording: Recording) -> Timeline:
    bouts, unsure, unknown = [], [], []
    if analysis := db.get(Analysis, recording.key):
        # An earlier chunk may have come since.
        later_s = analysis.first_s - recording.first_s
        bouts, unsure = _moved(analysis.bouts, later_s), _moved(analysis.unsure, later_s)
        unknown = [(start_s + later_s, end_s + later_s) for start_s, end_s in analysis.unknown]
    for fix in db.scalars(select(Correction).filter_by(recording_key=recording.key).order_by(Correction.key)):
        cut = fix.start_s, fix.end_s
        bouts, unsure = _outside(bouts, cut), _outside(unsure, cut)
        unknown = [left for span in unknown for left in _less(span, cut, _LEAST_LEFT_S)]
        if fix.activity:
            tempo_s = round((fix.end_s - fix.start_s) / fix.repetitions, 2) if fix.repetitions else None
            own = {name: getattr(fix, name) for name in ("activity", "start_s", "end_s", "repetitions")}
            bouts.append(BoutView(**own, tempo_s=tempo_s, correction=fix.id))
    return Timeline(sorted(bouts, key=lambda bout: bout.start_s), unsure, unknown)


def summarise(db: Session, person: Person, recording: Recording) -> None:
    """Bring adherence up to date with a locked person's session."""
    timeline = of(db, recording)
    recording.summary = Summary(
        sets=[_in_brief(bout) for bout in timeline.bouts],
        unsure=[_in_brief(bout) for bout in timeline.unsure],
        unknown_s=round(sum(end_s - start_s for start_s, end_s in timeline.unknown), 1),
    ).model_dump()
    if recording.started_at:
        standing.refresh(db, person)


def _in_brief(bout: BoutView) -> SetDone:
    seconds = round(bout.end_s - bout.start_s, 2)
    return SetDone(activity=bout.activity, start_s=bout.start_s, seconds=seconds, repetitions=bout.repetitions)


def _moved(stored: list[dict[str, Any]], later_s: float) -> list[BoutView]:
    bouts = (BoutView(**each) for each in stored)
    return [_within(bout, bout.start_s, bout.end_s, later_s) for bout in bouts]


def _outside(bouts: list[BoutView], cut: Span) -> list[BoutView]:
    """What is left of some bouts once a span is cut out. A part with no share of its bout's count is dropped."""
    left = []
    for bout in bouts:
        least_s = max(_LEAST_LEFT_S, 2 * (bout.tempo_s or 0))
        parts = (_within(bout, *span) for span in _less((bout.start_s, bout.end_s), cut, least_s))
        left += [part for part in parts if part.repetitions or not bout.repetitions]
    return left


def _less(span: Span, cut: Span, least_s: float) -> list[Span]:
    if cut[1] <= span[0] or cut[0] >= span[1]:
        return [span]
    return [(start_s, end_s) for start_s, end_s in ((span[0], cut[0]), (cut[1], span[1])) if end_s - start_s >= least_s]


def _within(bout: BoutView, start_s: float, end_s: float, later_s: float = 0) -> BoutView:
    """Part of a bout, with its share of the repetitions."""
    repetitions = bout.repetitions and round(bout.repetitions * (end_s - start_s) / (bout.end_s - bout.start_s))
    times = {"start_s": round(start_s + later_s, 2), "end_s": round(end_s + later_s, 2)}
    return bout.model_copy(update=times | {"repetitions": repetitions})
