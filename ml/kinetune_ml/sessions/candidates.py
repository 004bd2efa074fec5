"""Candidates: the stretches of a movement that could be a set of one of a person's exercises."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions import holds, kernel
from kinetune_ml.repetitions.examples import Example, Repertoire
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.repetitions.movement import NOISE_G, Movement
from kinetune_ml.repetitions.profiles import Profile
from kinetune_ml.repetitions.runs import Run, find_self_similar_runs, find_template_runs, refine
from kinetune_ml.signals.windows import windows_in

_LEAST_REPETITIONS = 3
#: Two repetitions are a set if each takes this long, as in an exercise with holds.
_SLOW_S = 4
#: Beyond these, a run is not worth comparing with an example: the distance between postures in g, the ratio of
#: sizes, and the ratios of periods.
_MAX_POSTURE_DISTANCE = 1.2
_MAX_SIZE_RATIO = 4
_PERIOD_RATIOS = (0.3, 2.6)
_MAX_HOLD_DISTANCE = 0.9
#: A window may be of a continuous exercise if its novelty score is under this.
_MAX_NOVELTY = 5
_SHORTEST_CONTINUOUS_S = 6
#: A longer stretch is verified in pieces, since a walk may lead on to stairs with no stop.
_LONGEST_PIECE_S = 25


@dataclass(frozen=True, eq=False)
class Candidate:
    """Its times count from its movement's start. It is compared with `examples`, which are all of its kind."""

    kind: Kind
    movement: Movement
    start_s: float
    end_s: float
    examples: list[Example]
    run: Run | None = None
    hold: holds.Stillness | None = None

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.movement, self.start_s, self.end_s, self.run, self.hold)


def candidates_in(movement: Movement, personal: PersonalModel) -> list[Candidate]:
    """They may overlap, as one movement read at two tempos does."""
    repertoire = personal.repertoire
    found = [*_repeated(movement, repertoire), *_held(movement, repertoire), *_continuous(movement, personal)]
    return [each for each in found if any(example.activity for example in each.examples)]


def _repeated(movement: Movement, repertoire: Repertoire) -> list[Candidate]:
    cycles = [each.profile.cycle for each in repertoire.examples if each.activity and each.profile.cycle]
    if not cycles:
        return []
    guesses = [run for cycle in cycles for run in find_template_runs(movement, cycle.template, cycle.period_s)]
    runs: list[Run] = []
    for guess in [*sorted(guesses, key=lambda run: -run.gain), *find_self_similar_runs(movement)]:
        if not any(map(guess.is_part_of, runs)) and _within_reach(movement, guess, repertoire):
            run = refine(movement, guess)
            if not any(map(run.is_part_of, runs)):
                runs.append(run)
    candidates = []
    for run in runs:
        if len(run) >= _LEAST_REPETITIONS - (run.period >= _SLOW_S * movement.rate_hz):
            examples = _within_reach(movement, run, repertoire)
            candidates.append(Candidate("repeated", movement, *run.span_s(movement), examples, run=run))
    return candidates


def _within_reach(movement: Movement, run: Run, repertoire: Repertoire) -> list[Example]:
    """Return the examples whose posture, size and tempo are not far from the run's."""
    axes, period_s = movement.axes, run.period / movement.rate_hz
    template = kernel.median_piece(run.sample(movement))[:, :axes].copy()
    posture, size = template.mean(axis=0), np.sqrt(kernel.variance(template)) + NOISE_G
    return [
        example
        for example in repertoire.examples
        if (cycle := example.profile.cycle)
        and _PERIOD_RATIOS[0] < period_s / cycle.period_s < _PERIOD_RATIOS[1]
        and 1 / _MAX_SIZE_RATIO < size / cycle.parts.axes.size < _MAX_SIZE_RATIO
        and np.square(posture - example.profile.posture[:axes]).sum() < _MAX_POSTURE_DISTANCE**2 * max(1, axes // 3)
    ]


def _held(movement: Movement, repertoire: Repertoire) -> list[Candidate]:
    examples, candidates = repertoire.of_kind("held"), []
    spreads = [each.profile.spread for each in examples if each.activity]
    for span in holds.find_stillness(movement, max(spreads)) if spreads else ():
        if span.duration_s <= holds.LONGEST_S:
            posture = movement.series[movement.rows(span.start_s, span.end_s)].mean(axis=0)
            near = [each for each in examples if np.linalg.norm(each.profile.posture - posture) < _MAX_HOLD_DISTANCE]
            candidates.append(Candidate("held", movement, span.start_s, span.end_s, near, hold=span))
    return candidates


def _continuous(movement: Movement, personal: PersonalModel) -> list[Candidate]:
    """A continuous exercise has no shape to look for, so the windows say where it may be."""
    layout, examples = personal.model.layout, personal.repertoire.of_kind("continuous")
    activities = sorted({each.activity for each in examples if each.activity})
    if not activities or not (count := windows_in(len(movement.samples), layout)):
        return []
    windows = np.lib.stride_tricks.sliding_window_view(movement.samples, layout.window_samples, axis=0)
    said = personal.predict_windows(windows[:: layout.hop_samples].swapaxes(1, 2))
    hop_s = layout.hop_samples / layout.sensor.rate_hz
    times_s = np.arange(len(movement.series)) / movement.rate_hz
    nearest_window = np.clip(np.rint((times_s - layout.window_s / 2) / hop_s), 0, count - 1).astype(int)
    likeliest = uniform_filter1d(said.probabilities, 3, axis=0, mode="nearest").argmax(axis=1)
    candidates = []
    for activity in activities:
        is_likely = (likeliest == personal.activities.index(activity)) & (said.unfamiliarity < _MAX_NOVELTY)
        is_moving = movement.spread > min(each.profile.spread for each in examples if each.activity == activity) / 4
        for start_s, end_s in movement.spans(is_likely[nearest_window] & is_moving, 2.5):
            if end_s - start_s >= _SHORTEST_CONTINUOUS_S:
                edges_s = np.linspace(start_s, end_s, 1 + ceil((end_s - start_s) / _LONGEST_PIECE_S)).tolist()
                candidates += [Candidate("continuous", movement, *piece, examples) for piece in pairwise(edges_s)]
    return candidates
