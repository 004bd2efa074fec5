"""Holds: stillness in one posture, and the ways into it and out of it that tell it from rest."""

from dataclasses import dataclass

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.sessions.movement import REST, Movement
from kinetune_ml.warping.distances import dtw_matrix

#: The stillness of a 5 s hold lasts about 4 s, since `Movement.spread` sees the movement on either side.
SHORTEST_S = 3
#: Longer stillness is rest.
LONGEST_S = 180
#: A way in or out is this much of the movement, in this many steps.
WAY_S = 4
_WAY_STEPS = 16
#: A way is shown if the posture changes by this many g on it.
_LEAST_CHANGE = 0.15
#: A wobble this short does not end a hold, if it ends this many g from where it began.
_LONGEST_WOBBLE_S = 3
_SAME_POSTURE = 0.12
#: A hold may tremble this many times as much as it did at enrolment.
_TREMOR = 2.5
#: Two ways are alike if their distance is under this share of the enrolled one's size.
_LIKE_WAY = 0.5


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


def is_like_way(way: Array, enrolled: Array) -> bool:
    """Whether a way in or out is as it was at enrolment. If none was shown then, any change of posture will do."""
    if not len(way) or not len(enrolled):
        return bool(len(way))
    [[distance]] = dtw_matrix(way[None], enrolled[None], band=_WAY_STEPS // 2)
    return bool(distance < _LIKE_WAY * np.linalg.norm(enrolled))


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
