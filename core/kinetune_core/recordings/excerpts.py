"""Parts of a stored recording: a stretch of its signal, and an envelope to draw."""

import numpy as np
from sqlalchemy.orm import Session

from kinetune_core.errors import Invalid
from kinetune_core.recordings import chunks
from kinetune_core.recordings.schemas import Outline
from kinetune_core.recordings.table import Recording
from kinetune_ml import Signal

#: About one for each pixel of a plot.
_MAX_SPANS = 1200


def excerpt(db: Session, recording: Recording, start_s: float, end_s: float) -> Signal:
    """Return the signal between two times, which count from the recording's first sample, as its `clock_s` does."""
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


def envelope(signal: Signal, start_s: float, end_s: float) -> Outline:
    """Reduce an excerpt to its extremes in equal spans between two times, with two or more samples to a span."""
    count = int(np.clip((end_s - start_s) * signal.rate_hz / 2, 1, _MAX_SPANS))
    spans_per_s = count / max(end_s - start_s, 1e-6)
    positions = (signal.clock_s + signal.times_s - start_s) * spans_per_s
    span_of_row = np.minimum(positions, count - 1).astype(int)
    filled_spans, first_rows = np.unique(span_of_row, return_index=True)

    def extremes(reduction: np.ufunc) -> list[list[float] | None]:
        rows = reduction.reduceat(signal.samples[:, :3], first_rows).astype(float).round(3).tolist()
        by_span = dict(zip(filled_spans.tolist(), rows, strict=True))
        return [by_span.get(span) for span in range(count)]

    return Outline(start_s, end_s, low=extremes(np.minimum), high=extremes(np.maximum))
