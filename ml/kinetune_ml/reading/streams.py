"""Streams: one instrument's samples from a table. Several can be merged onto one clock."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from kinetune_ml.errors import InputError
from kinetune_ml.reading.axes import Axes
from kinetune_ml.reading.table import Table
from kinetune_ml.reading.times import Clock
from kinetune_ml.signals.layout import Sensor
from kinetune_ml.signals.resampling import longest_step_s
from kinetune_ml.signals.signal import Signal

#: Instruments that were started together still begin and end up to this far apart.
_EDGE_S = 0.05


@dataclass(frozen=True, eq=False)
class Stream:
    """Some columns of a table, read on first use. They are timed by `clock`, or failing that by `rate_hz`."""

    table: Table
    axes: Axes
    clock: Clock | None
    rate_hz: float | None
    dates: tuple[datetime, ...] = ()
    file_name: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        own = [*([self.clock.name] if self.clock else []), *map(self.table.name, self.axes.columns)]
        return tuple(f"{self.file_name}: {name}" if self.file_name else name for name in own)

    @property
    def signal(self) -> Signal:
        return self._read[0]

    @property
    def skipped_rows(self) -> int:
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[Signal, int]:
        """The signal, and the number of rows that were skipped."""
        table = self.table
        with np.errstate(over="ignore"):
            samples = np.column_stack([table.numbers(column).astype(np.float32) for column in self.axes.columns])
        missing = np.isnan(samples)
        if not missing.any() and not (self.clock and np.isnan(self.clock.seconds).any()):
            return self._with_times(samples, np.ones(len(samples), bool)), 0
        # A blank line or a remark takes no time, but a row with a value missing does.
        is_row = table.cells.select(pl.any_horizontal(pl.all().str.contains(r"(?i)^\W*(\d|nan?\b|null)")))
        is_data = is_row.to_series().fill_null(False).to_numpy()
        is_complete = ~missing.any(axis=1) & is_data
        if self.clock:
            is_complete &= ~np.isnan(self.clock.seconds)
        return self._with_times(samples, is_complete, is_data), int(is_data.sum() - is_complete.sum())

    def _with_times(self, samples: np.ndarray, is_complete: np.ndarray, is_data: np.ndarray | None = None) -> Signal:
        """Build the signal from the complete rows. Without a clock, an incomplete data row still takes its time."""
        samples = samples if is_data is None else samples[is_complete]
        if self.clock:
            try:
                return Signal.of(samples, timestamps=self.clock.seconds[is_complete])
            except InputError as error:
                if error.code != "bad_times" or not self.rate_hz:
                    raise
        even = Signal.of(samples, rate_hz=self.rate_hz)
        if is_data is None or is_data.sum() == is_complete.sum():
            return even
        return Signal.of(samples, timestamps=(is_data.cumsum()[is_complete] - 1) / even.rate_hz)


def merge_on_one_clock(signals: list[Signal], sensor: Sensor) -> Signal:
    """Return the signals side by side, at the fastest one's times, leaving out where any of them has a gap."""
    if len(signals) == 1:
        return signals[0]
    # The first of those that are about as fast as any.
    top_rate_hz = max(each.rate_hz for each in signals)
    base = next(each for each in signals if 1.2 * each.rate_hz > top_rate_hz)
    times, is_covered, parts = base.times_s, np.ones(len(base.samples), bool), []
    for each in signals:
        own = each.times_s + (each.clock_s - base.clock_s)
        if np.array_equal(own, times):
            parts.append(each.samples)
            continue
        after = np.searchsorted(own, times)
        before_s, after_s = np.append(-np.inf, own)[after], np.append(own, np.inf)[after]
        nearest_s = np.minimum(times - before_s, after_s - times)
        is_covered &= (after_s - before_s <= longest_step_s(sensor)) | (nearest_s <= _EDGE_S)
        parts.append(np.column_stack([np.interp(times, own, channel) for channel in each.samples.T]))
    samples = np.hstack(parts, dtype=np.float32)
    if is_covered.all():
        return replace(base, samples=samples)
    if not is_covered.any():
        raise InputError("bad_times", "The sensors in this export were not recording at the same time.")
    return Signal.of(samples[is_covered], timestamps=base.clock_s + times[is_covered])
