"""Physical Therapy Exercises: slow repetitions with holds, and rests between the sets (Yurtman and Barshan, 2014)."""

from itertools import groupby
from pathlib import Path

from kinetune_ml.datasets.dataset import Source
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet, Participant, SessionDataset
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import STANDARD_GRAVITY

SOURCE = Source(
    "Physical Therapy Exercises",
    "files such as s1/e1/template_times.txt, beside u2/template_session.txt and u2/test.txt",
    "It is at https://archive.ics.uci.edu/dataset/730",
)
RATE_HZ = 25
#: A test session has ten correct, ten fast and ten shallow repetitions. The sets lie within these times.
_SETS_S = ((2, 96), (100, 156), (160, float("inf")))
_REPETITIONS = 10


def read_physio(path: Path | None, unit: int | None = None) -> SessionDataset:
    """Read one of the five units' accelerometers: by default, that on the limb that moves.

    The enrolment is the template session's correct repetitions.
    """
    people = []
    for person, files in groupby(SOURCE.find(path, ["s?/e?/template_times.txt"]), lambda file: file.parts[-3]):
        enrolment, sessions, recordings = {}, [], []
        for file in files:
            exercise = file.parent.name
            folder = file.with_name(f"u{unit or (4 if exercise == 'e2' else 2)}")
            # The marked repetition is followed by at most one more correct one.
            _, first, end = SOURCE.numbers(file, delimiter=";", skiprows=1)[0]
            demonstration = _signal(folder / "template_session.txt", int(end + 1.2 * (end - first)))
            test = _signal(folder / "test.txt")
            sets = [MarkedSet(exercise, a, min(b, test.duration_s), _REPETITIONS) for a, b in _SETS_S]
            enrolment[exercise] = demonstration
            sessions.append(MarkedSession(test, sets))
            recordings += [
                Recording(person, exercise, demonstration),
                Recording(person, exercise, test.between(0, 45), visit=1),
            ]
        people.append(Participant(person, enrolment, sessions, recordings))
    return SessionDataset(Layout(sensor=MotionSensor(rate_hz=RATE_HZ)), people)


def _signal(file: Path, rows: int | None = None) -> Signal:
    samples = SOURCE.numbers(file, usecols=(1, 2, 3), delimiter=";", skiprows=1)
    return Signal.of(samples[:rows] / STANDARD_GRAVITY, rate_hz=RATE_HZ)
