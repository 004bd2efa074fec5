"""How a test person's windows are split into a support set and queries."""

from dataclasses import dataclass

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.layout import Layout
from kinetune_ml.population import LabelledWindows


@dataclass(frozen=True, eq=False)
class Split:
    support: LabelledWindows
    queries: LabelledWindows


def enrolment(own: LabelledWindows, layout: Layout, shots: int, rng: np.random.Generator) -> Split:
    """The first windows of each activity, against every window that shares no sample with them.

    Where a person came more than once, the queries are from the later visits alone.
    """
    support = np.concatenate([rows[:shots] for rows in _rows_by_activity(own)])
    queries = np.ones(len(own), bool)
    for row in support:
        overlap = np.abs(own.start_s - own.start_s[row]) < layout.window_s - 1e-6
        queries &= ~(overlap & (own.recording == own.recording[row]))
    if own.visit.max() > own.visit.min():
        queries &= own.visit > own.visit.min()
    return Split(own[support], own[queries])


def _rows_by_activity(own: LabelledWindows) -> list[Array]:
    return [np.flatnonzero(own.activity == activity) for activity in own.activities]
