"""The recent samples of a session that arrives in chunks, on one clock."""

from collections.abc import Iterator

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Sensor
from kinetune_ml.signals.signal import Signal

#: A chunk may begin this much before the last one ended, as rows that shared a timestamp do once they are spread.
_MAX_OVERLAP_US = 250_000
#: A long chunk is processed this many rows at a time, so that no array of its size is made.
_PIECE_ROWS = 16_384


class SessionClock:
    """Gives each sample its time, in whole microseconds since the first, however the samples are cut into chunks."""

    def __init__(self) -> None:
        self.last_us = -1
        #: What the device's clock read at time 0.
        self._origin_us: int | None = None
        #: The current run of chunks without timestamps, as (their rate, the first one's time, their samples).
        self._even_run: tuple[float, int, int] | None = None

    def assign_times(self, chunk: Signal) -> Iterator[tuple[Array, Array]]:
        """Yield the chunk's samples and times in pieces. A chunk without timestamps follows on from the last."""
        next_us = self.last_us + round(1e6 / chunk.rate_hz) if self.last_us >= 0 else 0
        if chunk.timestamps is None:
            start_us, count = next_us, 0
            if self._even_run and self._even_run[0] == chunk.rate_hz:
                _, start_us, count = self._even_run
            self._even_run = chunk.rate_hz, start_us, count + len(chunk.samples)
        else:
            clock_us = round(chunk.clock_s * 1e6)
            origin_us = clock_us - next_us if self._origin_us is None else self._origin_us
            if clock_us - origin_us < self.last_us - _MAX_OVERLAP_US:
                raise InputError(
                    "bad_times", "A chunk begins before the last one ended. Feed them in order, on one running clock."
                )
            self._origin_us, self._even_run = origin_us, None
            start_us = clock_us - origin_us
        for first in range(0, len(chunk.samples), _PIECE_ROWS):
            samples = chunk.samples[first : first + _PIECE_ROWS]
            rows = np.arange(len(samples))
            if chunk.timestamps is None:
                times_s = (count + first + rows) / chunk.rate_hz
            else:
                times_s = chunk.timestamps[first : first + _PIECE_ROWS]
            times_us = start_us + np.rint(times_s * 1e6).astype(np.int64)
            times_us = np.maximum(times_us, self.last_us + 1 + rows)
            self.last_us = int(times_us[-1])
            yield samples, times_us


class SampleBuffer:
    """The samples that the tracker has not settled yet, with their times."""

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._samples = [np.empty((0, sensor.width), np.float32)]
        self._times_us = [np.empty(0, np.int64)]

    def add(self, samples: Array, times_us: Array) -> None:
        # The caller may fill the same array with the next chunk.
        self._samples.append(samples.copy())
        self._times_us.append(times_us)

    def drop_before(self, time_s: float) -> None:
        samples, times_us = self._concatenate()
        first = np.searchsorted(times_us, time_s * 1e6)
        self._samples, self._times_us = [samples[first:].copy()], [times_us[first:].copy()]

    def signal(self, until_s: float) -> Signal | None:
        """Return the samples before a time, if there are several. Its `clock_s` is the time of the first."""
        samples, times_us = self._concatenate()
        end = np.searchsorted(times_us, until_s * 1e6)
        if end < 3:
            return None
        if np.abs(np.diff(times_us[:end]) - 1e6 / self._sensor.rate_hz).max() <= 1:
            return Signal(samples[:end], self._sensor.rate_hz, clock_s=float(times_us[0]) / 1e6)
        return Signal.timed(samples[:end], times_us[:end])

    def _concatenate(self) -> tuple[Array, Array]:
        if len(self._samples) > 1:
            self._samples, self._times_us = [np.concatenate(self._samples)], [np.concatenate(self._times_us)]
        return self._samples[0], self._times_us[0]
