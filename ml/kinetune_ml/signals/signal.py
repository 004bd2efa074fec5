"""Samples and their times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals import clocks

#: A week. Timestamps that span more are probably not in seconds.
MAX_SPAN_S = 7 * 86_400
#: Far above any wearable's rate.
MAX_RATE_HZ = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Signal:
    """Samples (time, channels) in float32, taken `rate_hz` times a second.

    `timestamps` holds seconds since the first sample, always increasing, and `rate_hz` is then the
    measured rate. It is `None` for an evenly sampled signal. `clock_s` is what the device's clock read at
    the first sample. Build one with `Signal.of`.
    """

    samples: Array
    rate_hz: float
    timestamps: Array | None = None
    clock_s: float = 0

    @classmethod
    def of(cls, samples: ArrayLike, *, rate_hz: float | None = None, timestamps: ArrayLike | None = None) -> "Signal":
        """Validate samples and their times. `timestamps`, in seconds from any origin, take priority over `rate_hz`."""
        rows = _validate_rows(samples)
        if timestamps is not None:
            times_us = np.rint(_validate_times(timestamps, len(rows)) * 1e6)
            rows, times_us = clocks.repair_times(rows, times_us)
            if times_us[-1] - times_us[0] > MAX_SPAN_S * 1e6:
                raise InputError("bad_times", "The timestamps span more than a week. Are they in seconds?")
            return cls.timed(rows, times_us)
        if rate_hz is None:
            raise InputError("no_times", "The signal has no times. Give rate_hz, or timestamps in seconds.")
        return cls(rows, _validate_rate(rate_hz))

    @classmethod
    def timed(cls, rows: Array, times_us: Array) -> "Signal":
        """Build a signal from validated rows and increasing times in whole microseconds, measuring its rate."""
        # A lone sample has no rate. It can only be a chunk of a session, which measures its own.
        measured_hz = 1e6 / max(clocks.period_us(times_us), 1) if len(rows) > 1 else MAX_RATE_HZ
        return cls(rows, _validate_rate(measured_hz), (times_us - times_us[0]) / 1e6, float(times_us[0]) / 1e6)

    def between(self, start_s: float, end_s: float) -> "Signal":
        """Return the samples from one time up to another, counted from the first sample. The span must hold some."""
        rows = slice(*np.searchsorted(self.times_s, [start_s - 1e-9, end_s - 1e-9]))
        if self.timestamps is None:
            return Signal.of(self.samples[rows], rate_hz=self.rate_hz)
        return Signal.of(self.samples[rows], timestamps=self.clock_s + self.timestamps[rows])

    @cached_property
    def times_s(self) -> Array:
        return np.arange(len(self.samples)) / self.rate_hz if self.timestamps is None else self.timestamps

    @cached_property
    def peak(self) -> float:
        """The largest absolute value."""
        return float(max(self.samples.max(), -self.samples.min()))

    @property
    def duration_s(self) -> float:
        """The time from the first sample to the end of the last one's period."""
        if self.timestamps is None:
            return len(self.samples) / self.rate_hz
        return float(self.timestamps[-1]) + 1 / self.rate_hz

    def __repr__(self) -> str:
        return f"Signal({self.duration_s:.2f} s, {self.samples.shape[1]} channels, {self.rate_hz:.4g} Hz)"


def require_finite(values: Array, name: str) -> None:
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0][0]
        raise InputError("not_finite", f"{name}[{row}] holds NaN or infinity. Use finite numbers only.")


def _validate_rows(samples: ArrayLike) -> Array:
    try:
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(samples, dtype=np.float32)
    except (ValueError, TypeError):
        raise InputError("ragged_rows", "Samples must be rows of numbers, all of one length.") from None
    if len(rows) == 0:
        raise InputError("too_short", "The signal is too short: it has no samples.")
    if rows.ndim < 2:
        raise InputError("wrong_channels", f"Expected samples of shape (time, channels), got {rows.shape}.")
    require_finite(rows, "samples")
    return rows.reshape(len(rows), -1)


def _validate_rate(rate_hz: float) -> float:
    if not 0 < rate_hz <= MAX_RATE_HZ:
        raise InputError("bad_times", f"The rate must be above 0 and at most {MAX_RATE_HZ:,} Hz.")
    return float(rate_hz)


def _validate_times(timestamps: ArrayLike, count: int) -> Array:
    times = np.asarray(timestamps, dtype=np.float64)
    if times.shape != (count,):
        raise InputError("bad_times", f"Expected {count} timestamps, one per sample, got {times.size}.")
    require_finite(times, "timestamps")
    if np.abs(times).max() > 1e12:
        raise InputError("bad_times", "The timestamps are too large to be seconds.")
    return times
