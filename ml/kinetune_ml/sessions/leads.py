"""Leads: where a session's windows suggest that an activity was done."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.predictions import Predictions
from kinetune_ml.resampling import Stretch
from kinetune_ml.sessions.kernel import best_path
from kinetune_ml.sessions.movement import REST, Movement

#: A longer pause than this ends a set.
LONGEST_PAUSE_S = 8
_ENTER_COST, _SWITCH_COST, _MOST_EVIDENCE = 0.25, 5.0, 2.0


@dataclass(frozen=True)
class Lead:
    """Where the windows suggest an activity, and with how many of them."""

    activity: str
    start_s: float
    end_s: float
    windows: int
    #: How far inside the threshold for "unknown" they lie, on average.
    margin: float


def find_leads(predictions: Predictions, rows: slice, at_s: float) -> list[Lead]:
    """Runs of the likeliest path through the activities and "none". Going from one to another costs the most."""
    familiar = np.clip(-predictions.unfamiliarity[rows], -_MOST_EVIDENCE, _MOST_EVIDENCE)
    probabilities = predictions.probabilities[rows]
    against = np.log(np.maximum(probabilities / probabilities.max(axis=1, keepdims=True), 0.05))
    scores = np.column_stack([familiar[:, None] + against * _MOST_EVIDENCE / 3, np.zeros(len(familiar))])
    costs = np.full((scores.shape[1],) * 2, _SWITCH_COST)
    costs[-1] = costs[:, -1] = _ENTER_COST
    np.fill_diagonal(costs, 0)
    leads, first, starts = [], 0, (predictions.start_s[rows] - at_s).tolist()
    margins = -predictions.unfamiliarity[rows]
    for state, run in groupby(best_path(np.ascontiguousarray(scores, float), costs).tolist()):
        size = len(list(run))
        if state < len(predictions.activities):
            end_s = starts[first + size - 1] + predictions.window_s
            margin = margins[first : first + size].mean()
            leads.append(Lead(predictions.activities[state], starts[first], end_s, size, margin))
        first += size
    return leads


def short_leads(personal: PersonalModel, stretch: Stretch, movement: Movement, leads: list[Lead]) -> list[Lead]:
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
        Lead(label, *spell, 2, -odd)
        for label, spell, odd in zip(said.labels, spells, said.unfamiliarity, strict=True)
        if label
    ]


def joined(leads: list[Lead]) -> Iterator[Lead]:
    """Leads of one activity with no more than a pause between them are one."""
    for _, own in groupby(sorted(leads, key=lambda each: (each.activity, each.start_s)), lambda each: each.activity):
        last, *later = own
        for lead in later:
            between = (each for each in leads if each.windows > 2 and last.start_s < each.start_s < lead.start_s)
            if lead.start_s - last.end_s < LONGEST_PAUSE_S and all(each.activity == lead.activity for each in between):
                end_s, margin = max(last.end_s, lead.end_s), max(last.margin, lead.margin)
                last = Lead(lead.activity, last.start_s, end_s, last.windows + lead.windows, margin)
            else:
                yield last
                last = lead
        yield last
