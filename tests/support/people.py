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


def pressures(activity, person=0, seconds=20, rate_hz=2, take=0, shape=(32, 16)):
    """A pressure mat's frames, flattened: a patch at the activity's own place, swaying at its tempo."""
    index = ACTIVITIES.index(activity)
    noise = np.random.default_rng([index, person, take])
    sway = np.sin(0.7 * (index + 1) * np.arange(round(seconds * rate_hz)) / rate_hz + noise.uniform(0, 6))
    rows, columns = np.indices(shape)
    centre = 4 + 6 * index + np.random.default_rng([index, person]).normal(0, 0.3) + 0.5 * sway[:, None, None]
    patch = np.exp(-((rows - centre) ** 2 / (4 + 4 * index) + (columns - 8) ** 2 / (40 - 8 * index)))
    return (1000 * patch * noise.uniform(0.9, 1.1, patch.shape)).round().reshape(len(sway), -1)


def two_devices(activity, person=0, seconds=20, rate_hz=50, take=0):
    """A wrist's accelerometer and gyroscope, and an ankle's accelerometer. No one of them tells all four apart."""
    index = ACTIVITIES.index(activity)
    wrist, turning, ankle = (
        movement(ACTIVITIES[own], person, seconds, rate_hz, take) for own in (0, 1 + index % 2, 3 + index // 2)
    )
    return np.hstack([wrist, 3 * (turning - turning.mean(axis=0)), ankle])


TWO_DEVICES = [f"{place}{axis}" for place in ("wrist_a", "wrist_g", "ankle_a") for axis in "xyz"]
#: Each kind of sensor, as a cohort declares it, with what makes its signals.
SENSORS = {
    "accelerometer": ({"kind": "motion", "channels": ["ax", "ay", "az"], "rate_hz": 50}, movement),
    "two devices": ({"kind": "motion", "channels": TWO_DEVICES, "rate_hz": 50}, two_devices),
    "mat": ({"kind": "frames", "shape": [32, 16], "rate_hz": 2}, pressures),
}
