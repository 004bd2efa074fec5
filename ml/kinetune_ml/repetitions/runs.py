"""Runs of repetitions in a movement: a first guess from a template or from the movement itself, and then the count.

The count comes from the set's own median repetition, so it does not matter how the sensor is worn that day.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions import kernel
from kinetune_ml.repetitions.kernel import LENGTH, SCORE, START
from kinetune_ml.repetitions.movement import Movement, running_totals

#: A longer pause than this ends a set.
LONGEST_PAUSE_S = 8
#: The steps of a template.
PHASES = 24
#: The steps of the coarser template that first guesses use, which is quicker to match.
_COARSE_PHASES = 12
#: A repetition must span this many rows of the series.
_MIN_ROWS = 2.5
#: A template with this variance, in g^2, is allowed twice the change of posture that a faint one is.
_VIGOROUS_VARIANCE = 0.3
#: A match's gain grows as this power of its length. Just under 1, so that two repetitions beat one match of both.
_LENGTH_POWER = 0.85
#: A longer set is judged by this many of its repetitions.
_MAX_PIECES = 60


@dataclass(frozen=True, eq=False)
class Run:
    """Consecutive repetitions, as a table of matches, with the total gain that the search gave them."""

    matches: Array
    gain: float = 0

    def __len__(self) -> int:
        return len(self.matches)

    @property
    def start(self) -> float:
        return self.matches[0, START]

    @property
    def end(self) -> float:
        return self.matches[-1, START] + self.matches[-1, LENGTH]

    @cached_property
    def period(self) -> float:
        """The median length of a repetition, in rows."""
        lengths = sorted(self.matches[:, LENGTH].tolist())
        return (lengths[(len(lengths) - 1) // 2] + lengths[len(lengths) // 2]) / 2

    def span_s(self, movement: Movement) -> tuple[float, float]:
        """Return its start and end in seconds. A repetition may overhang the movement, but these do not."""
        return max(0, self.start / movement.rate_hz), min(self.end / movement.rate_hz, movement.duration_s)

    def pieces(self, movement: Movement, phases: int = PHASES) -> Array:
        """Return the repetitions, each stretched to one length: (repetitions, phases, channels)."""
        return kernel.cut(movement.totals, self.matches, phases)

    def sample(self, movement: Movement) -> Array:
        """Return its `pieces`, or for a long set a sample that is spread over it."""
        return kernel.cut(movement.totals, self.matches[:: 1 + len(self) // _MAX_PIECES].copy(), PHASES)

    def is_part_of(self, other: "Run") -> bool:
        """Return whether it lies mostly within the other, at about the same tempo."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared > 0.6 * (self.end - self.start) and 0.74 < self.period / other.period < 1.35


@dataclass(frozen=True, eq=False)
class Search:
    """The settings of a search for a template. `kernel.match` and `kernel.chain` explain the weights and costs."""

    #: The lengths that are tried, as multiples of the template's own.
    stretches: Array
    size_weight: float
    posture_weight: float
    #: A match loses this times log(its stretch)^2.
    stretch_weight: float
    #: A match gains its score less this.
    floor: float
    entry_cost: float
    max_pause_cost: float
    #: A repetition is tried as beginning at this many places in the template.
    start_phases: int = 1

    def runs(
        self, movement: Movement, rows: slice, template: Array, period: float, pause_costs: Array, max_pause_s: float
    ) -> list[Run]:
        """Find the template in some rows. `pause_costs` is a running total over those rows."""
        lengths = period * self.stretches
        tables, counts = kernel.match(
            movement.totals[rows.start : rows.stop + 1],
            template,
            self.start_phases,
            lengths[lengths >= _MIN_ROWS],
            self.size_weight,
            self.posture_weight / (1 + kernel.variance(template) / _VIGOROUS_VARIANCE),
            self.floor,
        )
        runs, max_pause = [], max_pause_s * movement.rate_hz
        for table, count in zip(tables, counts.tolist(), strict=True):
            matches = table[:count]
            stretches = matches[:, LENGTH] / period
            margins = matches[:, SCORE] - self.floor - self.stretch_weight * np.log(stretches) ** 2
            gains = margins * stretches**_LENGTH_POWER
            runs += _chain_matches(
                matches, gains, rows.start, pause_costs, self.max_pause_cost, max_pause, self.entry_cost
            )
        return runs


def _chain_matches(
    matches: Array,
    gains: Array,
    first_row: int,
    pause_costs: Array,
    max_pause_cost: float,
    max_pause: float,
    entry_cost: float,
) -> list[Run]:
    """Return the runs that `kernel.chain` chooses. The matches' starts count from `first_row`."""
    order = matches[:, START].argsort(kind="stable")
    order = order[gains[order] > 0]
    chain = kernel.chain(matches[order], gains[order], pause_costs, max_pause_cost, max_pause, entry_cost)
    chosen, is_first = chain[::-1].T
    matches, own_gains = matches[order[chosen]], gains[order[chosen]].tolist()
    matches[:, START] += first_row
    edges = [*is_first.nonzero()[0].tolist(), len(matches)]
    return [Run(matches[first:end], sum(own_gains[first:end])) for first, end in pairwise(edges)]


def even_pause_costs(rows: slice, period: float) -> Array:
    """Return running pause costs at which a pause of one period costs about half of a good repetition's gain."""
    return np.arange(rows.stop - rows.start + 1) * (0.35 / period)


#: A loose search, since on another day the tempo, the size and the posture may all be different.
_ACROSS_DAYS = Search(
    stretches=np.geomspace(0.38, 2, 10),
    size_weight=0.15,
    posture_weight=0.25,
    stretch_weight=0.12,
    floor=0.35,
    entry_cost=0.6,
    max_pause_cost=np.inf,
)
#: A strict search, since within one set they change little.
WITHIN_SET = Search(
    stretches=np.geomspace(0.75, 1.33, 5),
    size_weight=0.3,
    posture_weight=1,
    stretch_weight=0.3,
    floor=0.38,
    entry_cost=0.6,
    max_pause_cost=np.inf,
)
#: A first guess must gain this much: a little more than one perfect match does.
_MIN_GUESS_GAIN = 0.7


def find_template_runs(movement: Movement, template: Array, period_s: float) -> list[Run]:
    """Return first guesses at where an enrolled repetition is done."""
    rows, period = slice(0, len(movement.series)), period_s * movement.rate_hz
    coarse = template.reshape(_COARSE_PHASES, -1, template.shape[1]).mean(axis=1)
    runs = _ACROSS_DAYS.runs(movement, rows, coarse, period, even_pause_costs(rows, period), LONGEST_PAUSE_S)
    return [run for run in runs if len(run) > 1 and run.gain > _MIN_GUESS_GAIN]


#: The periods that are tried without a template, about 10% apart.
_PERIODS_S = np.geomspace(0.7, 8, 27)
#: In g. Fainter movement is found only by its template.
_MIN_SIZE_G = 0.03
#: A span must correlate with the next by this much.
_MIN_CORRELATION = 0.45
#: It needs this much more for each doubling of its length, so that one period is preferred to two.
_LONGER_PERIOD_COST = 0.05


def find_self_similar_runs(movement: Movement) -> list[Run]:
    """Return first guesses at where any movement repeats. This finds an exercise whose shape has changed."""
    rate_hz, rows = movement.rate_hz, len(movement.series)
    lengths = _PERIODS_S[_PERIODS_S * rate_hz >= _MIN_ROWS] * rate_hz
    spans = kernel.match_next(movement.totals, _COARSE_PHASES, lengths, _MIN_SIZE_G, _MIN_CORRELATION)
    spans_s = spans[:, LENGTH] / rate_hz
    margins = spans[:, SCORE] - _MIN_CORRELATION - _LONGER_PERIOD_COST * np.log2(spans_s / _PERIODS_S[0])
    gains = margins * spans_s / 2
    runs = []
    gap_costs = np.arange(rows + 1) * (0.2 / rate_hz)
    for rough in _chain_matches(spans, gains, 0, gap_costs, np.inf, max_pause=2 * rate_hz, entry_cost=0.25):
        if len(rough) > 2 and rough.gain > _MIN_GUESS_GAIN:
            # These spans begin at any phase, so the best of them is matched to put the others in step.
            best = Run(rough.matches[[rough.matches[:, SCORE].argmax()]])
            around = slice(max(0, int(rough.start - best.period)), min(rows, int(rough.end + 2 * best.period)))
            [template] = best.pieces(movement, _COARSE_PHASES)
            pause_costs = even_pause_costs(around, best.period)
            found = WITHIN_SET.runs(movement, around, template, best.period, pause_costs, LONGEST_PAUSE_S)
            runs += sorted(found, key=lambda run: run.gain)[-1:]
    return [run for run in runs if len(run) > 1]


#: The lengths that are tried for a set's own median repetition, as multiples of its length.
_OWN_STRETCHES = np.geomspace(1 / 1.5, 1.5, 9)
#: A repetition must score this share of the set's median score.
_SHARE_OF_MEDIAN = 0.58
#: It must score this much in any case.
_MIN_SCORE = 0.3
#: The cost of a pause of one period, if the person moves during it.
_PAUSE_COST = 0.45
#: A still pause costs this share of that, since resting within a set is usual.
_STILL_PAUSE_SHARE = 0.13
#: No pause costs more than this, which is less than starting a new set does.
_MAX_PAUSE_COST = 0.5
#: A repetition is tried as beginning at this many places in its cycle.
_START_PHASES = 4


def refine(movement: Movement, run: Run, *, is_one_set: bool = False) -> Run:
    """Find a run's repetitions again with its own median one, which settles its edges and its count.

    With `is_one_set`, the whole movement is searched, and no pause is too long.
    """
    while True:
        found = _match_again(movement, run, 1, is_one_set)
        has_grown = len(found) > len(run) + 2
        run = found
        if not has_grown:
            # A template that begins in mid-repetition misses half of the first and half of the last.
            return _match_again(movement, run, _START_PHASES, is_one_set)


def _match_again(movement: Movement, run: Run, start_phases: int, is_one_set: bool) -> Run:
    """Search around a run with its median repetition, and return the best run that overlaps it."""
    if len(run) < 2:
        return run
    pieces, period = run.sample(movement), run.period
    template = kernel.median_piece(pieces)
    reach = np.inf if is_one_set else max(4 * period, LONGEST_PAUSE_S * movement.rate_hz + 2 * period)
    rows = slice(int(max(0, run.start - reach)), int(min(len(movement.series), run.end + reach)))
    moving_share = np.minimum(movement.spread[rows] ** 2 / (0.1 * kernel.variance(template) + 1e-9), 1)
    pause_costs = running_totals((_STILL_PAUSE_SHARE + moving_share) * (_PAUSE_COST / period))
    median_correlation = np.sort(kernel.agreement(pieces)[0])[len(pieces) // 2]
    search = Search(
        stretches=_OWN_STRETCHES,
        size_weight=0.3,
        posture_weight=2,
        stretch_weight=0.3,
        floor=max(_MIN_SCORE, _SHARE_OF_MEDIAN * median_correlation),
        entry_cost=0.6,
        max_pause_cost=_MAX_PAUSE_COST,
        start_phases=start_phases,
    )
    max_pause_s = movement.duration_s if is_one_set else LONGEST_PAUSE_S

    def net_gain(found: Run) -> float:
        pauses = (later[START] - own[START] - own[LENGTH] for own, later in pairwise(found.matches.tolist()))
        return found.gain - sum(min(pause * _PAUSE_COST / period, _MAX_PAUSE_COST) for pause in pauses if pause > 0) / 2

    found = search.runs(movement, rows, template, period, pause_costs, max_pause_s)
    return max((each for each in found if each.start < run.end and each.end > run.start), key=net_gain, default=run)
