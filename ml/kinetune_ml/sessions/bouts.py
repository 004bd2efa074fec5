"""Bouts: of a movement's overlapping candidates, those that are most likely what the person did."""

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
from kinetune_ml.sessions.verification import Comparison, Weights, best_match, compared, fitted_weights

#: A set is credited from the first confidence on, and shown as unsure from the second.
SURE = 0.5
POSSIBLE = 0.07
#: Sets are prescribed several in a row, so one that begins this soon after a credited set of the same exercise has
#: its odds multiplied by this.
_LONGEST_REST_S = 180
_NEXT_SET_ODDS = 2
#: The highest confidence of a set whose shape is right, but that something else speaks against. Even as the next of
#: several sets, it stays unsure.
_DOUBTFUL = 0.3
#: A set is doubtful if more than this share of it was lost to stalls.
_MAX_MISSING_SHARE = 0.4
#: Two sets may overlap by this much at their edges.
_MAX_OVERLAP_S = 2
#: In choosing between overlapping candidates, the log odds that a factor of e in the time that they fill is worth.
_LENGTH_WEIGHT = 1.5
#: Parts of one set have tempos within this ratio.
_LIKE_TEMPO = 1.5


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
    #: When the signal last resumed after a gap, or else began to be looked at.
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
        lengths_s = [end_s - start_s for start_s, end_s in self.repetitions]
        tempo_s = round(float(np.median(lengths_s)), 2) if lengths_s else None
        times = round(self.start_s, 2), round(self.end_s, 2)
        return Bout(self.activity, *times, len(lengths_s) or None, tempo_s, round(self.confidence, 3))


def following(last: Bout, later: Finding) -> Finding:
    """Return the later set, made likelier if it is the next set of the exercise that was just credited."""
    is_next = last.activity == later.activity and LONGEST_PAUSE_S < later.start_s - last.end_s <= _LONGEST_REST_S
    if not (is_next and last.confidence >= SURE):
        return later
    weight = _NEXT_SET_ODDS * later.confidence
    return replace(later, confidence=weight / (weight + 1 - later.confidence))


def joined(first: Bout, later: Finding) -> Bout | None:
    """Return one bout, if the later set goes on with the first after no more than a pause, and no gap."""
    second = later.bout()
    is_same = first.activity == second.activity and (first.confidence >= SURE) == (second.confidence >= SURE)
    is_near = second.start_s - first.end_s <= LONGEST_PAUSE_S and first.end_s > later.resumed_s
    if not (is_same and is_near) or later.kind == "held":
        return None
    longer = max(first, second, key=lambda each: each.end_s - each.start_s)
    whole = replace(longer, start_s=first.start_s, end_s=second.end_s)
    if not (first.repetitions and first.tempo_s and second.repetitions and second.tempo_s):
        return whole
    is_alike = 1 / _LIKE_TEMPO < first.tempo_s / second.tempo_s < _LIKE_TEMPO
    return replace(whole, repetitions=first.repetitions + second.repetitions) if is_alike else None


def find_sets(personal: PersonalModel, movements: Iterable[Movement]) -> list[Finding]:
    """Return the sets that are sure or possible, in order. The movements' `start_s` are the session's times."""
    candidates, weights = [each for own in movements for each in candidates_in(own, personal)], fitted_weights()
    return chosen(compared(personal, candidates, weights), weights)


def chosen(candidates: Iterable[tuple[Candidate, list[Comparison]]], weights: Weights) -> list[Finding]:
    ranked = []
    for candidate, comparisons in candidates:
        if match := best_match(comparisons, weights):
            comparison, log_odds = match
            finding = _finding(candidate, comparison, min(float(expit(log_odds)), ceiling(candidate, comparison)))
            if finding.confidence >= POSSIBLE:
                filled_s = (
                    sum(end_s - start_s for start_s, end_s in finding.repetitions) or finding.end_s - finding.start_s
                )
                ranked.append((finding.is_sure, log_odds + _LENGTH_WEIGHT * np.log(filled_s), finding))
    kept: list[Finding] = []
    for *_, finding in sorted(ranked, key=lambda each: each[:2], reverse=True):
        if not any(_overlap(finding, other) for other in kept):
            kept.append(finding)
    return sorted(kept, key=lambda each: each.start_s)


def _overlap(first: Finding, second: Finding) -> bool:
    shorter_s = min(first.end_s - first.start_s, second.end_s - second.start_s)
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s) > min(_MAX_OVERLAP_S, shorter_s / 3)


def ceiling(candidate: Candidate, comparison: Comparison) -> float:
    """Return the highest confidence that a candidate may have, whatever its likeness to the example."""
    movement, hold, enrolled = candidate.movement, candidate.hold, comparison.example.profile.hold
    ceiling = 1.0
    if movement.is_measured[movement.rows(candidate.start_s, candidate.end_s)].mean() < 1 - _MAX_MISSING_SHARE:
        ceiling = _DOUBTFUL
    if hold and enrolled:
        # With neither way in nor way out as it was at enrolment, stillness is rest.
        ceiling = min(ceiling, (0, _DOUBTFUL, 1)[holds.count_matching_transitions(movement, hold, enrolled)])
    return ceiling


def _finding(candidate: Candidate, comparison: Comparison, confidence: float) -> Finding:
    assert comparison.example.activity
    movement, repetitions = candidate.movement, []
    start_s, end_s = movement.start_s + candidate.start_s, movement.start_s + candidate.end_s
    if run := candidate.run:
        starts, lengths = run.matches[:, START], run.matches[:, LENGTH]
        times_s = movement.start_s + np.column_stack([starts, starts + lengths]) / movement.rate_hz
        repetitions = [(first_s, last_s) for first_s, last_s in times_s.clip(start_s, end_s).tolist()]
    activity = comparison.example.activity
    return Finding(activity, candidate.kind, start_s, end_s, tuple(repetitions), confidence, movement.start_s)
