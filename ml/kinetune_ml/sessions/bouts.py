"""Choosing bouts: among a movement's overlapping candidates, those that are most likely what the person did."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions import holds
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.repetitions.kernel import LENGTH, START
from kinetune_ml.repetitions.movement import Movement
from kinetune_ml.repetitions.runs import LONGEST_PAUSE_S
from kinetune_ml.sessions.candidates import Candidate, candidates_in
from kinetune_ml.sessions.verification import (
    Comparison,
    VerifierWeights,
    best_match,
    compare_candidates,
    fitted_weights,
)

#: A set is credited from this confidence on.
SURE = 0.5
#: A set is shown as unsure from this confidence on.
POSSIBLE = 0.07
#: A set that begins this soon after a credited one of the same exercise is the next set of it.
_MAX_REST_S = 180
#: Sets are prescribed several in a row, so the odds of such a set are multiplied by this.
_NEXT_SET_ODDS = 2
#: The highest confidence of a set whose shape is right, but that something else speaks against. Even as the next of
#: several sets, it stays unsure.
_CAPPED_CONFIDENCE = 0.3
#: A set's confidence is capped if more than this share of it was lost to stalls.
_MAX_MISSING_SHARE = 0.4
#: Two sets may overlap by this much at their edges.
_MAX_OVERLAP_S = 2
#: Overlapping candidates are ranked by their log odds, plus this times the log of the time that they fill.
_LENGTH_WEIGHT = 1.5
#: Parts of one set have tempos within this ratio.
_MAX_TEMPO_RATIO = 1.5


@dataclass(frozen=True)
class Bout:
    """One set. A held or continuous exercise has no `repetitions` and no `tempo_s`, the seconds that one takes.

    `confidence` is the chance that it is a set of this activity.
    """

    activity: str
    start_s: float
    end_s: float
    repetitions: int | None
    tempo_s: float | None
    confidence: float


@dataclass(frozen=True)
class Finding:
    """A set, with the (start, end) of each repetition. Its times are the session's."""

    activity: str
    kind: Kind
    start_s: float
    end_s: float
    repetitions: tuple[tuple[float, float], ...]
    confidence: float
    #: The start of the gap-free stretch that it was found in.
    resumed_s: float

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    def between(self, start_s: float, end_s: float) -> "Finding | None":
        """Return the part between two times. A repetition belongs to the side that its middle is on."""
        if self.kind != "repeated":
            part = replace(self, start_s=max(self.start_s, start_s), end_s=min(self.end_s, end_s))
            return part if part.end_s - part.start_s > 1 else None
        own = tuple(each for each in self.repetitions if start_s <= sum(each) / 2 < end_s)
        return replace(self, start_s=own[0][0], end_s=own[-1][1], repetitions=own) if own else None

    def bout(self) -> Bout:
        """Return the set as it is reported, with its times rounded."""
        lengths_s = [end_s - start_s for start_s, end_s in self.repetitions]
        tempo_s = round(float(np.median(lengths_s)), 2) if lengths_s else None
        times = round(self.start_s, 2), round(self.end_s, 2)
        return Bout(self.activity, *times, len(lengths_s) or None, tempo_s, round(self.confidence, 3))


def boost_if_next_set(last: Bout, later: Finding) -> Finding:
    """Return the later set, made likelier if it is the next set of the exercise that was just credited."""
    is_next = last.activity == later.activity and LONGEST_PAUSE_S < later.start_s - last.end_s <= _MAX_REST_S
    if not (is_next and last.confidence >= SURE):
        return later
    weight = _NEXT_SET_ODDS * later.confidence
    return replace(later, confidence=weight / (weight + 1 - later.confidence))


def merge_if_continued(first: Bout, later: Finding) -> Bout | None:
    """Return one bout for both, if the later set continues the first after a pause and no gap, or else `None`."""
    second = later.bout()
    is_same = first.activity == second.activity and (first.confidence >= SURE) == (second.confidence >= SURE)
    is_near = second.start_s - first.end_s <= LONGEST_PAUSE_S and first.end_s > later.resumed_s
    if not (is_same and is_near) or later.kind == "held":
        return None
    longer = max(first, second, key=lambda each: each.end_s - each.start_s)
    whole = replace(longer, start_s=first.start_s, end_s=second.end_s)
    if not (first.repetitions and first.tempo_s and second.repetitions and second.tempo_s):
        return whole
    is_alike = 1 / _MAX_TEMPO_RATIO < first.tempo_s / second.tempo_s < _MAX_TEMPO_RATIO
    return replace(whole, repetitions=first.repetitions + second.repetitions) if is_alike else None


def find_sets(personal: PersonalModel, movements: Iterable[Movement]) -> list[Finding]:
    """Return the sets that are sure or possible, in order. The movements' `start_s` are the session's times."""
    candidates = [each for movement in movements for each in candidates_in(movement, personal)]
    weights = fitted_weights()
    return choose_sets(compare_candidates(personal, candidates, weights), weights)


def choose_sets(candidates: Iterable[tuple[Candidate, list[Comparison]]], weights: VerifierWeights) -> list[Finding]:
    """Return the best sets that do not overlap, in order. Sure ones are chosen first, then likelier and longer ones."""
    ranked = []
    for candidate, comparisons in candidates:
        if not (match := best_match(comparisons, weights)):
            continue
        comparison, log_odds = match
        confidence = min(float(expit(log_odds)), max_confidence(candidate, comparison))
        finding = _make_finding(candidate, comparison, confidence)
        if finding.confidence >= POSSIBLE:
            repeating_s = sum(end_s - start_s for start_s, end_s in finding.repetitions)
            filled_s = repeating_s or finding.end_s - finding.start_s
            ranked.append((finding.is_sure, log_odds + _LENGTH_WEIGHT * np.log(filled_s), finding))
    kept: list[Finding] = []
    for *_, finding in sorted(ranked, key=lambda each: each[:2], reverse=True):
        if not any(_overlaps(finding, other) for other in kept):
            kept.append(finding)
    return sorted(kept, key=lambda each: each.start_s)


def _overlaps(first: Finding, second: Finding) -> bool:
    shorter_s = min(first.end_s - first.start_s, second.end_s - second.start_s)
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s) > min(_MAX_OVERLAP_S, shorter_s / 3)


def max_confidence(candidate: Candidate, comparison: Comparison) -> float:
    """Return the highest confidence that a candidate may have, whatever its likeness to the example."""
    movement, hold, enrolled = candidate.movement, candidate.hold, comparison.example.profile.hold
    measured_share = movement.is_measured[movement.rows(candidate.start_s, candidate.end_s)].mean()
    limit = _CAPPED_CONFIDENCE if measured_share < 1 - _MAX_MISSING_SHARE else 1.0
    if hold and enrolled:
        # With neither transition as it was at enrolment, stillness is rest. With one, it is unsure.
        matching = holds.count_matching_transitions(movement, hold, enrolled)
        limit = min(limit, (0, _CAPPED_CONFIDENCE, 1)[matching])
    return limit


def _make_finding(candidate: Candidate, comparison: Comparison, confidence: float) -> Finding:
    assert comparison.example.activity
    movement, repetitions = candidate.movement, []
    start_s, end_s = movement.start_s + candidate.start_s, movement.start_s + candidate.end_s
    if run := candidate.run:
        starts, lengths = run.matches[:, START], run.matches[:, LENGTH]
        times_s = movement.start_s + np.column_stack([starts, starts + lengths]) / movement.rate_hz
        repetitions = [(first_s, last_s) for first_s, last_s in times_s.clip(start_s, end_s).tolist()]
    activity = comparison.example.activity
    return Finding(activity, candidate.kind, start_s, end_s, tuple(repetitions), confidence, movement.start_s)
