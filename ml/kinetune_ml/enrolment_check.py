"""What is wrong with a support set, in terms that a clinician can act on."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.layout import Layout, MotionSensor
from kinetune_ml.population import LabelledWindows
from kinetune_ml.unknown.strangeness import outline_points

#: Windows of an activity beyond which more adds little.
ENOUGH_WINDOWS = 5
#: A worn sensor trembles by more than this, in g or rad/s, even in a hold. One on a table does not.
_STILL = 0.004
#: A recording is idle if it moves this much less than the person's other recordings of the activity.
_MUCH_LESS = 8
#: Two activities are hard to tell apart if their centres are closer than this many times their own scatter.
_SEPARATION = 1.5


@dataclass(frozen=True)
class Doubt:
    """A recording, by its number, that looks idle or, if `looks_like` is given, like another activity."""

    recording: int
    looks_like: str | None = None


@dataclass(frozen=True)
class Check:
    doubts: list[Doubt]
    hard_to_tell_apart: list[tuple[str, str]]


def seconds_needed(windows: int, layout: Layout) -> float:
    """The length of one more recording that would make an activity's support enough."""
    return layout.window_s + (ENOUGH_WINDOWS - windows - 1) * layout.hop_s if windows < ENOUGH_WINDOWS else 0


def check_support(support: LabelledWindows, layout: Layout) -> Check:
    support = support.thinned(60)
    points = outline_points(support.values, layout)
    doubts = [
        doubt for number in np.unique(support.recording) if (doubt := _doubt(support, points, int(number), layout))
    ]
    trusted = ~np.isin(support.recording, [doubt.recording for doubt in doubts])
    clouds = {each: points[trusted & (support.activity == each)] for each in support[trusted].activities}
    separations = {pair: _separation(*(clouds[each] for each in pair)) for pair in combinations(clouds, 2)}
    close = sorted((pair for pair, own in separations.items() if own < _SEPARATION), key=separations.__getitem__)
    return Check(doubts, close[:5])


def _doubt(support: LabelledWindows, points: Array, number: int, layout: Layout) -> Doubt | None:
    own = support.recording == number
    [activity] = support[own].activities
    fellows = (support.activity == activity) & ~own
    if isinstance(layout.sensor, MotionSensor):
        movement = np.median(support.values[own].std(axis=1).max(axis=1))
        usual = np.median(support.values[fellows].std(axis=1).max(axis=1)) if fellows.any() else 0
        if movement < max(_STILL, usual / _MUCH_LESS):
            return Doubt(number)
    if not fellows.any():
        return None
    centre = points[own].mean(axis=0)
    distances = {
        each: np.linalg.norm(points[(support.activity == each) & ~own].mean(axis=0) - centre)
        for each in support.activities
    }
    nearest = min(distances, key=lambda each: float(distances[each]))
    return Doubt(number, nearest) if 2 * distances[nearest] < distances[activity] else None


def _separation(first: Array, second: Array) -> float:
    scatter = np.sqrt((first.var(axis=0).sum() + second.var(axis=0).sum()) / 2 + 0.01)
    return float(np.linalg.norm(first.mean(axis=0) - second.mean(axis=0)) / scatter)
