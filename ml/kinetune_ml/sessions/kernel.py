"""The compiled parts of analysis: the best path through labels, and fitting a cycle to a movement.

A cycle's `shape` is (phases, channels), and the movement's `rows` are (time, channels).
"""

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import given

#: How many phases a step of time may advance, and what each choice costs. The usual is 2; 0 is a pause.
_ADVANCE_COSTS = (0.03, 0.08, 0.0, 0.08, 0.4)
_ENTRY_COST = 3.0
#: The most that one step can lose.
_WORST = 2.5
_ROWS, _VALUES, _INDICES = given(types.float64, 2), given(types.float64, 1), given(types.intp, 1)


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


@njit(nogil=True, cache=True, fastmath=True)
def _powers(rows: Array) -> Array:
    powers = np.zeros(len(rows))
    for t in range(len(rows)):
        for channel in range(rows.shape[1]):
            powers[t] += rows[t, channel] ** 2
    return powers


@njit(nogil=True, cache=True)
def _traced(advanced: Array, left_from: Array, phase: int) -> tuple[Array, Array]:
    """Follow the choices back from the last step's `phase`."""
    steps, phases = advanced.shape
    path, advances = np.empty(steps, np.intp), np.zeros(steps, np.intp)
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


@njit(types.UniTuple(types.intp[::1], 2)(_ROWS, _ROWS, _VALUES), nogil=True, cache=True, fastmath=True)
def follow_cycle(rows: Array, shape: Array, tolls: Array) -> tuple[Array, Array]:
    """At each time, the phase of the cycle, or -1 outside it; and how many phases that advanced.

    For each two phases passed, a step earns its own power, up to about the cycle's, less its squared distance from
    the cycle and its toll. So rest earns nothing, and a pause costs whatever movement there is during it.
    """
    steps, phases, most = len(rows), len(shape), len(_ADVANCE_COSTS) - 1
    power, movement, by_channel = _powers(shape), _powers(rows), shape.T.copy()
    scale = power.mean() + 1e-12
    # `before` begins with the cycle's last phases, so that the loop over phases need not wrap, and is vectorised.
    inside, before, rewards = np.full(phases, -1e30), np.empty(most + phases), np.empty(phases)
    advanced, left_from = np.empty((steps, phases), np.int8), np.full(steps, -1, np.intp)
    outside, last = 0.0, 0
    for t in range(steps):
        for phase in range(phases):
            before[most + phase] = inside[phase]
            rewards[phase] = min(movement[t], max(power[phase], scale)) - movement[t] - power[phase]
        for phase in range(most):
            before[phase] = inside[phases - most + phase]
        for channel in range(rows.shape[1]):
            for phase in range(phases):
                rewards[phase] += 2 * rows[t, channel] * by_channel[channel, phase]
        pause = min(movement[t] / scale, _WORST)
        for phase in range(phases):
            reward = max(rewards[phase] / scale, -_WORST) - tolls[t]
            best, choice = outside - _ENTRY_COST + reward, -1
            for advance in range(most + 1):
                earned = reward * advance / 2 if advance else -pause
                total = before[np.uintp(most + phase - advance)] + earned - _ADVANCE_COSTS[advance]
                best, choice = max(best, total), advance if total > best else choice
            inside[phase], advanced[t, phase] = best, choice
        if before[most + last] > outside:
            outside, left_from[t] = before[most + last], last
        last = int(inside.argmax())
    return _traced(advanced, left_from, last if inside[last] > outside else -1)


@njit(types.float64(_ROWS, _ROWS, _INDICES, _INDICES), nogil=True, cache=True, fastmath=True)
def explained(rows: Array, shape: Array, phases: Array, advances: Array) -> float:
    """The share of the rows' power that the cycle accounts for.

    It is capped, so that one jolt, or another movement at the edge, cannot outweigh the cycles.
    """
    cap, before, after = 3 * _powers(shape).mean(), 0.0, 0.0
    for t in range(len(rows)):
        whole = left = 0.0
        for channel in range(rows.shape[1]):
            whole += rows[t, channel] ** 2
            left += (rows[t, channel] - shape[phases[t], channel]) ** 2
        before, after = before + min(whole, cap), after + min(left if advances[t] else whole, cap)
    return 1 - after / (before + 1e-12)


@njit(types.float64[:, ::1](_ROWS, _INDICES, _ROWS), nogil=True, cache=True, fastmath=True)
def averaged(rows: Array, phases: Array, before: Array) -> Array:
    """A shape from the rows at each phase, and at half weight those next to it. `before` fills in where none is."""
    shape, weights = before.copy(), np.full(len(before), 0.1)
    for t in range(len(rows)):
        for apart in range(-1, 2):
            phase, weight = (phases[t] + apart) % len(shape), 1 - abs(apart) / 2
            weights[phase] += weight
            for channel in range(rows.shape[1]):
                shape[phase, channel] += (rows[t, channel] - shape[phase, channel]) * weight / weights[phase]
    return shape


@njit(types.float64[:, ::1](_ROWS, _VALUES), nogil=True, cache=True, fastmath=True)
def sampled(rows: Array, at: Array) -> Array:
    """Straight lines between the rows, read at fractional row numbers."""
    found = np.empty((len(at), rows.shape[1]))
    for t in range(len(at)):
        place = min(max(at[t], 0), len(rows) - 1)
        early, late = int(place), min(int(place) + 1, len(rows) - 1)
        for channel in range(rows.shape[1]):
            found[t, channel] = rows[early, channel] + (rows[late, channel] - rows[early, channel]) * (place - early)
    return found
