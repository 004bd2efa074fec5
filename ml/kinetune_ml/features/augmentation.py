"""The same movement on another day: the sensor turned, and the person faster, slower, or moving further."""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import MotionSensor
from kinetune_ml.signals.rotations import random_rotations


@dataclass(frozen=True)
class Augmentation:
    """The most that a copy is turned, and the most that the logs of its speed and of its size change.

    With `part` under 1, a copy is so much of the window, played back and forth. A slow exercise then teaches each
    of its phases alone, as a later window may show them.
    """

    degrees: float
    speed: float = 0
    size: float = 0
    part: float = 1

    def apply(self, windows: Array, sensor: MotionSensor, rng: np.random.Generator) -> Array:
        count, steps, _ = windows.shape
        if self.speed or self.part < 1:
            factors, span = np.exp(rng.uniform(-self.speed, self.speed, (count, 1))), self.part * (steps - 1)
            at = np.arange(steps) * factors + rng.random((count, 1)) * (steps - 1) * (1 - factors)
            at = span - np.abs(span - at % (2 * span)) + rng.random((count, 1)) * (steps - 1 - span)
            before = np.minimum(at.astype(int), steps - 2)
            rows, flat = before + steps * np.arange(count)[:, None], windows.reshape(count * steps, -1)
            early, late = flat.take(rows, axis=0), flat.take(rows + 1, axis=0)
            windows = early + (late - early) * (at - before)[..., None].astype(np.float32)
        turns = random_rotations(sensor, self.degrees * np.sqrt(rng.random(count)), rng)
        sizes = np.exp(rng.uniform(-self.size, self.size, (count, 1, 1))).astype(np.float32)
        means = np.full((1, steps), 1 / steps, np.float32) @ windows
        return windows @ (sizes * turns) + means @ ((1 - sizes) * turns)


@dataclass(frozen=True)
class CopyKind:
    """A `Augmentation` whose `turn` is a share of the most degrees, and the weight of a support copy made so."""

    turn: float = 1
    speed: float = 0
    size: float = 0
    part: float = 1
    weight: float = 1


def augment(
    windows: Array,
    count: int,
    kinds: tuple[CopyKind, ...],
    degrees: float,
    sensor: MotionSensor,
    rng: np.random.Generator,
) -> Array:
    """The windows, then `count` rounds of copies of them, in the order of `copies_by_kind`."""
    parts = [windows]
    for kind, rounds in copies_by_kind(count, kinds).items():
        variation = Augmentation(kind.turn * degrees, kind.speed, kind.size, kind.part)
        parts.append(variation.apply(np.tile(windows, (rounds, 1, 1)), sensor, rng))
    return np.concatenate(parts)


def copies_by_kind(count: int, kinds: tuple[CopyKind, ...]) -> Counter[CopyKind]:
    return Counter(islice(cycle(kinds), count))
