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

#: Fewer repetitions than this happen by chance in everyday movement.
_MIN_REPETITIONS = 3
#: Two repetitions are a set if each takes this long, as in an exercise with holds.
_SLOW_S = 4
#: A run is not worth comparing with an example whose posture is further than this, for each 3-axis group.
_MAX_POSTURE_DISTANCE_G = 1.2
#: Nor is it if their sizes differ by more than this ratio.
_MAX_SIZE_RATIO = 4
#: Nor is it if its period, as a multiple of the example's, is outside this range.
_PERIOD_RATIOS = (0.3, 2.6)
#: Stillness is not worth comparing with a hold whose posture is further than this.
_MAX_HOLD_DISTANCE_G = 0.9
#: A window may be of a continuous exercise if its novelty score is less than this above the threshold.
_MAX_NOVELTY = 5
#: A continuous exercise lasts at least this long, which is more than a usual window.
_MIN_CONTINUOUS_S = 6
#: A longer stretch is verified in pieces, since a walk may lead on to stairs with no stop.
_MAX_PIECE_S = 25


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible set, and the `examples` of its kind to compare it with. Times count from its movement's start."""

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
    """Return the candidates of every kind. They may overlap, as when one movement is matched at two tempos."""
    repertoire = personal.repertoire
    found = [
        *_repeated_candidates(movement, repertoire),
        *_held_candidates(movement, repertoire),
        *_continuous_candidates(movement, personal),
    ]
    return [each for each in found if any(example.activity for example in each.examples)]


def _repeated_candidates(movement: Movement, repertoire: Repertoire) -> list[Candidate]:
    """Refine each distinct first guess into a run, and return those with enough repetitions."""
    cycles = [each.profile.cycle for each in repertoire.examples if each.activity and each.profile.cycle]
    if not cycles:
        return []
    guesses = [run for cycle in cycles for run in find_template_runs(movement, cycle.template, cycle.period_s)]
    runs: list[Run] = []
    for guess in [*sorted(guesses, key=lambda run: -run.gain), *find_self_similar_runs(movement)]:
        if not any(map(guess.is_part_of, runs)) and _comparable_examples(movement, guess, repertoire):
            run = refine(movement, guess)
            if not any(map(run.is_part_of, runs)):
                runs.append(run)
    candidates = []
    for run in runs:
        is_slow = run.period >= _SLOW_S * movement.rate_hz
        if len(run) >= (_MIN_REPETITIONS - 1 if is_slow else _MIN_REPETITIONS):
            examples = _comparable_examples(movement, run, repertoire)
            candidates.append(Candidate("repeated", movement, *run.span_s(movement), examples, run=run))
    return candidates


def _comparable_examples(movement: Movement, run: Run, repertoire: Repertoire) -> list[Example]:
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
        and np.square(posture - example.profile.posture[:axes]).sum() < _MAX_POSTURE_DISTANCE_G**2 * max(1, axes // 3)
    ]


def _held_candidates(movement: Movement, repertoire: Repertoire) -> list[Candidate]:
    """Return each span of stillness that is short enough for a hold, with the examples near its posture."""
    examples, candidates = repertoire.of_kind("held"), []
    spreads = [each.profile.spread for each in examples if each.activity]
    for span in holds.find_stillness(movement, max(spreads)) if spreads else ():
        if span.duration_s <= holds.LONGEST_S:
            posture = movement.series[movement.rows(span.start_s, span.end_s)].mean(axis=0)
            near = [each for each in examples if np.linalg.norm(each.profile.posture - posture) < _MAX_HOLD_DISTANCE_G]
            candidates.append(Candidate("held", movement, span.start_s, span.end_s, near, hold=span))
    return candidates


def _continuous_candidates(movement: Movement, personal: PersonalModel) -> list[Candidate]:
    """Return the spans that the window classifier gives to a continuous exercise, which has no template."""
    layout, examples = personal.model.layout, personal.repertoire.of_kind("continuous")
    activities = sorted({each.activity for each in examples if each.activity})
    if not activities or not (count := windows_in(len(movement.samples), layout)):
        return []
    windows = np.lib.stride_tricks.sliding_window_view(movement.samples, layout.window_samples, axis=0)
    predictions = personal.predict_windows(windows[:: layout.hop_samples].swapaxes(1, 2))
    hop_s = layout.hop_samples / layout.sensor.rate_hz
    times_s = np.arange(len(movement.series)) / movement.rate_hz
    nearest_window = np.clip(np.rint((times_s - layout.window_s / 2) / hop_s), 0, count - 1).astype(int)
    likeliest = uniform_filter1d(predictions.probabilities, 3, axis=0, mode="nearest").argmax(axis=1)
    candidates = []
    for activity in activities:
        is_likely = (likeliest == personal.activities.index(activity)) & (predictions.unfamiliarity < _MAX_NOVELTY)
        is_moving = movement.spread > min(each.profile.spread for each in examples if each.activity == activity) / 4
        for start_s, end_s in movement.spans(is_likely[nearest_window] & is_moving, 2.5):
            if end_s - start_s >= _MIN_CONTINUOUS_S:
                edges_s = np.linspace(start_s, end_s, 1 + ceil((end_s - start_s) / _MAX_PIECE_S)).tolist()
                candidates += [Candidate("continuous", movement, *piece, examples) for piece in pairwise(edges_s)]
    return candidates
