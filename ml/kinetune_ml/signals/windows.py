"""Cutting a signal into the windows that methods work on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Layout, Sensor
from kinetune_ml.signals.resampling import longest_step_s, resample
from kinetune_ml.signals.signal import Signal

#: Limb movement has little energy above 5 Hz, so 10 Hz is the lowest rate that can describe it.
_MIN_RATE_HZ = 10


@dataclass(frozen=True, eq=False)
class Windows:
    """Overlapping windows over one resampled signal. They are copied out only on request."""

    samples: Array
    offsets: list[int]
    length: int
    start_s: Array

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, which: slice) -> Array:
        """Copy out some of the windows, as (n, time, channels)."""
        return np.array([self.samples[at : at + self.length] for at in self.offsets[which]])


def as_signal(signal: Signal | ArrayLike, sensor: Sensor) -> Signal:
    """Return a `Signal`. A bare array is taken to be evenly sampled at the sensor's rate."""
    return signal if isinstance(signal, Signal) else Signal.of(signal, rate_hz=sensor.rate_hz)


def require_width(signal: Signal, sensor: Sensor) -> None:
    if (found := signal.samples.shape[1]) != sensor.width:
        raise InputError("wrong_channels", f"Expected {sensor.width} channels in each row, got {found}.")


def cut_windows(signal: Signal | ArrayLike, layout: Layout) -> Windows:
    """Resample a signal and cut it into one or more windows, none of which spans a gap."""
    sensor, length = layout.sensor, layout.window_samples
    signal = as_signal(signal, sensor)
    require_suitable(signal, sensor)

    pieces, offsets, start_s = [], [], []
    filled = 0
    for stretch in resample(signal, sensor, shortest=length):
        starts = range(0, len(stretch.samples) - length + 1, layout.hop_samples)
        pieces.append(stretch.samples)
        offsets += [filled + each for each in starts]
        start_s += [stretch.start_s + each / sensor.rate_hz for each in starts]
        filled += len(stretch.samples)
    if not pieces:
        raise too_short_error(signal.duration_s, layout)
    return Windows(pieces[0] if len(pieces) == 1 else np.concatenate(pieces), offsets, length, np.array(start_s))


def windows_in(samples: int, layout: Layout) -> int:
    """Return how many windows fit in so many gap-free samples at the sensor's rate."""
    return max(0, (samples - layout.window_samples) // layout.hop_samples + 1)


def too_short_error(duration_s: float, layout: Layout) -> InputError:
    """Return the error for a signal that holds no whole window."""
    return InputError(
        "too_short",
        f"The signal is too short: it lasts {duration_s:.2f} s, and a window needs "
        f"{layout.window_s:g} s with no gap over {longest_step_s(layout.sensor):g} s.",
    )


def require_suitable(signal: Signal, sensor: Sensor) -> None:
    """Refuse a signal whose channels, range or rate do not suit the sensor."""
    require_width(signal, sensor)
    if signal.peak > sensor.largest_value:
        raise InputError(
            "out_of_range", f"A sample is beyond ±{sensor.largest_value:g}, which no such sensor measures."
        )
    lowest_hz = min(_MIN_RATE_HZ, sensor.rate_hz)
    if signal.rate_hz < 0.9 * lowest_hz and len(signal.samples) > 3:
        raise InputError(
            "rate_too_low",
            f"The rate is too low: {signal.rate_hz:.3g} Hz, where at least {lowest_hz:g} Hz is needed. "
            "Timestamps must be in seconds.",
        )
