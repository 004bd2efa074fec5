"""Adding a signal to a recording: where in time it belongs, and which of its samples are new.

The cost depends on the chunk and those that it overlaps, not on the length of the session.
"""

from itertools import pairwise

import numpy as np

from kinetune_core.errors import Conflict, TooLarge
from kinetune_core.recordings.chunks import ChunkWriter
from kinetune_core.recordings.table import Recording
from kinetune_ml import Layout, Signal
from kinetune_ml.arrays import Array
from kinetune_ml.signals.resampling import LONGEST_STALL_S, gaps_in, grid_size, longest_step_s
from kinetune_ml.signals.signal import MAX_SPAN_S
from kinetune_ml.signals.windows import windows_in

MAX_VALUES = 100_000_000
MAX_GAPS = 20_000
#: Chunks that are dated by a phone's clock may overlap by this much through its jitter alone.
_JITTER_S = 0.5
#: A chunk's date and its timestamps tell the same story if they differ by less than this.
_CLOCKS_AGREE_S = 2


def require_bounded(duration_s: float, samples: int, layout: Layout) -> None:
    """Refuse a recording that is too large, as it was sent or once resampled: a low rate can resample to far more."""
    sensor = layout.sensor
    longest_s = min(MAX_SPAN_S, MAX_VALUES / (sensor.rate_hz * sensor.width))
    if duration_s > longest_s or samples * sensor.width > MAX_VALUES:
        raise TooLarge(
            "too_long",
            f"A recording in this cohort may last {longest_s / 3600:.1f} hours, and hold "
            f"{MAX_VALUES // sensor.width:,} samples. Split it into sessions.",
        )


def offset_s(recording: Recording, date_s: float | None, clock_s: float | None) -> float:
    """Return how long after the recording's anchor a chunk begins.

    Apps date each chunk and restart its clock, or date the session and let the clock run, or let both advance.
    """
    by_clock = (clock_s or 0) - (recording.anchor_clock_s or 0)
    if date_s is None or recording.anchor_date_s is None:
        if clock_s is None or recording.anchor_clock_s is None:
            raise Conflict(
                "session_conflict", "Some of the session's chunks are timed since 1970, and some have no date."
            )
        return by_clock
    by_date = date_s - recording.anchor_date_s
    if abs(by_date - by_clock) < min(abs(by_date) / 2, _CLOCKS_AGREE_S):
        return by_clock
    # If both have advanced, but not together, the clock stood still while the phone slept.
    return by_date + by_clock if min(abs(by_date), abs(by_clock)) < _JITTER_S else by_date


def add(chunks: ChunkWriter, recording: Recording, signal: Signal, after_s: float, layout: Layout) -> bool:
    """Add what a recording lacks of a signal, bring its figures up to date, and say if there was any."""
    require_bounded(abs(after_s), 0, layout)
    is_even = recording.is_even and signal.timestamps is None and signal.rate_hz == recording.rate_hz
    if is_even:
        times_us = (round(after_s * signal.rate_hz) + np.arange(len(signal.samples))) * (1e6 / signal.rate_hz)
    else:
        times_us = round(after_s * 1e6) + signal.times_s * 1e6
    samples, times_us = signal.samples, np.rint(times_us).astype(np.int64)
    if recording.sample_count:
        samples, times_us = _new_rows(chunks, recording, samples, times_us)
    if not len(samples):
        return False
    recording.is_even = is_even
    recording.sample_count += len(samples)
    _measure(recording, _stretches(recording, times_us, layout), signal, layout)
    chunks.add(recording, samples, times_us)
    return True


def _new_rows(chunks: ChunkWriter, recording: Recording, samples: Array, times_us: Array) -> tuple[Array, Array]:
    """Return the samples that the recording lacks, and their times. A stored one has the same values and time."""
    near_us = 2e5 / recording.rate_hz
    firsts_us, lasts_us = recording.stretches_us.T
    if not ((lasts_us >= times_us[0] - near_us) & (firsts_us <= times_us[-1] + near_us)).any():
        return samples, times_us
    around = chunks.between(recording, int(times_us[0] - 2e6 * _JITTER_S), int(times_us[-1] + 2e6 * _JITTER_S))
    if around is None:
        return samples, times_us
    known, known_us = around
    nearest = np.searchsorted((known_us[1:] + known_us[:-1]) / 2, times_us)
    apart_us = np.abs(known_us[nearest] - times_us)
    is_equal = (np.abs(known[nearest] - samples) < 1e-4).all(axis=1)
    is_covered = apart_us <= 3 * near_us
    differing = is_covered & ~is_equal
    is_new = ~(is_equal & (apart_us <= near_us))
    if differing.sum() > max(2, is_covered.sum() / 2) or (differing & (recording.is_even | (apart_us == 0))).any():
        # Dates that jitter shift a chunk against the one that it overlaps, so its rows are looked for anywhere in that.
        is_found = np.isin(_fingerprints(samples), _fingerprints(known))
        if is_found[is_covered].mean() >= 0.5:
            is_new = ~is_found
        if is_new.any():
            return samples[is_new], _moved_aside(times_us[is_new], known_us, 1e6 / recording.rate_hz)
    return samples[is_new], times_us[is_new]


def _moved_aside(times_us: Array, known_us: Array, period_us: float) -> Array:
    """Return new samples' times, moved or squeezed so that they no longer overlap stored ones by a clock's jitter."""
    first_us, last_us = times_us[[0, -1]].tolist()
    after = np.searchsorted(known_us, (first_us + last_us) / 2)
    from_us = known_us[after - 1] + period_us if after else -np.inf
    until_us = known_us[after] - period_us if after < len(known_us) else np.inf
    span_us = min(last_us - first_us, until_us - from_us)
    # A chunk may be moved by the jitter of its own date and of its neighbour's, but never past its own middle.
    if (
        max(from_us - first_us, last_us - until_us) > min(2e6 * _JITTER_S, (last_us - first_us) / 2 + period_us)
        or span_us < (last_us - first_us) / 2
        or span_us < 0
    ):
        raise Conflict(
            "session_conflict",
            "The session has other samples at these times. Give each chunk its own started_at, or timestamps "
            "that run on through the session, and each session a key of its own.",
        )
    start_us = min(max(first_us, from_us), until_us - span_us)
    return np.rint(start_us + (times_us - first_us) * (span_us / max(1, last_us - first_us))).astype(np.int64)


def _fingerprints(rows: Array) -> Array:
    return rows.astype(np.float64) @ np.sqrt(np.arange(2, rows.shape[1] + 2))


def _stretches(recording: Recording, times_us: Array, layout: Layout) -> Array:
    """Return the first and last time (stretches, 2) of each stretch between gaps, once these times are added."""
    after_gaps = gaps_in(times_us / 1e6, layout.sensor).tolist()
    own = times_us[[(first, end - 1) for first, end in pairwise([0, *after_gaps, len(times_us)])],]
    if not recording.packed_stretches:
        return own
    both = np.concatenate([recording.stretches_us, own])
    firsts, lasts = both[np.argsort(both[:, 0], kind="stable")].T
    lasts = np.maximum.accumulate(lasts)
    breaks = np.flatnonzero(firsts[1:] - lasts[:-1] > longest_step_s(layout.sensor) * 1e6 + 0.1)
    return np.column_stack([firsts[np.append(0, breaks + 1)], lasts[np.append(breaks, -1)]])


def _measure(recording: Recording, stretches_us: Array, signal: Signal, layout: Layout) -> None:
    """Bring a recording's rate, length and number of windows up to date with its stretches."""
    if len(stretches_us) > MAX_GAPS:
        raise TooLarge("too_long", f"A recording may have {MAX_GAPS:,} gaps. Split it into sessions.")
    spans_s = (stretches_us[:, 1] - stretches_us[:, 0]) / 1e6
    if not recording.is_even and recording.sample_count > len(signal.samples) and spans_s.any():
        recording.rate_hz = (recording.sample_count - len(spans_s)) / float(spans_s.sum())
    recording.packed_stretches = stretches_us.astype("<i8").tobytes()
    recording.duration_s = round(float(stretches_us[-1, 1] - stretches_us[0, 0]) / 1e6 + 1 / recording.rate_hz, 6)
    require_bounded(recording.duration_s, recording.sample_count, layout)
    sizes = (grid_size(span_s, recording.rate_hz, recording.is_even, layout.sensor) for span_s in spans_s.tolist())
    recording.windows = sum(windows_in(size, layout) for size in sizes)
    recording.is_long_enough = is_long_enough(recording, layout)


def is_long_enough(recording: Recording, layout: Layout) -> bool:
    """Say whether some part of a recording lasts a window, once the stalls that analysis counts across are bridged."""
    if recording.windows:
        return True
    firsts_us, lasts_us = recording.stretches_us.T
    # The step across a stall also holds the samples' own spacing.
    max_step_us = (LONGEST_STALL_S + longest_step_s(layout.sensor)) * 1e6
    breaks = np.flatnonzero(firsts_us[1:] - lasts_us[:-1] > max_step_us)
    spans_us = lasts_us[np.append(breaks, -1)] - firsts_us[np.append(0, breaks + 1)]
    return bool(spans_us.max() >= layout.window_s * 1e6)
