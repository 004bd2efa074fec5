"""Made-up people, whose activities are easy to tell apart and differ a little from person to person."""

import numpy as np

from kinetune_ml import Layout, MotionSensor, Population

ACTIVITIES = ("squat", "lunge", "row", "bridge", "curl", "press", "step")


def movement(activity, person=0, seconds=20, rate_hz=50, take=0):
    """Accelerometer rows in g: gravity in a posture, and a swing at a tempo, both the activity's own."""
    index = ACTIVITIES.index(activity)
    posture, swing = np.random.default_rng(index).normal(size=(2, 3))
    style = np.random.default_rng([index, person])
    posture = posture / np.linalg.norm(posture) + style.normal(0, 0.05, 3)
    tempo_hz = (0.5 + 0.35 * index) * style.uniform(0.95, 1.05)
    noise = np.random.default_rng([index, person, take])
    phase = 2 * np.pi * tempo_hz * np.arange(round(seconds * rate_hz)) / rate_hz + noise.uniform(0, 6)
    rows = posture + 0.4 * np.outer(np.sin(phase), swing / np.linalg.norm(swing))
    return (rows + noise.normal(0, 0.02, rows.shape)).astype(np.float32)


def made_up_population(people=5, activities=3, seconds=30, rate_hz=50):
    signals = {
        str(person): {activity: movement(activity, person, seconds, rate_hz) for activity in ACTIVITIES[:activities]}
        for person in range(people)
    }
    return Population.from_signals(signals, Layout(sensor=MotionSensor(rate_hz=rate_hz)))
