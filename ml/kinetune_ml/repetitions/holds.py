"""Holds: stillness in one posture, and the ways into it and out of it that tell it from rest."""

from dataclasses import dataclass

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.movement import REST, Movement

#: The stillness of a 5 s hold lasts about 4 s, since `Movement.spread` sees the movement on either side.
SHORTEST_S = 3
#: Longer stillness is rest.
LONGEST_S = 180
#: A way in or out is this much of the movement, in this many steps.
WAY_S = 5
_WAY_STEPS = 16
#: A way is shown if the posture changes by this many g on it.
_LEAST_CHANGE = 0.15
#: A wobble this short does not end a hold, if it ends this many g from where it began.
_LONGEST_WOBBLE_S = 3
_SAME_POSTURE = 0.12
#: A hold may tremble this many times as much as it did at enrolment.
_TREMOR = 2.5
#: Two ways are alike if their cosine is above this, and their sizes are within this ratio.
_LEAST_COSINE = 0.6
_MAX_SIZE_RATIO = 3
#: A recording is of nothing but a hold if that fills this share of it.
_LEAST_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Stillness:
    """`way_in` and `way_out` (steps, axes) lead away from the posture, and are relative to it.

    Each is empty if the movement begins or ends without leaving the posture.
    """

    start_s: float
    end_s: float
    way_in: Array
    way_out: Array

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def has_both_ways(self) -> bool:
        return bool(len(self.way_in) and len(self.way_out))


def still_spells(movement: Movement, enrolled_spread: float = 0) -> list[Stillness]:
    """Return the spells of stillness in one posture that are long enough for a hold."""
    spells: list[tuple[float, float]] = []
    for start_s, end_s in movement.spells(movement.spread < max(REST, _TREMOR * enrolled_spread), 0):
        if spells and start_s - spells[-1][1] <= _LONGEST_WOBBLE_S:
            before = _posture(movement, max(spells[-1][0], spells[-1][1] - 1), spells[-1][1])
            if np.linalg.norm(_posture(movement, start_s, min(end_s, start_s + 1)) - before) < _SAME_POSTURE:
                start_s = spells.pop()[0]
        spells.append((start_s, end_s))
    return [with_ways(movement, *spell) for spell in spells if spell[1] - spell[0] >= SHORTEST_S]


def with_ways(movement: Movement, start_s: float, end_s: float) -> Stillness:
    axes = movement.series[:, : movement.axes]
    before, after = axes[movement.rows(start_s - WAY_S, start_s)], axes[movement.rows(end_s, end_s + WAY_S)]
    steps = round(WAY_S * movement.rate_hz)
    way_in = _way(before[::-1] - _posture(movement, start_s, start_s + 1), steps)
    return Stillness(start_s, end_s, way_in, _way(after - _posture(movement, end_s - 1, end_s), steps))


def shown_hold(movement: Movement) -> Stillness:
    """Return the hold that an enrolment recording shows, as against the rest before, between and after."""
    usual_spread = float(np.quantile(movement.spread, 0.25))
    opening = _posture(movement, 0, 0.5)

    def merit(spell: Stillness) -> tuple[bool, float]:
        is_entered = np.linalg.norm(_posture(movement, spell.start_s, spell.end_s) - opening) > _SAME_POSTURE
        return bool(is_entered and len(spell.way_out)), spell.duration_s

    return max(still_spells(movement, usual_spread), key=merit, default=with_ways(movement, 0, movement.duration_s))


def count_like_ways(movement: Movement, hold: Stillness, enrolled: Stillness) -> int:
    """Return how many of a hold's ways in and out, 0 to 2, are as they were at enrolment.

    If the enrolment was nothing but the hold, any change of posture will do, and so will another such recording.
    """
    if enrolled.has_both_ways:
        return sum(cosine > _LEAST_COSINE for cosine in way_likeness(hold, enrolled))
    is_whole_recording = movement.start_s == 0 and movement.duration_s < min(LONGEST_S, hold.duration_s / _LEAST_SHARE)
    return 2 if is_whole_recording else bool(len(hold.way_in)) + bool(len(hold.way_out))


def way_likeness(hold: Stillness, enrolled: Stillness) -> tuple[float, float]:
    """Return the cosine between the two ways in, and that between the two ways out.

    People differ from day to day in how far and how fast they move into a posture, but hardly in the direction. A way
    that is missing, or of quite another size, scores 0.
    """

    def cosine(own: Array, other: Array) -> float:
        size, other_size = float(np.linalg.norm(own)), float(np.linalg.norm(other))
        is_comparable = other_size / _MAX_SIZE_RATIO < size < other_size * _MAX_SIZE_RATIO
        return float(np.vdot(own, other)) / (size * other_size) if is_comparable else 0

    return cosine(hold.way_in, enrolled.way_in), cosine(hold.way_out, enrolled.way_out)


def _posture(movement: Movement, start_s: float, end_s: float) -> Array:
    first = min(movement.rows(start_s, end_s).start, len(movement.series) - 1)
    end = max(movement.rows(start_s, end_s).stop, first + 1)
    return (movement.totals[end] - movement.totals[first])[: movement.axes] / (end - first)


def _way(offsets: Array, steps: int) -> Array:
    """Average a path down to a few steps. One that is cut short stays where it ended."""
    if not len(offsets):
        return offsets
    at = np.minimum(np.arange(8 * _WAY_STEPS) * steps // (8 * _WAY_STEPS), len(offsets) - 1)
    way = offsets[at].reshape(_WAY_STEPS, 8, -1).mean(axis=1)
    return way if np.linalg.norm(way, axis=1).max() >= _LEAST_CHANGE else way[:0]
