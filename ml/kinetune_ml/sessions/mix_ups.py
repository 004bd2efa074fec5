"""The enrolment check: each recording is compared with the person's others, and with the population's exercises."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions.examples import Demonstration, Example, build_examples
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.sessions.enrolment_report import Check, Doubt, Reading
from kinetune_ml.sessions.verification import fitted_weights, shape_comparison
from kinetune_ml.signals.population import Recording

#: The verifier's log odds that two recordings show one exercise: above which they do, and above which they are close.
_SAME = 3
_CLOSE = 0
#: The population takes a recording for another activity if that one leads by this much.
_POPULATION_LEAD = 0.25
#: An activity is a near twin if the population scores it this near the recording's own.
_TWIN_MARGIN = 0.3
_LEAST_TWIN_SCORE = 0.15
_MAX_PAIRS = 5
#: Only so many of the newest recordings are compared, since each is with every other.
_MAX_COMPARED = 60

#: The log odds for each ordered pair of recordings' numbers.
Likenesses = dict[tuple[int, int], float]


def check(personal: PersonalModel, recordings: Sequence[Recording]) -> Check:
    repertoire = personal.repertoire
    demonstrations = [Demonstration.of(each.activity, each.signal, repertoire.sensor) for each in recordings]
    kinds = [repertoire.kinds[each.activity] for each in recordings]
    declared_holds = [name for name in repertoire.declared if repertoire.kinds[name] == "held"]
    usable = {
        number: own
        for number, own in enumerate(demonstrations)
        if own and own.span(kinds[number]) and (not own.is_still or own.activity in declared_holds)
    }
    # Each is compared as the kind that it looks like, since one that is filed wrongly may be of any kind.
    compared = list(usable)[-_MAX_COMPARED:]
    found = build_examples(personal, [(usable[number], usable[number].kind) for number in compared])
    examples = {number: example for number, example in zip(compared, found, strict=True) if example}
    likenesses = _likenesses(personal, examples)

    doubts = [Doubt(number) for number in range(len(recordings)) if number not in usable]
    doubts += [
        Doubt(number, like) for number in examples if (like := _mistaken(personal, number, examples, likenesses))
    ]
    doubted = {each.recording for each in doubts}
    trusted = {number: example for number, example in examples.items() if number not in doubted}
    return Check(
        readings=[_reading(own, kind) for own, kind in zip(demonstrations, kinds, strict=True)],
        doubts=sorted(doubts, key=lambda each: each.recording),
        hard_to_tell_apart=_close_pairs(_representatives(examples, trusted), likenesses),
        near_twins=sorted({twin for each in trusted.values() if (twin := _near_twin(personal, each))}),
        unusable=[name for name in personal.activities if all(own.activity != name for own in usable.values())],
    )


def _reading(own: Demonstration | None, kind: Kind) -> Reading:
    if own is None:
        return Reading(kind)
    if kind == "held" or own.is_still:
        return Reading("held", held_s=round(own.hold.duration_s, 1))
    if kind == "repeated" and own.run:
        return Reading(kind, len(own.run), round(float(own.run.period / own.movement.rate_hz), 2))
    return Reading("continuous")


def _likenesses(personal: PersonalModel, examples: dict[int, Example]) -> Likenesses:
    sensor, weights = personal.repertoire.sensor, fitted_weights()

    def log_odds(own: Example, other: Example) -> float:
        return shape_comparison(own.profile, other, sensor).log_odds(weights)

    likenesses = {}
    for (first, own), (second, other) in combinations(examples.items(), 2):
        mean = (log_odds(own, other) + log_odds(other, own)) / 2 if own.kind == other.kind else -np.inf
        likenesses[first, second] = likenesses[second, first] = mean
    return likenesses


def _mistaken(personal: PersonalModel, number: int, examples: dict[int, Example], likenesses: Likenesses) -> str | None:
    """Return the activity that a recording shows, if that is not its own."""
    own = examples[number]
    others = {at: likenesses[number, at] for at, each in examples.items() if each.activity != own.activity}
    nearest = max(others, key=others.__getitem__, default=None)
    if nearest is not None and others[nearest] > max(_SAME, _likeness_to_fellows(number, examples, likenesses)):
        # Two recordings of one movement have different names. The one with less to vouch for its name is doubted.
        own_standing, other_standing = (_standing(personal, at, examples, likenesses) for at in (number, nearest))
        return examples[nearest].activity if own_standing <= other_standing else None
    if _population_lead(personal, own) < -_POPULATION_LEAD:
        return personal.model.activities[own.scores.population.argmax()]
    return None


def _likeness_to_fellows(number: int, examples: dict[int, Example], likenesses: Likenesses) -> float:
    activity = examples[number].activity
    fellows = [at for at, each in examples.items() if each.activity == activity and at != number]
    return max((likenesses[number, at] for at in fellows), default=-np.inf)


def _standing(personal: PersonalModel, number: int, examples: dict[int, Example], likenesses: Likenesses) -> float:
    """Return how well a recording's name is borne out: by the others of that name, and by the population."""
    own = examples[number]
    has_fellows = sum(each.activity == own.activity for each in examples.values()) > 1
    is_like_fellows = _likeness_to_fellows(number, examples, likenesses) > _CLOSE
    return (0 if not has_fellows else 1 if is_like_fellows else -1) + _population_lead(personal, own)


def _population_lead(personal: PersonalModel, example: Example) -> float:
    """Return how far the population prefers the example's own activity to any other, or 0 if it cannot say."""
    scores, known = example.scores.population, personal.model.activities
    if not len(scores) or example.activity not in known:
        return 0
    position = known.index(example.activity)
    return float(scores[position] - np.delete(scores, position).max())


def _near_twin(personal: PersonalModel, example: Example) -> tuple[str, str] | None:
    """Return the example's activity and one that is not enrolled, if they are alike in everyone or in this person."""
    scores = dict(zip(personal.model.activities, example.scores.population.tolist(), strict=False))
    rivals = [name for name in scores if name not in personal.activities]
    if not rivals or example.activity is None:
        return None
    if (twin := personal.model.calibration.twins.get(example.activity)) in rivals:
        return example.activity, str(twin)
    rival = max(rivals, key=scores.__getitem__)
    is_near = scores[rival] > max(_LEAST_TWIN_SCORE, scores.get(example.activity, 0) - _TWIN_MARGIN)
    return (example.activity, rival) if is_near else None


def _representatives(examples: dict[int, Example], trusted: dict[int, Example]) -> dict[int, Example]:
    """Return the recordings that stand for each activity: its trusted ones or, if it has none, all that it has."""
    vouched_for = {each.activity for each in trusted.values()}
    return {number: each for number, each in examples.items() if number in trusted or each.activity not in vouched_for}


def _close_pairs(examples: dict[int, Example], likenesses: Likenesses) -> list[tuple[str, str]]:
    pairs = []
    for first, second in sorted(permutations(examples, 2), key=likenesses.__getitem__, reverse=True):
        own, other = str(examples[first].activity), str(examples[second].activity)
        if own < other and likenesses[first, second] > _CLOSE:
            pairs.append((own, other))
    return list(dict.fromkeys(pairs))[:_MAX_PAIRS]
