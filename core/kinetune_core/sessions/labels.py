"""Corrections as labelled signal, for learning from."""

from dataclasses import replace

import numpy as np
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session, aliased, contains_eager

from kinetune_core.recordings import excerpts
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Correction
from kinetune_ml import Layout, Signal
from kinetune_ml.signals.resampling import longest_step_s

#: Two stretches that were marked side by side may overlap by this much without one replacing the other.
_MAX_OVERLAP_S = 0.5

_LATER = aliased(Correction)
_IS_OVERLAID = exists().where(
    _LATER.recording_key == Correction.recording_key,
    _LATER.key > Correction.key,
    _LATER.from_s < Correction.until_s - _MAX_OVERLAP_S,
    _LATER.until_s > Correction.from_s + _MAX_OVERLAP_S,
)


def in_force() -> Select[Correction]:
    """Select the corrections that no later one overlays and whose signal is still stored, with their sessions."""
    query = select(Correction).join(Correction.recording).options(contains_eager(Correction.recording))
    return query.where(~Recording.signal_removed, ~_IS_OVERLAID)


def has_window(correction: Correction, layout: Layout) -> bool:
    """Say whether at least one window can be cut from the corrected stretch, without reading its samples."""
    stretches_s = np.clip(correction.recording.stretches_us / 1e6, correction.from_s, correction.until_s)
    longest_s = np.diff(stretches_s).max()
    # Each end may fall just beside a sample.
    return bool(longest_s >= layout.window_s + 2 * longest_step_s(layout.sensor))


def signal_of(db: Session, correction: Correction, max_s: float = float("inf")) -> Signal | None:
    """Read the corrected stretch, or its first `max_s` seconds. Return `None` if no sample is stored there."""
    session = correction.recording
    end_s = min(correction.end_s, correction.start_s + max_s)
    excerpt = excerpts.find(db, session, correction.start_s, end_s)
    # A short stretch may be too sparse to measure a rate from, though its session was accepted.
    return excerpt and replace(excerpt, rate_hz=session.rate_hz)
