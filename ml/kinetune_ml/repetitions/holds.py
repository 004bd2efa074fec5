"""Holds: stillness in one posture. The transitions into and out of the posture tell a hold from rest."""

from dataclasses import dataclass

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.movement import REST_SPREAD_G, Movement

#: The stillness of a 5 s hold lasts about 4 s, since `Movement.spread` sees the movement on either side.
SHORTEST_S = 3
#: Longer stillness is rest.
LONGEST_S = 180
#: A transition is this much of the movement before or after the stillness.
TRANSITION_S = 5
#: It is averaged down to this many steps.
_TRANSITION_STEPS = 16
#: It counts only if the posture changes by this much during it.
_MIN_CHANGE_G = 0.15
#: A wobble of up to this long does not end a hold, if the posture is the same afterwards.
_MAX_WOBBLE_S = 3
#: Two postures this close are the same.
_SAME_POSTURE_G = 0.12
#: A hold may tremble this many times as much as it did at enrolment.
_MAX_TREMOR_RATIO = 2.5
#: Two transitions match if their cosine is above this.
_MIN_COSINE = 0.6
#: They are compared only if their sizes are within this ratio.
_MAX_SIZE_RATIO = 3
#: A recording is of nothing but a hold if that fills this share of it.
_MIN_HOLD_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Stillness:
    """A span of stillness, with the transitions into it and out of it.

    `way_in` and `way_out` (steps, axes) are offsets from the posture, and both run away from it in time. Each is empty
    if the movement begins or ends without leaving the posture.
    """

    start_s: float
    end_s: float
    way_in: Array
    way_out: Array

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def has_both_transitions(self) -> bool:
        return bool(len(self.way_in) and len(self.way_out))


def find_stillness(movement: Movement, enrolled_spread: float = 0) -> list[Stillness]:
    """Return the spans of stillness in one posture that are long enough for a hold."""
    spans: list[tuple[float, float]] = []
    for start_s, end_s in movement.spans(movement.spread < max(REST_SPREAD_G, _MAX_TREMOR_RATIO * enrolled_spread), 0):
        if spans and start_s - spans[-1][1] <= _MAX_WOBBLE_S:
            before = _posture(movement, max(spans[-1][0], spans[-1][1] - 1), spans[-1][1])
            if np.linalg.norm(_posture(movement, start_s, min(end_s, start_s + 1)) - before) < _SAME_POSTURE_G:
                start_s = spans.pop()[0]
        spans.append((start_s, end_s))
    return [describe_stillness(movement, *span) for span in spans if span[1] - span[0] >= SHORTEST_S]


def describe_stillness(movement: Movement, start_s: float, end_s: float) -> Stillness:
    """Return a span of stillness together with its two transitions."""
    axes = movement.series[:, : movement.axes]
    before = axes[movement.rows(start_s - TRANSITION_S, start_s)]
    after = axes[movement.rows(end_s, end_s + TRANSITION_S)]
    steps = round(TRANSITION_S * movement.rate_hz)
    way_in = _transition(before[::-1] - _posture(movement, start_s, start_s + 1), steps)
    way_out = _transition(after - _posture(movement, end_s - 1, end_s), steps)
    return Stillness(start_s, end_s, way_in, way_out)


def find_enrolled_hold(movement: Movement) -> Stillness:
    """Return the hold in an enrolment recording: the longest stillness, preferring one that is entered and left."""
    usual_spread = float(np.quantile(movement.spread, 0.25))
    opening = _posture(movement, 0, 0.5)

    def rank(span: Stillness) -> tuple[bool, float]:
        is_entered = np.linalg.norm(_posture(movement, span.start_s, span.end_s) - opening) > _SAME_POSTURE_G
        return bool(is_entered and len(span.way_out)), span.duration_s

    return max(
        find_stillness(movement, usual_spread), key=rank, default=describe_stillness(movement, 0, movement.duration_s)
    )


def count_matching_transitions(movement: Movement, hold: Stillness, enrolled: Stillness) -> int:
    """Return how many of a hold's two transitions match those at enrolment.

    If the enrolment was nothing but the hold, any change of posture will do, and so will another such recording.
    """
    if enrolled.has_both_transitions:
        return sum(cosine > _MIN_COSINE for cosine in transition_cosines(hold, enrolled))
    is_whole_recording = movement.start_s == 0 and movement.duration_s < min(
        LONGEST_S, hold.duration_s / _MIN_HOLD_SHARE
    )
    return 2 if is_whole_recording else bool(len(hold.way_in)) + bool(len(hold.way_out))


def transition_cosines(hold: Stillness, enrolled: Stillness) -> tuple[float, float]:
    """Return the cosine between the two transitions in, and that between the two transitions out.

    People differ from day to day in how far and how fast they move into a posture, but hardly in the direction. A
    transition that is missing, or of quite another size, scores 0.
    """

    def cosine(own: Array, other: Array) -> float:
        size, other_size = float(np.linalg.norm(own)), float(np.linalg.norm(other))
        is_comparable = other_size / _MAX_SIZE_RATIO < size < other_size * _MAX_SIZE_RATIO
        return float(np.vdot(own, other)) / (size * other_size) if is_comparable else 0

    return cosine(hold.way_in, enrolled.way_in), cosine(hold.way_out, enrolled.way_out)


def _posture(movement: Movement, start_s: float, end_s: float) -> Array:
    """Return the mean of the axes over a span, which is widened to one row if it is shorter."""
    first = min(movement.rows(start_s, end_s).start, len(movement.series) - 1)
    end = max(movement.rows(start_s, end_s).stop, first + 1)
    return (movement.totals[end] - movement.totals[first])[: movement.axes] / (end - first)


def _transition(offsets: Array, steps: int) -> Array:
    """Average a path down to a few steps, padding a short one with its last value. Too small a one is empty."""
    if not len(offsets):
        return offsets
    at = np.minimum(np.arange(8 * _TRANSITION_STEPS) * steps // (8 * _TRANSITION_STEPS), len(offsets) - 1)
    path = offsets[at].reshape(_TRANSITION_STEPS, 8, -1).mean(axis=1)
    return path if np.linalg.norm(path, axis=1).max() >= _MIN_CHANGE_G else path[:0]
