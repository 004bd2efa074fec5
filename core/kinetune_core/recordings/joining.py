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

#: The most values (samples × channels) in a recording: 400 MB as float32.
MAX_VALUES = 100_000_000
MAX_GAPS = 20_000
#: Chunks that are dated by a phone's clock may overlap by this much through its jitter alone.
_JITTER_S = 0.5
#: How far a chunk may be from its true place: the jitter of its own date, plus that of its neighbour's.
_MAX_SHIFT_US = 2 * _JITTER_S * 1e6
#: A chunk's offsets by date and by device clock agree if they differ by less than this.
_CLOCKS_AGREE_S = 2
#: Two samples are at the same time if they are within this share of a sample period.
_SAME_TIME_PERIODS = 0.2
#: Two values are equal if they differ by less than this, in the cohort's units.
_SAME_VALUE_TOLERANCE = 1e-4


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
    """Return the seconds from a recording's anchor, the start of the first chunk to arrive, to this chunk's start.

    `date_s` is the chunk's date in seconds since 1970, and `clock_s` is its first timestamp on the device's clock.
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
    clocks_agree = abs(by_date - by_clock) < min(abs(by_date) / 2, _CLOCKS_AGREE_S)
    if clocks_agree:
        return by_clock
    only_one_advanced = min(abs(by_date), abs(by_clock)) < _JITTER_S
    if only_one_advanced:
        return by_date + by_clock
    # Both have advanced, but not together: the clock stood still while the phone slept.
    return by_date


def add(chunks: ChunkWriter, recording: Recording, signal: Signal, after_s: float, layout: Layout) -> bool:
    """Add the samples that a recording lacks, and update its measurements. Return whether any were new.

    The signal begins `after_s` seconds after the recording's anchor.
    """
    require_bounded(abs(after_s), 0, layout)
    is_even = recording.is_even and signal.timestamps is None and signal.rate_hz == recording.rate_hz
    if is_even:
        # Snap to the recording's sample grid, so that it stays evenly sampled.
        sample_numbers = round(after_s * signal.rate_hz) + np.arange(len(signal.samples))
        times_us = sample_numbers * (1e6 / signal.rate_hz)
    else:
        times_us = round(after_s * 1e6) + signal.times_s * 1e6
    samples, times_us = signal.samples, np.rint(times_us).astype(np.int64)
    if recording.sample_count:
        samples, times_us = _new_rows(chunks, recording, samples, times_us)
    if not len(samples):
        return False
    recording.is_even = is_even
    recording.sample_count += len(samples)
    stretches_us = _merged_stretches(recording, times_us, layout)
    _update_measurements(recording, stretches_us, signal, layout)
    chunks.add(recording, samples, times_us)
    return True


def _new_rows(chunks: ChunkWriter, recording: Recording, samples: Array, times_us: Array) -> tuple[Array, Array]:
    """Return the samples that the recording lacks, and their times.

    A sample is a duplicate if a stored one has the same values and time. If the overlapping samples disagree instead,
    the chunk's date is taken to have jittered: duplicates are found by value alone, and the rest are moved clear.
    """
    tolerance_us = _SAME_TIME_PERIODS * 1e6 / recording.rate_hz
    firsts_us, lasts_us = recording.stretches_us.T
    overlaps_stretch = (lasts_us >= times_us[0] - tolerance_us) & (firsts_us <= times_us[-1] + tolerance_us)
    if not overlaps_stretch.any():
        return samples, times_us
    nearby = chunks.between(recording, int(times_us[0] - _MAX_SHIFT_US), int(times_us[-1] + _MAX_SHIFT_US))
    if nearby is None:
        return samples, times_us
    stored, stored_us = nearby

    # Compare each incoming sample with the stored one that is nearest in time.
    midpoints_us = (stored_us[1:] + stored_us[:-1]) / 2
    nearest = np.searchsorted(midpoints_us, times_us)
    apart_us = np.abs(stored_us[nearest] - times_us)
    is_equal = (np.abs(stored[nearest] - samples) < _SAME_VALUE_TOLERANCE).all(axis=1)
    is_duplicate = is_equal & (apart_us <= tolerance_us)
    is_new = ~is_duplicate
    # Just over half a period, so every sample that falls among stored ones counts.
    is_overlapping = apart_us <= 3 * tolerance_us
    disagrees = is_overlapping & ~is_equal

    most_disagree = disagrees.sum() > max(2, is_overlapping.sum() / 2)
    # A sample with a timestamp of its own may fit between two stored ones. On an even grid, none can.
    any_collides = (disagrees & (recording.is_even | (apart_us == 0))).any()
    if most_disagree or any_collides:
        is_stored_nearby = np.isin(_fingerprints(samples), _fingerprints(stored))
        is_shifted_copy = is_stored_nearby[is_overlapping].mean() >= 0.5
        if is_shifted_copy:
            is_new = ~is_stored_nearby
        if is_new.any():
            return samples[is_new], _fit_between_stored(times_us[is_new], stored_us, 1e6 / recording.rate_hz)
    return samples[is_new], times_us[is_new]


def _fit_between_stored(times_us: Array, stored_us: Array, period_us: float) -> Array:
    """Return new samples' times, shifted and if need be squeezed into the free interval between stored samples.

    Raise `Conflict` if they overlap the stored samples by more than clock jitter can explain.
    """
    first_us, last_us = times_us[[0, -1]].tolist()
    span_us = last_us - first_us
    next_stored = np.searchsorted(stored_us, (first_us + last_us) / 2)
    free_from_us = stored_us[next_stored - 1] + period_us if next_stored else -np.inf
    free_until_us = stored_us[next_stored] - period_us if next_stored < len(stored_us) else np.inf
    fitted_span_us = min(span_us, free_until_us - free_from_us)
    shift_us = max(free_from_us - first_us, last_us - free_until_us)
    # A chunk is never moved past its own middle, nor squeezed to under half its length.
    is_moved_too_far = shift_us > min(_MAX_SHIFT_US, span_us / 2 + period_us)
    is_squeezed_too_much = fitted_span_us < span_us / 2 or fitted_span_us < 0
    if is_moved_too_far or is_squeezed_too_much:
        raise Conflict(
            "session_conflict",
            "The session has other samples at these times. Give each chunk its own started_at, or timestamps "
            "that run on through the session, and each session a key of its own.",
        )
    start_us = min(max(first_us, free_from_us), free_until_us - fitted_span_us)
    scale = fitted_span_us / max(1, span_us)
    return np.rint(start_us + (times_us - first_us) * scale).astype(np.int64)


def _fingerprints(rows: Array) -> Array:
    """Return one number for each row, a weighted sum of its channels, so that `np.isin` can match whole rows."""
    weights = np.sqrt(np.arange(2, rows.shape[1] + 2))
    return rows.astype(np.float64) @ weights


def _merged_stretches(recording: Recording, times_us: Array, layout: Layout) -> Array:
    """Return the first and last time (stretches, 2) of each stretch between gaps, once these times are added."""
    rows_after_gaps = gaps_in(times_us / 1e6, layout.sensor).tolist()
    boundaries = [0, *rows_after_gaps, len(times_us)]
    first_and_last_rows = np.array([(first, end - 1) for first, end in pairwise(boundaries)])
    added_us = times_us[first_and_last_rows]
    if not recording.packed_stretches:
        return added_us
    all_us = np.concatenate([recording.stretches_us, added_us])
    firsts_us, lasts_us = all_us[np.argsort(all_us[:, 0], kind="stable")].T
    # One stretch may lie inside another, so each ends at the latest time so far.
    lasts_us = np.maximum.accumulate(lasts_us)
    # The 0.1 microseconds allow for rounding.
    max_step_us = longest_step_s(layout.sensor) * 1e6 + 0.1
    return np.column_stack(_bridge(firsts_us, lasts_us, max_step_us))


def _bridge(firsts_us: Array, lasts_us: Array, max_step_us: float) -> tuple[Array, Array]:
    """Join the sorted stretches that are at most `max_step_us` apart. Return the new first and last times."""
    breaks = np.flatnonzero(firsts_us[1:] - lasts_us[:-1] > max_step_us)
    return firsts_us[np.append(0, breaks + 1)], lasts_us[np.append(breaks, -1)]


def _update_measurements(recording: Recording, stretches_us: Array, signal: Signal, layout: Layout) -> None:
    """Bring a recording's rate, length and number of windows up to date with its stretches."""
    if len(stretches_us) > MAX_GAPS:
        raise TooLarge("too_long", f"A recording may have {MAX_GAPS:,} gaps. Split it into sessions.")
    spans_s = (stretches_us[:, 1] - stretches_us[:, 0]) / 1e6
    has_earlier_samples = recording.sample_count > len(signal.samples)
    if not recording.is_even and has_earlier_samples and spans_s.any():
        # Each stretch has one step fewer than it has samples.
        step_count = recording.sample_count - len(spans_s)
        recording.rate_hz = step_count / float(spans_s.sum())
    recording.packed_stretches = stretches_us.astype("<i8").tobytes()
    first_to_last_s = float(stretches_us[-1, 1] - stretches_us[0, 0]) / 1e6
    recording.duration_s = round(first_to_last_s + 1 / recording.rate_hz, 6)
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
    firsts_us, lasts_us = _bridge(firsts_us, lasts_us, max_step_us)
    spans_us = lasts_us - firsts_us
    return bool(spans_us.max() >= layout.window_s * 1e6)
