"""The two compiled searches: the best path through labels, and through the phases of a cycle."""

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array

#: How many phases a step of time may advance, and what each choice costs. The usual is 2; 0 is a pause.
_ADVANCE_COSTS = np.array([0.03, 0.08, 0, 0.08, 0.4])


@njit(types.intp[::1](types.float64[:, ::1], types.float64[:, ::1]), nogil=True, cache=True)
def best_path(scores: Array, switch_costs: Array) -> Array:
    """Viterbi's states, for `scores` (time, states) and `switch_costs` (states, states)."""
    total, came_from = scores[0].copy(), np.zeros(scores.shape, np.intp)
    for t in range(1, len(scores)):
        before = total.copy()
        for state in range(len(total)):
            came_from[t, state] = best = np.argmax(before - switch_costs[state])
            total[state] = before[best] - switch_costs[state, best] + scores[t, state]
    path = np.empty(len(scores), np.intp)
    path[-1] = np.argmax(total)
    for t in range(len(scores) - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path


@njit(
    types.Tuple((types.intp[::1], types.intp[::1]))(types.float64[:, ::1], types.float64[::1], types.float64),
    nogil=True,
    cache=True,
)
def follow_cycle(rewards: Array, movement: Array, entry_cost: float) -> tuple[Array, Array]:
    """At each time, the phase of the cycle, or -1 outside it; and how many phases that advanced.

    `rewards` (time, phases) are earned for each two phases passed, so standing still earns nothing. A pause costs
    the `movement` (time,) that there is during it.
    """
    steps, phases = rewards.shape
    inside, outside = np.full(phases, -np.inf), 0.0
    advanced, left_from = np.empty((steps, phases), np.int8), np.full(steps, -1, np.intp)
    for t in range(steps):
        before = inside.copy()
        for phase in range(phases):
            best, choice = outside - entry_cost + rewards[t, phase], -1
            for advance in range(len(_ADVANCE_COSTS)):
                earned = rewards[t, phase] * advance / 2 if advance else -movement[t]
                total = before[phase - advance] + earned - _ADVANCE_COSTS[advance]
                if total > best:
                    best, choice = total, advance
            inside[phase], advanced[t, phase] = best, choice
        if before.max() > outside:
            outside, left_from[t] = before.max(), np.argmax(before)
    path, advances = np.empty(steps, np.intp), np.zeros(steps, np.intp)
    phase = int(np.argmax(inside)) if inside.max() > outside else -1
    for t in range(steps - 1, -1, -1):
        path[t] = phase
        if phase < 0:
            phase = left_from[t]
        elif advanced[t, phase] < 0:
            advances[t], phase = 2, -1
        else:
            advances[t] = advanced[t, phase]
            phase = (phase - advances[t]) % phases
    return path, advances
