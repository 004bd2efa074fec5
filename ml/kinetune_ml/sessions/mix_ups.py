"""The enrolment check: each recording is compared with the person's others, and with the population's exercises."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions.examples import Demonstration, Example, build_examples
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.sessions.enrolment_report import EnrolmentReport, RecordingSummary, SuspectRecording
from kinetune_ml.sessions.verification import fitted_weights, shape_comparison
from kinetune_ml.signals.population import Recording

#: Two recordings show one exercise if the verifier's log odds are above this: a chance of 95%.
_SAME_LOG_ODDS = 3
#: They are hard to tell apart above this: an even chance.
_CLOSE_LOG_ODDS = 0
#: The population takes a recording for another activity if that one leads by this much.
_POPULATION_LEAD = 0.25
#: An activity is a near twin if the population scores it this near the recording's own.
_TWIN_MARGIN = 0.3
#: It must also score this much, or any activity would be the twin of one that the population does not know.
_MIN_TWIN_SCORE = 0.15
#: Only the most alike pairs are reported, so that the list stays short enough to read.
_MAX_PAIRS = 5
#: Only so many of the newest recordings are compared, since each is with every other.
_MAX_COMPARED = 60

#: The log odds for each ordered pair of recordings' numbers.
Similarities = dict[tuple[int, int], float]


def compare_recordings(personal: PersonalModel, recordings: Sequence[Recording]) -> EnrolmentReport:
    """Summarise each recording, and find those that are idle, mislabelled or easily confused."""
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
    similarities = _similarities(personal, examples)

    doubts = [SuspectRecording(number) for number in range(len(recordings)) if number not in usable]
    doubts += [
        SuspectRecording(number, like)
        for number in examples
        if (like := _mislabelled_as(personal, number, examples, similarities))
    ]
    suspected = {each.recording for each in doubts}
    trusted = {number: example for number, example in examples.items() if number not in suspected}
    return EnrolmentReport(
        readings=[_summarise(own, kind) for own, kind in zip(demonstrations, kinds, strict=True)],
        doubts=sorted(doubts, key=lambda each: each.recording),
        hard_to_tell_apart=_close_pairs(_representatives(examples, trusted), similarities),
        near_twins=sorted({twin for each in trusted.values() if (twin := _near_twin(personal, each))}),
        unusable=[name for name in personal.activities if all(own.activity != name for own in usable.values())],
    )


def _summarise(own: Demonstration | None, kind: Kind) -> RecordingSummary:
    if own is None:
        return RecordingSummary(kind)
    if kind == "held" or own.is_still:
        return RecordingSummary("held", held_s=round(own.hold.duration_s, 1))
    if kind == "repeated" and own.run:
        return RecordingSummary(kind, len(own.run), round(float(own.run.period / own.movement.rate_hz), 2))
    return RecordingSummary("continuous")


def _similarities(personal: PersonalModel, examples: dict[int, Example]) -> Similarities:
    """Return the verifier's log odds for each pair of examples, averaged over both directions."""
    sensor, weights = personal.repertoire.sensor, fitted_weights()

    def log_odds(own: Example, other: Example) -> float:
        return shape_comparison(own.profile, other, sensor).log_odds(weights)

    similarities = {}
    for (first, own), (second, other) in combinations(examples.items(), 2):
        mean = (log_odds(own, other) + log_odds(other, own)) / 2 if own.kind == other.kind else -np.inf
        similarities[first, second] = similarities[second, first] = mean
    return similarities


def _mislabelled_as(
    personal: PersonalModel, number: int, examples: dict[int, Example], similarities: Similarities
) -> str | None:
    """Return the activity that a recording shows, if that is not its own."""
    own = examples[number]
    others = {at: similarities[number, at] for at, each in examples.items() if each.activity != own.activity}
    nearest = max(others, key=others.__getitem__, default=None)
    if nearest is not None and others[nearest] > max(
        _SAME_LOG_ODDS, _similarity_to_same_activity(number, examples, similarities)
    ):
        # Two recordings of one movement have different names. The one whose name has less support is suspect.
        own_support, other_support = (_label_support(personal, at, examples, similarities) for at in (number, nearest))
        return examples[nearest].activity if own_support <= other_support else None
    if _population_lead(personal, own) < -_POPULATION_LEAD:
        return personal.model.activities[own.scores.population.argmax()]
    return None


def _similarity_to_same_activity(number: int, examples: dict[int, Example], similarities: Similarities) -> float:
    """Return a recording's highest similarity to another of the same activity."""
    activity = examples[number].activity
    same_activity = [at for at, each in examples.items() if each.activity == activity and at != number]
    return max((similarities[number, at] for at in same_activity), default=-np.inf)


def _label_support(
    personal: PersonalModel, number: int, examples: dict[int, Example], similarities: Similarities
) -> float:
    """Return how well a recording's label is supported: by the others with that label, and by the population."""
    own, agreement = examples[number], 0
    if sum(each.activity == own.activity for each in examples.values()) > 1:
        is_like_the_others = _similarity_to_same_activity(number, examples, similarities) > _CLOSE_LOG_ODDS
        agreement = 1 if is_like_the_others else -1
    return agreement + _population_lead(personal, own)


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
    is_near = scores[rival] > max(_MIN_TWIN_SCORE, scores.get(example.activity, 0) - _TWIN_MARGIN)
    return (example.activity, rival) if is_near else None


def _representatives(examples: dict[int, Example], trusted: dict[int, Example]) -> dict[int, Example]:
    """Return the recordings that stand for each activity: its trusted ones or, if it has none, all that it has."""
    trusted_activities = {each.activity for each in trusted.values()}
    return {
        number: each
        for number, each in examples.items()
        if number in trusted or each.activity not in trusted_activities
    }


def _close_pairs(examples: dict[int, Example], similarities: Similarities) -> list[tuple[str, str]]:
    """Return the pairs of activities that are hard to tell apart, the most alike first."""
    pairs = []
    for first, second in sorted(permutations(examples, 2), key=similarities.__getitem__, reverse=True):
        own, other = str(examples[first].activity), str(examples[second].activity)
        if own < other and similarities[first, second] > _CLOSE_LOG_ODDS:
            pairs.append((own, other))
    return list(dict.fromkeys(pairs))[:_MAX_PAIRS]
