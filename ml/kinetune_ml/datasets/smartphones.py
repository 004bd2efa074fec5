"""UCI HAR and HAPT, its raw signals: 30 people with a phone on the waist (Reyes-Ortiz and others, 2015)."""

from pathlib import Path

import numpy as np

from kinetune_ml.datasets.dataset import WITH_GYROSCOPE, Dataset, PublishedSplit, Source
from kinetune_ml.layout import Layout, MotionSensor
from kinetune_ml.population import Recording
from kinetune_ml.signals import Signal

SENSOR = MotionSensor(channels=WITH_GYROSCOPE, rate_hz=50)
ACTIVITIES = {1: "walking", 2: "upstairs", 3: "downstairs", 4: "sitting", 5: "standing", 6: "lying"}
PUBLISHED = PublishedSplit(("2", "4", "9", "10", "12", "13", "18", "20", "24"), window_s=2.56, hop_s=1.28)
HAPT = Source(
    "HAPT",
    "RawData/labels.txt, beside acc_exp01_user01.txt and so on",
    "It is at https://archive.ics.uci.edu/dataset/341",
)
UCI_HAR = Source(
    "UCI HAR",
    "train/ and test/, each with 'Inertial Signals', subject_*.txt and y_*.txt",
    "It is at https://archive.ics.uci.edu/dataset/240",
)


def read_hapt(path: Path | None) -> Dataset:
    """The six basic activities. Each trial is a visit."""
    labels = HAPT.find(path, ["labels.txt"])[0]
    bouts = HAPT.numbers(labels, usecols=range(5)).astype(int)
    recordings = []
    for trial, person in np.unique(bouts[:, :2], axis=0).tolist():
        files = [labels.with_name(f"{kind}_exp{trial:02}_user{person:02}.txt") for kind in ("acc", "gyro")]
        samples = np.hstack([HAPT.numbers(file, usecols=range(3)) for file in files])
        recordings += [
            Recording(str(person), ACTIVITIES[label], Signal.of(samples[first - 1 : last], rate_hz=50), visit=trial)
            for label, first, last in bouts[bouts[:, 0] == trial, 2:].tolist()
            if label in ACTIVITIES
        ]
    return Dataset(Layout(sensor=SENSOR, window_s=5, hop_s=2), recordings, PUBLISHED)


def read_uci_har(path: Path | None) -> Dataset:
    """Total acceleration and the gyroscope. The ready-cut windows overlap by half, and are joined up again."""
    recordings = []
    for subjects in UCI_HAR.find(path, ["t*/subject_t*.txt"]):
        part = subjects.parent.name
        people, labels = (UCI_HAR.numbers(file)[:, 0] for file in (subjects, subjects.with_name(f"y_{part}.txt")))
        names = [f"{kind}_{axis}_{part}.txt" for kind in ("total_acc", "body_gyro") for axis in "xyz"]
        windows = np.stack([UCI_HAR.numbers(subjects.parent / "Inertial Signals" / name) for name in names], axis=2)
        half = windows.shape[1] // 2
        overlaps = np.isclose(windows[1:, :half, :3], windows[:-1, half:, :3], atol=1e-6).all(axis=(1, 2))
        follows = overlaps & (np.diff(people) == 0) & (np.diff(labels) == 0)
        for rows in np.split(np.arange(len(windows)), np.flatnonzero(~follows) + 1):
            samples = np.concatenate([windows[rows[0], :half], *windows[rows, half:]])
            person, activity = str(int(people[rows[0]])), ACTIVITIES[int(labels[rows[0]])]
            recordings.append(Recording(person, activity, Signal.of(samples, rate_hz=50)))
    return Dataset(Layout(sensor=SENSOR, window_s=PUBLISHED.window_s, hop_s=PUBLISHED.hop_s), recordings, PUBLISHED)
