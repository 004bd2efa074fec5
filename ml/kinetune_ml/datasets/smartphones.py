"""UCI HAR and HAPT, its raw signals: 30 people with a phone on the waist (Reyes-Ortiz and others, 2015)."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.datasets.dataset import WITH_GYROSCOPE, Dataset, PublishedSplit, Source
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet, Participant, SessionDataset
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal

SENSOR = MotionSensor(channels=WITH_GYROSCOPE, rate_hz=50)
ACTIVITIES = {1: "walking", 2: "upstairs", 3: "downstairs", 4: "sitting", 5: "standing", 6: "lying"}
POSTURES = ("sitting", "standing", "lying")
#: A posture is enrolled with this much on either side, which shows the transitions into it and out of it.
_TRANSITION_S = 5
#: A shorter stretch is neither enrolled nor trained on.
_MIN_DURATION_S = 6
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
    """Read HAPT's six basic activities. Each trial is a visit."""
    recordings = [
        each
        for trial, person, session in _hapt_trials(path, "acc", "gyro")
        for each in _recordings(trial, person, session, session.sets)
    ]
    return Dataset(Layout(sensor=SENSOR, window_s=5, hop_s=2), recordings, PUBLISHED)


def read_hapt_sessions(path: Path | None) -> SessionDataset:
    """Read HAPT as sessions. Each person is enrolled on their first trial, and tested on the later ones."""
    trials = defaultdict(list)
    for trial, person, session in _hapt_trials(path, "acc"):
        trials[person].append((trial, session))
    people = []
    for person, own in trials.items():
        first, *later = (session for _, session in own)
        enrolment: dict[str, Signal] = {}
        for each in _long_enough(first):
            margin_s = _TRANSITION_S if each.activity in POSTURES else 0
            enrolment.setdefault(each.activity, first.signal.between(each.start_s - margin_s, each.end_s + margin_s))
        recordings = [
            each for trial, session in own for each in _recordings(trial, person, session, _long_enough(session))
        ]
        people.append(Participant(person, enrolment, later, recordings))
    return SessionDataset(Layout(sensor=MotionSensor(rate_hz=SENSOR.rate_hz)), people)


def _hapt_trials(path: Path | None, *instruments: str) -> Iterator[tuple[int, str, MarkedSession]]:
    """Yield each trial's number, its person, and its session with the basic activities marked."""
    labels = HAPT.find(path, ["labels.txt"])[0]
    bouts: Array = HAPT.numbers(labels, usecols=range(5)).astype(int)
    for trial, person in np.unique(bouts[:, :2], axis=0).tolist():
        files = [labels.with_name(f"{kind}_exp{trial:02}_user{person:02}.txt") for kind in instruments]
        samples = np.hstack([HAPT.numbers(file, usecols=range(3)) for file in files])
        sets = [
            MarkedSet(ACTIVITIES[label], (first - 1) / SENSOR.rate_hz, last / SENSOR.rate_hz)
            for label, first, last in bouts[bouts[:, 0] == trial, 2:].tolist()
            if label in ACTIVITIES
        ]
        yield trial, str(person), MarkedSession(Signal.of(samples, rate_hz=SENSOR.rate_hz), sets)


def _recordings(trial: int, person: str, session: MarkedSession, sets: list[MarkedSet]) -> list[Recording]:
    return [
        Recording(person, each.activity, session.signal.between(each.start_s, each.end_s), visit=trial) for each in sets
    ]


def _long_enough(session: MarkedSession) -> list[MarkedSet]:
    return [each for each in session.sets if each.end_s - each.start_s >= _MIN_DURATION_S]


def read_uci_har(path: Path | None) -> Dataset:
    """Read total acceleration and the gyroscope. The ready-cut windows overlap by half, and are joined up again."""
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
