"""A session's sets as they stand: what the analysis found, with the corrections laid over it."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.schemas import BoutView
from kinetune_core.sessions.table import Analysis, Correction

#: What a correction leaves of a bout is dropped if it is shorter than this, or than two repetitions.
_MIN_REMAINDER_S = 3

Interval = tuple[float, float]


@dataclass(frozen=True)
class Timeline:
    bouts: list[BoutView]
    unsure: list[BoutView]
    unknown: list[Interval]
    #: What corrections say was no exercise.
    dismissed: list[Interval]


def of(db: Session, session: Recording) -> Timeline:
    """Return a session's timeline: its analysis, with each correction applied in the order it was made."""
    bouts, unsure, unknown = [], [], []
    dismissed: list[Interval] = []
    if analysis := db.get(Analysis, session.key):
        # Times count from the session's first sample, and an earlier chunk may have come since the analysis.
        shift_s = analysis.first_s - session.first_s
        bouts = [_shifted(bout, shift_s) for bout in analysis.bouts]
        unsure = [_shifted(bout, shift_s) for bout in analysis.unsure]
        unknown = [(start_s + shift_s, end_s + shift_s) for start_s, end_s in analysis.unknown]
    for correction in db.scalars(select(Correction).filter_by(recording_key=session.key).order_by(Correction.key)):
        cut = correction.start_s, correction.end_s
        bouts, unsure = _outside(bouts, cut), _outside(unsure, cut)
        unknown = [part for span in unknown for part in without(span, cut, _MIN_REMAINDER_S)]
        dismissed = [part for span in dismissed for part in without(span, cut, _MIN_REMAINDER_S)]
        if correction.activity:
            bouts.append(_as_bout(correction, correction.activity))
        else:
            dismissed.append(cut)
    return Timeline(sorted(bouts, key=lambda bout: bout.start_s), unsure, unknown, dismissed)


def without(span: Interval, cut: Interval, min_s: float) -> list[Interval]:
    """Return what is left of a span on each side of a cut, leaving out any remainder shorter than `min_s`."""
    if cut[1] <= span[0] or cut[0] >= span[1]:
        return [span]
    return [(start_s, end_s) for start_s, end_s in ((span[0], cut[0]), (cut[1], span[1])) if end_s - start_s >= min_s]


def _as_bout(correction: Correction, activity: str) -> BoutView:
    start_s, end_s, repetitions = correction.start_s, correction.end_s, correction.repetitions
    tempo_s = round((end_s - start_s) / repetitions, 2) if repetitions else None
    return BoutView(activity, start_s, end_s, repetitions, tempo_s, correction=correction.id)


def _shifted(bout: BoutView, shift_s: float) -> BoutView:
    return replace(bout, start_s=round(bout.start_s + shift_s, 2), end_s=round(bout.end_s + shift_s, 2))


def _outside(bouts: list[BoutView], cut: Interval) -> list[BoutView]:
    """Return what is left of some bouts once a span is cut out. A part with no share of its bout's count is dropped."""
    left = []
    for bout in bouts:
        min_s = max(_MIN_REMAINDER_S, 2 * (bout.tempo_s or 0))
        parts = (_part(bout, *span) for span in without((bout.start_s, bout.end_s), cut, min_s))
        left += [part for part in parts if part.repetitions or not bout.repetitions]
    return left


def _part(bout: BoutView, start_s: float, end_s: float) -> BoutView:
    """Return part of a bout, with its share of the repetitions."""
    repetitions = bout.repetitions and round(bout.repetitions * (end_s - start_s) / (bout.end_s - bout.start_s))
    return replace(bout, start_s=round(start_s, 2), end_s=round(end_s, 2), repetitions=repetitions)
