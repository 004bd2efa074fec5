"""The evidence that a candidate is the same exercise as an example, as the named inputs of a logistic model.

Distances enter as logs, and ratios as the size of their log, so that each has about the same effect at any scale.
"""

from math import log

import numpy as np

from kinetune_ml.layout import Sensor
from kinetune_ml.sessions.likeness import Parts, likeness
from kinetune_ml.sessions.profiles import Profile
from kinetune_ml.sessions.window_scores import WindowScores

Evidence = dict[str, float]

#: No logit's lead counts for more than this.
_MAX_LEAD = 8


def of_profiles(own: Profile, example: Profile) -> Evidence:
    """Compare posture and texture, which any kind of exercise has."""
    texture = own.texture - example.texture
    return {
        "posture": log(_length(own.posture - example.posture) + 0.05),
        "directions": log(_length(own.directions - example.directions) + 0.2),
        "texture": log(_length(texture) + 0.25),
        "texture balance": log(_length(texture - texture.mean()) + 0.25),
        "duration": log(min(own.duration_s, 25)),
    }


def of_stillness(own: Profile, example: Profile) -> Evidence:
    """The less an exercise moves, the more its posture has to say."""
    activity = log(example.spread + 0.005)
    return {
        "example's spread": activity,
        "posture x example's spread": log(_length(own.posture - example.posture) + 0.05) * activity,
    }


def of_cycles(own: Profile, example: Profile, own_parts: Parts, parts: Parts, sensor: Sensor) -> Evidence:
    """Compare the typical repetitions. A part's shape says more the larger that part is in the example."""
    assert own.cycle
    assert example.cycle
    distances = likeness(own_parts, parts, own.directions, example.directions, sensor)
    thrust, tilt = log(distances.thrust + 0.02), log(distances.turned_tilt + 0.02)
    posture = log(_length(own.posture - example.posture) + 0.05)
    thrust_size, tilt_size = log(parts.thrust_size), log(parts.tilt_size)
    irregularity = log(1.02 - example.cycle.consistency)
    slower = log(own.cycle.period_s / example.cycle.period_s)
    return {
        "template": log(distances.absolute + 0.002),
        "template for its size": log(distances.absolute / (own_parts.size * parts.size) + 0.02),
        "axes": log(distances.axes + 0.02),
        "tilt and thrust": log(distances.parts + 0.02),
        "turned tilt and thrust": log(distances.turned_parts + 0.02),
        "turned tilt": tilt,
        "thrust": thrust,
        "turned directions": log(distances.turned_directions + 0.2),
        "vertical share": abs(own_parts.vertical_share - parts.vertical_share),
        "size": abs(log(own_parts.size / parts.size)),
        "tilt size": abs(log(own_parts.tilt_size / parts.tilt_size)),
        "more thrust": max(0, log(own_parts.thrust_size / parts.thrust_size)),
        "rise": abs(log((own_parts.rise_m + 0.02) / (parts.rise_m + 0.02))),
        "tempo": abs(slower),
        "faster x example's tilt": max(0, -slower) * tilt_size,
        "repetitions": log(min(own.cycle.repetitions, 10)),
        "irregularity": log(1.02 - own.cycle.consistency),
        "jitter": own.cycle.jitter,
        "example's irregularity": irregularity,
        "example's thrust": thrust_size,
        "example's tilt": tilt_size,
        "thrust x example's thrust": thrust * thrust_size,
        "turned tilt x example's thrust": tilt * thrust_size,
        "posture x example's irregularity": posture * irregularity,
        "posture x example's tilt": posture * tilt_size,
    }


def of_novelty(own: WindowScores, example: WindowScores, activity: int) -> Evidence:
    return {"novelty": min(max(own.novelty[activity] - example.novelty[activity], -3), 12)}


def lead(scores: WindowScores, activity: int) -> float:
    """Return the lead of an activity's logit over the person's other activities', of which there must be some."""
    logits = scores.logits.tolist()
    own = logits.pop(activity)
    return min(max(own - max(logits), -_MAX_LEAD), _MAX_LEAD)


def of_rivals(own: WindowScores, activity: int, distance: float, rival_distance: float) -> Evidence:
    """Compare with the person's other exercises. The distances are logs, to the example and to the nearest rival's."""
    count = len(own.logits)
    return {
        "lead": lead(own, activity) if count > 1 else 0,
        "exercises": log(min(count, 15)),
        "nearer a rival": min(max(distance - rival_distance, 0), 2),
    }


def of_population(own: WindowScores, example: WindowScores, position: int, enrolled: list[int]) -> Evidence:
    """Compare with the population's exercises. `position` and `enrolled` are places among those, or -1.

    If the population never did this exercise, the one that it takes the example for stands in.
    """
    position = position if position >= 0 else int(example.population.argmax())
    scores, example_scores = own.population.tolist(), example.population.tolist()
    rivals = [score for at, score in enumerate(scores) if at != position and at not in enrolled]
    return {
        "population's lead": scores.pop(position) - max(scores),
        "population's lead for the example": example_scores.pop(position) - max(example_scores),
        "population's best rival": max([0, *rivals]),
        "population's scores": log(_length(own.population - example.population) + 0.1),
    }


def _length(array: np.ndarray) -> float:
    return float(np.vdot(array, array)) ** 0.5
