"""Sessions put together from sets, with rest and other movement between them, and how well bouts match them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

import kinetune_ml as ml

RATE_HZ = 50
LAYOUT = ml.Layout(sensor=ml.MotionSensor(rate_hz=RATE_HZ))
STANDING = np.array([1.0, 0, 0])
PLANK = np.array([0.1, -1, 0.1])


@dataclass
class Truth:
    activity: str
    start_s: float
    end_s: float
    repetitions: int | None


def unit(vector):
    return vector / np.linalg.norm(vector)


def rest(seconds, posture, rng):
    return unit(posture) + rng.normal(0, rng.uniform(0.003, 0.015), (round(seconds * RATE_HZ), 3))


def other_movement(seconds, rng):
    """Fidgeting, or something like walking."""
    count, posture = round(seconds * RATE_HZ), unit(rng.normal(size=3))
    if rng.random() < 0.5:
        wander = gaussian_filter1d(rng.normal(size=(count, 3)), rng.uniform(3, 25), axis=0)
        return posture + wander / wander.std() * rng.uniform(0.08, 0.4)
    phase = 2 * np.pi * rng.uniform(0.8, 1.1) * np.arange(count) / RATE_HZ
    steps = sum(np.outer(np.sin(n * phase + rng.uniform(0, 6)), rng.normal(0, 0.15, 3)) for n in (1, 2, 4))
    return posture + steps + rng.normal(0, 0.03, (count, 3))


def entered_hold(seconds, rng, start=STANDING):
    """A plank, with the ways into it from a posture and back."""
    shares = np.sin(np.linspace(0, np.pi / 2, 2 * RATE_HZ))[:, None] ** 2
    way_in = unit(start) + shares * (unit(PLANK) - unit(start))
    way_in /= np.linalg.norm(way_in, axis=1, keepdims=True)
    held = unit(PLANK) + rng.normal(0, 0.012, (seconds * RATE_HZ, 3))
    return np.concatenate([rest(4, start, rng), way_in, held, way_in[::-1], rest(4, start, rng)])


def walking(seconds, rng):
    """A stride a second, with a bounce at each step."""
    phase = 2 * np.pi * np.arange(seconds * RATE_HZ) / RATE_HZ
    steps = np.column_stack([0.3 * np.sin(2 * phase), 0.25 * np.sin(phase), 0.1 * np.cos(3 * phase)])
    return STANDING + steps + rng.normal(0, 0.03, steps.shape)


def assembled(sets, rng, others=other_movement):
    """The samples and truths of a session of `(activity, samples, repetitions)`."""
    parts, truths = [rest(rng.uniform(3, 12), sets[0][1][0], rng)], []
    for activity, samples, repetitions in sets:
        start_s = sum(map(len, parts)) / RATE_HZ
        truths.append(Truth(activity, start_s, start_s + len(samples) / RATE_HZ, repetitions))
        # Rest is in the posture that the set ended in, or in any other. Other movement may follow at once.
        between = [rest(rng.uniform(10, 20), samples[-1] if rng.random() < 0.5 else rng.normal(size=3), rng)]
        if rng.random() < 0.6:
            between.insert(rng.integers(2), others(rng.uniform(5, 15), rng))
        parts += [samples, *between]
    return np.concatenate(parts).astype(np.float32), truths


def made_up_set(exercise, repetitions, period_s, rng, pauses=0.0, slowing=1.0):
    """A limb that swings out and back about the exercise's own axis. `pauses` is the chance of one after each."""
    own = np.random.default_rng(exercise)
    posture, reach, lever = unit(own.normal(size=3)), own.uniform(0.5, 1.8), own.normal(0, 0.02, 3)
    axis, skew = unit(np.cross(posture, own.normal(size=3))), own.uniform(0.8, 1.25)
    angles = []
    for number, slower in enumerate(np.linspace(1, slowing, repetitions)):
        share = np.linspace(0, 1, round(period_s * slower * rng.uniform(0.92, 1.08) * RATE_HZ), endpoint=False)
        angles.append(reach * rng.uniform(0.88, 1.08) * np.sin(np.pi * share**skew) ** 2)
        if number < repetitions - 1 and rng.random() < pauses:
            angles.append(np.zeros(round(rng.uniform(1, 6) * RATE_HZ)))
    angle = np.concatenate(angles)
    push = gaussian_filter1d(angle, 2, order=2, truncate=6)[:, None] * RATE_HZ**2 * lever
    return Rotation.from_rotvec(angle[:, None] * axis).apply(posture) + push + rng.normal(0, 0.015, (len(angle), 3))


def matches(bouts, truths):
    """Pairs of a truth and a bout of its activity that overlap by half of their union."""
    return [
        (truth, bout)
        for truth in truths
        for bout in bouts
        if bout.activity == truth.activity
        and min(bout.end_s, truth.end_s) - max(bout.start_s, truth.start_s)
        >= (max(bout.end_s, truth.end_s) - min(bout.start_s, truth.start_s)) / 2
    ]


#: Exercises for `made_up_set` that are easy to tell apart.
GYM = {"squat": 3, "lunge": 12, "row": 21}


def shown(activity):
    return made_up_set(GYM[activity], 8, 2, np.random.default_rng(0))


def untrained():
    return ml.train(ml.Population.from_signals({}, LAYOUT))


def enrolled(kinds=None, **more):
    """A first patient, enrolled on the gym's exercises and any more signals."""
    return untrained().personalise({each: shown(each) for each in GYM} | more, kinds)


def workout(*sets, seed=0):
    """The samples of a session of `(activity, repetitions)`, with only rest between them."""
    rng = np.random.default_rng(seed)
    done = [made_up_set(GYM[activity], repetitions, 2, rng) for activity, repetitions in sets]
    return np.concatenate([part for each in done for part in (rest(6, each[0], rng), each, rest(6, each[0], rng))])
