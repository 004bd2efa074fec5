"""What a person did in a session: its bouts, and the movement that is in none."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.layout import Layout
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.predictions import Predictions
from kinetune_ml.resampling import resample
from kinetune_ml.sessions.bouts import Bout, find_bouts
from kinetune_ml.sessions.cycles import find_cycles
from kinetune_ml.sessions.leads import find_leads, short_leads
from kinetune_ml.sessions.movement import REST, Movement
from kinetune_ml.signals import Signal
from kinetune_ml.windows import as_signal

_LEAST_UNKNOWN_S = 3


@dataclass(frozen=True, eq=False)
class Session:
    """`unknown` holds the starts and ends of movement that is in no bout. All other time is rest."""

    windows: Predictions
    bouts: list[Bout]
    unknown: list[tuple[float, float]]


def analyse(personal: PersonalModel, signal: Signal | ArrayLike) -> Session:
    """Find what a person did in a recording of any length."""
    layout = personal.model.layout
    signal = as_signal(signal, layout.sensor)
    predictions = personal.predict(signal)
    bouts, unknown = [], []
    for stretch in resample(signal, layout.sensor, layout.window_samples):
        movement, at_s = Movement.of(stretch, layout), stretch.start_s
        rows = slice(*np.searchsorted(predictions.start_s, [at_s, at_s + len(stretch.samples) / layout.sensor.rate_hz]))
        leads = find_leads(predictions, rows, at_s)
        found = find_bouts([*leads, *short_leads(personal, stretch, movement, leads)], movement, layout.window_s)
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


def _unknown(movement: Movement, bouts: list[Bout]) -> list[tuple[float, float]]:
    is_unknown = movement.spread > REST
    for bout in bouts:
        is_unknown[movement.rows(bout.start_s - 1, bout.end_s + 1)] = False
    return [spell for spell in movement.spells(is_unknown, 1.5) if spell[1] - spell[0] >= _LEAST_UNKNOWN_S]
