"""uLift: whole gym workouts on several days, with an accelerometer on the wrist (Lim, Oh and Choi, 2024)."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import polars as pl

from kinetune_ml.datasets.dataset import Source
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet, Participant, SessionDataset
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import STANDARD_GRAVITY

SOURCE = Source(
    "uLift",
    "files such as Subject105/Subject105_2019_0111_133707_whole.csv, beside their .info files",
    "It is at https://github.com/JeiKeiLim/uLift-dataset",
)
LAYOUT = Layout(sensor=MotionSensor(rate_hz=50))
#: The first column of a row says what the row is, by one of these codes.
_SAMPLE = 1
_SET_START = -1
_SET_END = -2
#: A set can serve as an example if it has this many repetitions.
_MIN_REPETITIONS = 5
#: It must also last this long, which is more than a window.
_MIN_DURATION_S = 6
#: So many of each person's workouts are trained on.
_TRAINING_WORKOUTS = 4


@dataclass(frozen=True, eq=False)
class Workout:
    person: str
    day: str
    session: MarkedSession
    #: The first long enough set of each exercise.
    examples: dict[str, Signal]


def read_ulift(path: Path | None) -> SessionDataset:
    """Read uLift as sessions. Each person is enrolled on their first workout, and tested on other days."""
    return SessionDataset(LAYOUT, [participant(own, own[0]) for own in read_workouts(path)])


def read_workouts(path: Path | None) -> list[list[Workout]]:
    """Return each person's workouts, oldest first."""
    workouts = map(_read_workout, SOURCE.find(path, ["*/*_whole.csv"]))
    return [list(own) for _, own in groupby(workouts, lambda each: each.person)]


def participant(workouts: list[Workout], enrolment: Workout) -> Participant:
    """Return a person who is enrolled on one workout, and whose sessions are the workouts of other days."""
    days = list(dict.fromkeys(each.day for each in workouts))
    recordings = [
        Recording(each.person, activity, signal, visit=days.index(each.day))
        for each in workouts[:_TRAINING_WORKOUTS]
        for activity, signal in each.examples.items()
    ]
    sessions = [each.session for each in workouts if each.day != enrolment.day]
    return Participant(enrolment.person, enrolment.examples, sessions, recordings)


def _read_workout(file: Path) -> Workout:
    try:
        rows = pl.read_csv(file, has_header=False, infer_schema_length=0).cast(pl.Float64).to_numpy()
        is_sample = rows[:, 0] == _SAMPLE
        times_s = (rows[:, 1] - rows[is_sample][0, 1]) / 1000
        infos = sorted(file.parent.glob(file.name.replace("whole.csv", "segment*_[0-9][0-9].info")))
        labels = [each.read_text(encoding="utf-8").splitlines()[1].split(",") for each in infos]
        starts_s, ends_s = (times_s[rows[:, 0] == kind].tolist() for kind in (_SET_START, _SET_END))
        sets = [
            MarkedSet(name, start_s, end_s, int(count))
            for (_, name, count), start_s, end_s in zip(labels, starts_s, ends_s, strict=True)
        ]
    except (ValueError, IndexError, pl.exceptions.PolarsError):
        raise SOURCE.missing(f"{file} or its .info files are not in the published format") from None
    samples, times_s = rows[is_sample, 2:] / STANDARD_GRAVITY, times_s[is_sample]
    examples = {}
    for each in reversed(sets):
        if (each.repetitions or 0) >= _MIN_REPETITIONS and each.end_s - each.start_s >= _MIN_DURATION_S:
            within = (times_s >= each.start_s) & (times_s <= each.end_s)
            examples[each.activity] = Signal.of(samples[within], timestamps=times_s[within])
    session = MarkedSession(Signal.of(samples, timestamps=times_s), sets)
    return Workout(file.parent.name, "".join(file.name.split("_")[1:3]), session, examples)
