"""Augmenting motion windows: the same movement with the sensor rotated, and at another speed and size."""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import MotionSensor
from kinetune_ml.signals.rotations import random_rotations


@dataclass(frozen=True)
class Augmentation:
    """The limits of the random changes that are made to a window."""

    #: The largest rotation.
    degrees: float
    #: The largest change in the log of the speed.
    speed: float = 0
    #: The largest change in the log of the movement's size. The posture keeps its size.
    size: float = 0
    #: Under 1, only this share of the window is used, played back and forth. A slow exercise then teaches each of its
    #: phases alone, as a later window may show them.
    part: float = 1

    def apply(self, windows: Array, sensor: MotionSensor, rng: np.random.Generator) -> Array:
        """Return one randomly changed copy of each window (n, time, channels)."""
        count, steps, _ = windows.shape
        if self.speed or self.part < 1:
            windows = _interpolate(windows, self._draw_times(count, steps, rng))
        rotations = random_rotations(sensor, self.degrees * np.sqrt(rng.random(count)), rng)
        sizes = np.exp(rng.uniform(-self.size, self.size, (count, 1, 1))).astype(np.float32)
        means = np.full((1, steps), 1 / steps, np.float32) @ windows
        return windows @ (sizes * rotations) + means @ ((1 - sizes) * rotations)

    def _draw_times(self, count: int, steps: int, rng: np.random.Generator) -> Array:
        """Return the fractional step of the original that each step of each copy shows: (count, steps)."""
        speeds = np.exp(rng.uniform(-self.speed, self.speed, (count, 1)))
        times = np.arange(steps) * speeds + rng.random((count, 1)) * (steps - 1) * (1 - speeds)
        span = self.part * (steps - 1)
        back_and_forth = span - np.abs(span - times % (2 * span))
        return back_and_forth + rng.random((count, 1)) * (steps - 1 - span)


def _interpolate(windows: Array, times: Array) -> Array:
    """Return each window's values at its own fractional steps, by linear interpolation."""
    count, steps, _ = windows.shape
    before = np.minimum(times.astype(int), steps - 2)
    flat = windows.reshape(count * steps, -1)
    rows = before + steps * np.arange(count)[:, None]
    early, late = flat.take(rows, axis=0), flat.take(rows + 1, axis=0)
    return early + (late - early) * (times - before)[..., None].astype(np.float32)


@dataclass(frozen=True)
class CopyKind:
    """A recipe for augmented copies. `speed`, `size` and `part` are as in `Augmentation`."""

    #: The largest rotation, as a share of the degrees that the caller allows.
    rotation: float = 1
    speed: float = 0
    size: float = 0
    part: float = 1
    #: The weight of such a copy of a support window, relative to the other copies.
    weight: float = 1


def augment(
    windows: Array,
    count: int,
    kinds: tuple[CopyKind, ...],
    degrees: float,
    sensor: MotionSensor,
    rng: np.random.Generator,
) -> Array:
    """Return the windows, followed by `count` augmented copies of them all, in the order of `copies_by_kind`."""
    parts = [windows]
    for kind, copies in copies_by_kind(count, kinds).items():
        augmentation = Augmentation(kind.rotation * degrees, kind.speed, kind.size, kind.part)
        parts.append(augmentation.apply(np.tile(windows, (copies, 1, 1)), sensor, rng))
    return np.concatenate(parts)


def copies_by_kind(count: int, kinds: tuple[CopyKind, ...]) -> Counter[CopyKind]:
    """Deal `count` copies to the kinds in turn, and return how many each gets."""
    return Counter(islice(cycle(kinds), count))
