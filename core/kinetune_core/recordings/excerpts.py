"""Parts of a stored recording: a stretch of its signal, and an outline to draw."""

from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from kinetune_core.errors import Invalid
from kinetune_core.recordings import chunks
from kinetune_core.recordings.table import Recording
from kinetune_ml import Signal

_SPANS = 1200


def excerpt(db: Session, recording: Recording, start_s: float, end_s: float) -> Signal:
    """Times count from the recording's first sample. The excerpt's `clock_s` is that of its own first."""
    recording.require_signal()
    if (signal := find(db, recording, start_s, end_s)) is None:
        raise Invalid("too_short", "The recording has no samples between these times.")
    return signal


def find(db: Session, recording: Recording, start_s: float, end_s: float) -> Signal | None:
    """As `excerpt`, but return `None` if no sample is stored between these times."""
    first_us, last_us = (round((recording.first_s + each) * 1e6) for each in (start_s, end_s))
    if around := chunks.between(db, recording, first_us, last_us):
        samples, times_us = around
        if (within := (times_us >= first_us) & (times_us <= last_us)).any():
            return Signal.of(samples[within], timestamps=times_us[within] / 1e6 - recording.first_s)
    return None


def outline(signal: Signal, start_s: float, end_s: float) -> dict[str, Any]:
    """An `Outline`, as plain values."""
    spans = int(np.clip((end_s - start_s) * signal.rate_hz / 2, 1, _SPANS))
    span_of = np.minimum((signal.clock_s + signal.times_s - start_s) * (spans / max(end_s - start_s, 1e-6)), spans - 1)
    filled, firsts = np.unique(span_of.astype(int), return_index=True)
    reply: dict[str, Any] = {"start_s": start_s, "end_s": end_s}
    for name, reduce in (("low", np.minimum), ("high", np.maximum)):
        rows = dict(
            zip(
                filled.tolist(),
                reduce.reduceat(signal.samples[:, :3], firsts).astype(float).round(3).tolist(),
                strict=True,
            )
        )
        reply[name] = [rows.get(span) for span in range(spans)]
    return reply
