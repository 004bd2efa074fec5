"""Verifying a candidate as a whole: the calibrated chance that it is each of a person's exercises.

Small logistic models weigh the evidence. There is one for each kind of sensor, kind of exercise, and set of rivals
that may be at hand: `alone` with none, `rivals` with the person's other exercises, and `population` with the
population's too. `benchmarks/fit_verifier.py` fits `verifier.json`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions.examples import Example
from kinetune_ml.repetitions.profiles import Profile
from kinetune_ml.repetitions.window_scores import WindowScores, window_scores
from kinetune_ml.sessions import evidence
from kinetune_ml.sessions.candidates import Candidate
from kinetune_ml.sessions.evidence import Evidence
from kinetune_ml.signals.layout import Sensor

WEIGHTS_FILE = Path(__file__).with_name("verifier.json")
#: A candidate whose log odds are under this on its shape alone is dropped before its windows are classified.
_MIN_SHAPE_LOG_ODDS = -9
#: The classifier agreed with a clinician if it gave their exercise this lead.
_AGREEING_LEAD = 2

#: Each logistic model's coefficients, by the model's name and then by the evidence's.
VerifierWeights = dict[str, Evidence]


@cache
def fitted_weights() -> VerifierWeights:
    """Return the weights that ship with the library."""
    return json.loads(WEIGHTS_FILE.read_text())


@dataclass(frozen=True, eq=False)
class Comparison:
    """A candidate compared with one example. `family` and `rivals` name the model that weighs the evidence."""

    example: Example
    family: str
    rivals: str
    evidence: Evidence

    def log_odds(self, weights: VerifierWeights, rivals: str | None = None) -> float:
        """Return the log odds that the two are one exercise. `rivals` picks another of the family's models."""
        own = weights[f"{self.family}, {rivals or self.rivals}"]
        return own["intercept"] + sum([own.get(name, 0) * value for name, value in self.evidence.items()])


def shape_comparison(profile: Profile, example: Example, sensor: Sensor) -> Comparison:
    """Compare a profile with an example of the same kind, with no help from the window classifier."""
    if example.kind == "repeated":
        found = evidence.repeated_set_evidence(profile, example.profile, sensor)
    else:
        found = evidence.timed_set_evidence(profile, example.profile)
    return Comparison(example, f"{sensor.kind}, {example.kind}", "alone", found)


def compare_candidates(
    personal: PersonalModel, candidates: list[Candidate], weights: VerifierWeights | None
) -> Iterator[tuple[Candidate, list[Comparison]]]:
    """Compare each candidate with its examples. Given `weights`, drop those whose shape is far off."""
    sensor, plausible = personal.repertoire.sensor, {}
    for candidate in candidates:
        own = [shape_comparison(candidate.profile, example, sensor) for example in candidate.examples]
        if weights is None or any(
            each.example.activity and each.log_odds(weights) > _MIN_SHAPE_LOG_ODDS for each in own
        ):
            plausible[candidate] = own
    scores = window_scores(personal, [(each.movement, each.start_s, each.end_s) for each in plausible])
    for (candidate, own), own_scores in zip(plausible.items(), scores, strict=True):
        yield candidate, [_add_rival_evidence(personal, each, own, own_scores) for each in own]


def _add_rival_evidence(
    personal: PersonalModel, comparison: Comparison, others: list[Comparison], scores: WindowScores
) -> Comparison:
    """Return the comparison with evidence from the person's other exercises and the population's, if any."""
    example = comparison.example
    if example.activity is None:
        return comparison
    index, has_own_rivals = personal.activities.index(example.activity), len(personal.activities) > 1
    if example.is_reviewed and has_own_rivals and evidence.lead(example.scores, index) < _AGREEING_LEAD:
        # The clinician overruled the classifier on this example, so its scores are not used for sets like it.
        return comparison

    def distance(each: Comparison) -> float:
        return each.evidence.get("template", each.evidence["posture"])

    rivals = [each for each in others if each.example.activity not in (example.activity, None)]
    nearer_a_rival = distance(comparison) - min(map(distance, rivals), default=distance(comparison))
    found = comparison.evidence | evidence.rival_evidence(scores, example.scores, index, nearer_a_rival)
    if len(scores.population) and personal.repertoire.sensor.kind == "motion":
        positions = personal.positions
        found |= evidence.population_evidence(scores, example.scores, positions[index], positions)
        return Comparison(example, comparison.family, "population", found)
    return Comparison(example, comparison.family, "rivals", found) if has_own_rivals else comparison


def best_match(comparisons: list[Comparison], weights: VerifierWeights) -> tuple[Comparison, float] | None:
    """Return the likeliest comparison and its log odds, unless the candidate is more like a counter-example."""
    real = [each for each in comparisons if each.example.activity]
    best = max(real, key=lambda each: each.log_odds(weights))
    if counter_examples := [each for each in comparisons if each.example.activity is None]:
        own = max(each.log_odds(weights, "alone") for each in real if each.example.activity == best.example.activity)
        if max(each.log_odds(weights) for each in counter_examples) > max(own, 0):
            return None
    return best, best.log_odds(weights)
