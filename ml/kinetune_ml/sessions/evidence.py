"""The evidence that a candidate is the same exercise as an example, as the named inputs of a logistic model.

Distances enter as logs, and ratios as the size of their log, so that each has about the same effect at any scale.
A name with an "x" is a product: how much the first thing matters depends on the second.
"""

from math import log

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.holds import transition_cosines
from kinetune_ml.repetitions.likeness import compare_templates
from kinetune_ml.repetitions.movement import NOISE_G
from kinetune_ml.repetitions.profiles import Profile
from kinetune_ml.repetitions.window_scores import WindowScores
from kinetune_ml.signals.layout import Sensor

Evidence = dict[str, float]

#: A logit's lead over the others is clipped to this, so that an overconfident method cannot decide alone.
_MAX_LEAD = 8
#: The verifier was fitted on programmes of up to this many exercises, and is not extrapolated beyond.
_MAX_EXERCISES = 15


def timed_set_evidence(own: Profile, example: Profile) -> Evidence:
    """Compare two holds, or two stretches of a continuous exercise."""
    texture, posture = own.texture - example.texture, _norm(own.posture - example.posture)
    spread, texture_distance = log(example.spread + NOISE_G), log(_norm(texture) + 0.25)
    transitions = 0.0
    if own.hold and example.hold and example.hold.has_both_transitions:
        transitions = sum(transition_cosines(own.hold, example.hold))
    return {
        "posture": log(posture + 0.05),
        "posture for its spread": log(posture / (example.spread + 0.02) + 0.2),
        "magnitude": log(abs(own.posture[-1] - example.posture[-1]) + 0.01),
        "directions": log(_norm(own.directions - example.directions) + 0.2),
        "texture": texture_distance,
        "texture balance": log(_norm(texture - texture.mean()) + 0.25),
        "tremor": abs(texture[-1]),
        "ways in and out": transitions,
        "example's spread": spread,
        "texture x example's spread": texture_distance * spread,
    }


def repeated_set_evidence(own: Profile, example: Profile, sensor: Sensor) -> Evidence:
    """Compare two sets' typical repetitions. A part's shape counts for more if it is large in the example."""
    assert own.cycle
    assert example.cycle
    own_parts, parts = own.cycle.parts, example.cycle.parts
    distances, texture = compare_templates(own_parts, parts, sensor), own.texture - example.texture
    directions = log(_norm(distances.rotation.T @ own.directions @ distances.rotation - example.directions) + 0.2)
    posture = log(_norm(own.posture - example.posture) + 0.05)
    axes, thrust, tilt = (log(each + 0.02) for each in (distances.axes, distances.thrust, distances.rotated_tilt))
    thrust_size, tilt_size = log(parts.thrust.size), log(parts.tilt.size)
    texture_balance = log(_norm(texture - texture.mean()) + 0.25)
    vertical_share = abs(own_parts.vertical_share - parts.vertical_share)
    rise = abs(log((own_parts.rise_m + 0.02) / (parts.rise_m + 0.02)))
    slower = log(own.cycle.period_s / example.cycle.period_s)
    irregularity = log(1.02 - example.cycle.consistency)
    return {
        "posture": posture,
        "nearest pose": log(distances.nearest_pose + 0.03),
        "template": log(distances.absolute + 0.002),
        "template for its size": log(distances.absolute / (own_parts.axes.size * parts.axes.size) + 0.02),
        "axes": axes,
        "tilt and thrust": log(distances.parts + 0.02),
        "turned tilt and thrust": log(distances.rotated_parts + 0.02),
        "turned tilt": tilt,
        "turned speed": log(distances.rotated_speed + 0.02),
        "thrust": thrust,
        "turned directions": directions,
        "texture balance": texture_balance,
        "vertical share": vertical_share,
        "size": abs(log(own_parts.axes.size / parts.axes.size)),
        "tilt size": abs(log(own_parts.tilt.size / parts.tilt.size)),
        "more thrust": max(0, log(own_parts.thrust.size / parts.thrust.size)),
        "rise": rise,
        "tempo": abs(slower),
        "slower": max(0, slower),
        "repetitions": log(min(own.cycle.repetitions, 10)),
        "jitter": own.cycle.jitter,
        "example's irregularity": irregularity,
        "example's repetitions": log(min(example.cycle.repetitions, 8)),
        "example's thrust": thrust_size,
        "example's tilt": tilt_size,
        "axes x example's thrust": axes * thrust_size,
        "thrust x example's thrust": thrust * thrust_size,
        "turned tilt x example's thrust": tilt * thrust_size,
        "vertical share x example's thrust": vertical_share * thrust_size,
        "tempo x example's thrust": abs(slower) * thrust_size,
        "posture x example's tilt": posture * tilt_size,
        "texture balance x example's tilt": texture_balance * tilt_size,
        "rise x example's tilt": rise * tilt_size,
        "posture x example's irregularity": posture * irregularity,
    }


def lead(scores: WindowScores, activity: int) -> float:
    """Return the lead of an activity's logit over the person's other activities', or 0 if they have no other."""
    logits = scores.logits.tolist()
    own = logits.pop(activity)
    return min(max(own - max(logits, default=own), -_MAX_LEAD), _MAX_LEAD)


def rival_evidence(own: WindowScores, example: WindowScores, activity: int, nearer_a_rival: float) -> Evidence:
    """Compare with the person's other exercises.

    `nearer_a_rival` is the log of how many times nearer the candidate is to another exercise's example.
    """
    count, own_lead = len(own.logits), lead(own, activity)
    exercises, changes = log(min(count, _MAX_EXERCISES)), own.logits - example.logits
    changes = changes - changes.mean()
    return {
        "novelty": min(max(own.novelty[activity] - example.novelty[activity], -3), 12),
        "lead": own_lead,
        "lead, if ahead": max(own_lead, 0),
        "lead x exercises": own_lead * exercises,
        "logits": log(min(_norm(changes) / count**0.5, _MAX_LEAD) + 0.3),
        "exercises": exercises,
        "nearer a rival": min(max(nearer_a_rival, 0), 2),
    }


def population_evidence(own: WindowScores, example: WindowScores, position: int, enrolled: list[int]) -> Evidence:
    """Compare with the population's exercises. `position` and `enrolled` are indices among those, or -1.

    If the population never did this exercise, the one that it takes the example for stands in.
    """
    position = position if position >= 0 else int(example.population.argmax())
    scores, example_scores = own.population.tolist(), example.population.tolist()
    rivals = [score for at, score in enumerate(scores) if at != position and at not in enrolled]
    return {
        "population's lead": scores.pop(position) - max(scores),
        "population's lead for the example": example_scores.pop(position) - max(example_scores),
        "population's best rival": max([0, *rivals]),
        "population's scores": log(_norm(own.population - example.population) + 0.1),
    }


def _norm(array: Array) -> float:
    return float(np.vdot(array, array)) ** 0.5
