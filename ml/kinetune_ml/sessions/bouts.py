"""Bouts: the stretches of a session in which a person did one of their activities.

Windows say what was done, roughly where. A repeated movement's own cycles then give its edges and its count.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.layout import Layout
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.predictions import Predictions
from kinetune_ml.resampling import Stretch, resample
from kinetune_ml.sessions.cycles import Cycles, find_cycles
from kinetune_ml.sessions.kernel import best_path
from kinetune_ml.sessions.movement import REST, Movement
from kinetune_ml.signals import Signal
from kinetune_ml.windows import as_signal

#: A longer pause than this ends a set.
LONGEST_PAUSE_S = 8
_ENTER_COST, _SWITCH_COST, _MOST_EVIDENCE = 0.25, 5.0, 2.0
_LEAST_REPETITIONS, _LIKE_TEMPO = 2.4, 1.6
_LEAST_UNKNOWN_S = 3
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


@dataclass(frozen=True, eq=False)
class Session:
    """`unknown` holds the starts and ends of movement that is in no bout. All other time is rest."""

    windows: Predictions
    bouts: list[Bout]
    unknown: list[tuple[float, float]]


@dataclass(frozen=True)
class _Lead:
    """Where the windows suggest an activity, and with how many of them."""

    activity: str
    start_s: float
    end_s: float
    windows: int
    #: How far inside the threshold for "unknown" they lie, on average.
    margin: float


def analyse(personal: PersonalModel, signal: Signal | ArrayLike) -> Session:
    """Find what a person did in a recording of any length."""
    layout = personal.model.layout
    signal = as_signal(signal, layout.sensor)
    predictions = personal.predict(signal)
    bouts, unknown = [], []
    for stretch in resample(signal, layout.sensor, layout.window_samples):
        movement, at_s = Movement.of(stretch, layout), stretch.start_s
        rows = slice(*np.searchsorted(predictions.start_s, [at_s, at_s + len(stretch.samples) / layout.sensor.rate_hz]))
        leads = _leads(predictions, rows, at_s)
        found = _bouts([*leads, *_short_leads(personal, stretch, movement, leads)], movement, layout.window_s)
        bouts += [replace(each, start_s=_at(at_s, each.start_s), end_s=_at(at_s, each.end_s)) for each in found]
        unknown += [(start_s + at_s, end_s + at_s) for start_s, end_s in _unknown(movement, found)]
    return Session(predictions, bouts, unknown)


def _at(start_s: float, later_s: float) -> float:
    return round(float(start_s + later_s), 2)


def count_cycles(signal: Signal, layout: Layout) -> int | None:
    """The repetitions in a signal that is known to be one set, if its movement repeats."""
    movements = (Movement.of(stretch, layout) for stretch in resample(signal, layout.sensor, shortest=8))
    found = (find_cycles(each.series, each.rate_hz, slice(0, len(each.series))) for each in movements)
    return round(sum(each.count for each in found if each)) or None


def _leads(predictions: Predictions, rows: slice, at_s: float) -> list[_Lead]:
    """Runs of the likeliest path through the activities and "none". Going from one to another costs the most."""
    familiar = np.clip(-predictions.unfamiliarity[rows], -_MOST_EVIDENCE, _MOST_EVIDENCE)
    probabilities = predictions.probabilities[rows]
    against = np.log(np.maximum(probabilities / probabilities.max(axis=1, keepdims=True), 0.05))
    scores = np.column_stack([familiar[:, None] + against * _MOST_EVIDENCE / 3, np.zeros(len(familiar))])
    costs = np.full((scores.shape[1],) * 2, _SWITCH_COST)
    costs[-1] = costs[:, -1] = _ENTER_COST
    np.fill_diagonal(costs, 0)
    leads, first, starts = [], 0, (predictions.start_s[rows] - at_s).tolist()
    for state, run in groupby(best_path(np.ascontiguousarray(scores, float), costs).tolist()):
        size = len(list(run))
        if state < len(predictions.activities):
            end_s = starts[first + size - 1] + predictions.window_s
            leads.append(
                _Lead(
                    predictions.activities[state],
                    starts[first],
                    end_s,
                    size,
                    -predictions.unfamiliarity[rows][first : first + size].mean(),
                )
            )
        first += size
    return leads


def _short_leads(personal: PersonalModel, stretch: Stretch, movement: Movement, leads: list[_Lead]) -> list[_Lead]:
    """A set too short to fill a window of the usual grid is repeated until it fills one."""
    layout = personal.model.layout
    rate_hz, spans = layout.sensor.rate_hz, np.array([(each.start_s, each.end_s) for each in leads]).reshape(-1, 2)
    spells = [
        (start_s + 0.4, end_s - 0.4)
        for start_s, end_s in movement.spells(movement.spread > REST, 0.5)
        if 3 < end_s - start_s < layout.window_s + 2 * layout.hop_s
        and not (
            (spans[:, 0] < end_s)
            & (spans[:, 1] > start_s)
            & (np.diff(spans).ravel() > end_s - start_s + layout.window_s)
        ).any()
    ]
    if not spells:
        return []
    pieces = [stretch.samples[round(start_s * rate_hz) : round(end_s * rate_hz)] for start_s, end_s in spells]
    windows = [np.resize(piece, (layout.window_samples, layout.sensor.width)) for piece in pieces]
    said = personal.predict_windows(windows)
    return [
        _Lead(label, *spell, 2, -odd)
        for label, spell, odd in zip(said.labels, spells, said.unfamiliarity, strict=True)
        if label
    ]


def _bouts(leads: list[_Lead], movement: Movement, window_s: float) -> list[Bout]:
    """The strongest leads go first, and what they claim is taken from the others."""
    free, bouts = np.ones(len(movement.series), bool), []
    waiting = sorted((each for each in _joined(leads) if each.margin > _LEAST_MARGIN), key=lambda each: each.windows)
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


def _joined(leads: list[_Lead]) -> Iterator[_Lead]:
    """Leads of one activity with no more than a pause between them are one."""
    for _, own in groupby(sorted(leads, key=lambda each: (each.activity, each.start_s)), lambda each: each.activity):
        last, *later = own
        for lead in later:
            between = (each for each in leads if each.windows > 2 and last.start_s < each.start_s < lead.start_s)
            if lead.start_s - last.end_s < LONGEST_PAUSE_S and all(each.activity == lead.activity for each in between):
                end_s, margin = max(last.end_s, lead.end_s), max(last.margin, lead.margin)
                last = _Lead(lead.activity, last.start_s, end_s, last.windows + lead.windows, margin)
            else:
                yield last
                last = lead
        yield last


def _longest_free(free: Array, rows: slice) -> slice | None:
    edges = np.flatnonzero(np.diff(free[rows], prepend=False, append=False)).reshape(-1, 2) + rows.start
    return slice(*edges[np.diff(edges).argmax()].tolist()) if len(edges) else None


def _reach(core: slice, free: Array, rivals: list[_Lead], movement: Movement, window_s: float) -> slice:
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


def _grown(lead: _Lead, core: slice, reach: slice, movement: Movement, window_s: float) -> Iterator[Bout]:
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


def _unknown(movement: Movement, bouts: list[Bout]) -> list[tuple[float, float]]:
    is_unknown = movement.spread > REST
    for bout in bouts:
        is_unknown[movement.rows(bout.start_s - 1, bout.end_s + 1)] = False
    return [spell for spell in movement.spells(is_unknown, 1.5) if spell[1] - spell[0] >= _LEAST_UNKNOWN_S]
