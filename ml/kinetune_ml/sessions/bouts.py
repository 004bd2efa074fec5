"""Bouts: the stretches of a session in which a person did one of their activities.

Windows say what was done, roughly where. A repeated movement's own cycles then give its edges and its count.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.sessions.cycles import Cycles, find_cycles
from kinetune_ml.sessions.leads import LONGEST_PAUSE_S, Lead, joined
from kinetune_ml.sessions.movement import REST, Movement

_LEAST_REPETITIONS, _LIKE_TEMPO = 2.4, 1.6
#: How far inside the threshold for unknown a lead must lie: if nothing else vouches for it, and in any case.
_SURE, _LEAST_MARGIN = 1.5, 0.5


@dataclass(frozen=True)
class Bout:
    """A hold, or any movement that does not repeat, has no `repetitions` and no `tempo_s`, the seconds of one."""

    activity: str
    start_s: float
    end_s: float
    repetitions: int | None = None
    tempo_s: float | None = None


def find_bouts(leads: list[Lead], movement: Movement, window_s: float) -> list[Bout]:
    """The strongest leads go first, and what they claim is taken from the others."""
    free, bouts = np.ones(len(movement.series), bool), []
    waiting = sorted((each for each in joined(leads) if each.margin > _LEAST_MARGIN), key=lambda each: each.windows)
    while waiting:
        lead = waiting.pop()
        if (core := _longest_free(free, movement.rows(lead.start_s, lead.end_s))) is None:
            continue
        if core.stop - core.start < movement.rate_hz * min(window_s, lead.end_s - lead.start_s) / 2:
            continue
        rivals = [
            each for each in waiting if each.activity != lead.activity and each.windows > max(2, lead.windows / 2)
        ]
        grown = list(_grown(lead, core, _reach(core, free, rivals, movement, window_s), movement, window_s))
        for bout in grown:
            free[movement.rows(bout.start_s, bout.end_s)] = False
        bouts += grown
        if grown and (left := _longest_free(free, core)) and left.stop - left.start > 1.5 * window_s * movement.rate_hz:
            # The movement may have changed its form, or its pace. What is left counts only if it has cycles.
            waiting.append(replace(lead, windows=1))
    return list(_sets_joined(sorted(bouts, key=lambda each: each.start_s)))


def _longest_free(free: Array, rows: slice) -> slice | None:
    edges = np.flatnonzero(np.diff(free[rows], prepend=False, append=False)).reshape(-1, 2) + rows.start
    return slice(*edges[np.diff(edges).argmax()].tolist()) if len(edges) else None


def _reach(core: slice, free: Array, rivals: list[Lead], movement: Movement, window_s: float) -> slice:
    """How far a lead's cycles may be followed: a good way, but not into a bout, or deep into a rival's windows."""
    start_s, end_s = core.start / movement.rate_hz, core.stop / movement.rate_hz
    far_s = 3 * window_s + LONGEST_PAUSE_S
    before = [each.end_s - window_s / 2 for each in rivals if each.start_s < start_s]
    after = [each.start_s + window_s / 2 for each in rivals if each.end_s > end_s]
    rows = movement.rows(min(start_s, max([start_s - far_s, *before])), max(end_s, min([end_s + far_s, *after])))
    taken = np.flatnonzero(~free[rows]) + rows.start
    return slice(
        taken[taken < core.start].max(initial=rows.start - 1) + 1, taken[taken >= core.stop].min(initial=rows.stop)
    )


def _grown(lead: Lead, core: slice, reach: slice, movement: Movement, window_s: float) -> Iterator[Bout]:
    rate_hz = movement.rate_hz
    start_s, end_s, at_s = core.start / rate_hz, core.stop / rate_hz, reach.start / rate_hz
    cycles = find_cycles(movement.series[reach], rate_hz, slice(core.start - reach.start, core.stop - reach.start))
    if cycles is None:
        # Without cycles to vouch for it, a movement needs more windows than a still hold does.
        is_still = np.median(movement.spread[core]) < REST
        if (
            lead.windows >= 2 if is_still else lead.windows >= 4 and lead.margin > _SURE
        ) and end_s - start_s >= window_s:
            yield Bout(lead.activity, start_s, end_s)
        return
    for own in cycles.sets(LONGEST_PAUSE_S):
        bout = _counted(lead.activity, own, at_s)
        if own.count >= _LEAST_REPETITIONS and bout.start_s < end_s and bout.end_s > start_s:
            yield replace(bout, end_s=min(bout.end_s, reach.stop / rate_hz))


def _counted(activity: str, cycles: Cycles, at_s: float) -> Bout:
    start_s, end_s = at_s + float(cycles.times_s[0]), at_s + float(cycles.times_s[-1]) + cycles.step_s
    return Bout(activity, start_s, end_s, round(cycles.count), round(cycles.tempo_s, 2))


def _sets_joined(bouts: list[Bout]) -> Iterator[Bout]:
    """A set whose movement changed on the way is found in parts. A part at quite another tempo is not of it."""
    last = None
    for bout in bouts:
        is_near = last and last.activity == bout.activity and bout.start_s - last.end_s < LONGEST_PAUSE_S
        if last and is_near and last.tempo_s and bout.tempo_s:
            longer = max(last, bout, key=lambda each: each.end_s - each.start_s)
            repetitions = (last.repetitions or 0) + (bout.repetitions or 0)
            is_alike = 1 / _LIKE_TEMPO < last.tempo_s / bout.tempo_s < _LIKE_TEMPO
            last = Bout(bout.activity, last.start_s, bout.end_s, repetitions, longer.tempo_s) if is_alike else longer
            continue
        if last:
            yield last
        last = bout
    if last:
        yield last
