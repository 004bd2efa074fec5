"""Protocols that ask whether a person is credited with what they did, and with nothing else.

People are split in two by sorted id. With a population, each half is served by a model of the other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinetune_ml.datasets.dataset import Dataset
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet, Participant, SessionDataset
from kinetune_ml.methods.contract import Model
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal

SET_PROTOCOLS = ("workouts", "programme")

#: Gives the model for some test people, from the recordings of everyone else.
Trainer = Callable[[list[Recording]], Model[Any]]

#: `programme` enrols on at most this much of each exercise's first recording.
_ENROLLED_S = 20
#: It enrols on half of that recording, unless the recording is shorter than this and there is another to test on.
_WHOLE_RECORDING_UNDER_S = 32
#: It tests on up to two recordings of each exercise. One shorter than this holds too few repetitions to score.
_MIN_TESTED_S = 10
#: A longer one is cut to this, so that every data set is tested on sets of a like length.
_MAX_TESTED_S = 45
#: Each person is tried on this many random choices of exercises.
_PROGRAMMES_PER_PERSON = 2


@dataclass(frozen=True, eq=False)
class Trial:
    """One person, enrolled on one programme, and the sessions that they are tested on."""

    person: str
    model: Model[Any]
    support: dict[str, Signal]
    sessions: list[MarkedSession]


def workouts(data: SessionDataset, train: Trainer, exercises: int = 5, first: int = 0) -> Iterator[Trial]:
    """Enrol on one set each of some exercises, and test on whole later sessions.

    `first` skips so many of each person's shuffled exercises, which gives other programmes.
    """
    for test in (data.people[0::2], data.people[1::2]):
        model = train([each for person in data.people if person not in test for each in person.recordings])
        for person in test:
            support = programme_of(person, exercises, first)
            if person.sessions and support:
                yield Trial(person.id, model, support, person.sessions)


def programme_of(person: Participant, exercises: int, first: int = 0) -> dict[str, Signal]:
    """Choose exercises at random, seeded by the digits of the person's id."""
    rng = np.random.default_rng(int("0" + "".join(filter(str.isdecimal, person.id))))
    names = rng.permutation(sorted(person.enrolment))[first : first + exercises].tolist()
    return {name: person.enrolment[name] for name in names}


def programme(data: Dataset, train: Trainer, exercises: int = 3, people: int = 8) -> Iterator[Trial]:
    """Enrol on the start of some exercises. The rest of those should be found, and the others should earn nothing."""
    signals: dict[str, dict[str, list[Signal]]] = defaultdict(lambda: defaultdict(list))
    for each in data.recordings:
        # Half of a recording must hold a window, or it could not be enrolled.
        if _seconds(each.signal) >= 2 * data.layout.window_s + 0.1:
            signals[each.person][each.activity].append(each.signal)
    ids, rng = sorted(signals), np.random.default_rng(0)
    for test in (ids[0::2], ids[1::2]):
        model = train([each for each in data.recordings if each.person not in test])
        for person in test[: people // 2]:
            for _ in range(_PROGRAMMES_PER_PERSON):
                chosen = rng.permutation(sorted(signals[person]))[:exercises].tolist()
                yield Trial(person, model, *_split(signals[person], chosen))


def _split(signals: dict[str, list[Signal]], chosen: Sequence[str]) -> tuple[dict[str, Signal], list[MarkedSession]]:
    """Return the support for the `chosen` activities, and a one-set session for each signal that is left to test."""
    support, sessions = {}, []
    for activity, (first, *rest) in signals.items():
        tested = [first, *rest]
        if activity in chosen:
            seconds = _seconds(first)
            can_use_whole = rest and seconds < _WHOLE_RECORDING_UNDER_S
            cut_s = min(_ENROLLED_S, seconds if can_use_whole else seconds / 2)
            support[activity] = _part(first, 0, cut_s)
            tested = rest or [_part(first, cut_s, seconds)]
        for signal in tested[:2]:
            if _seconds(signal) >= _MIN_TESTED_S:
                part = _part(signal, 0, _MAX_TESTED_S)
                sessions.append(MarkedSession(part, [MarkedSet(activity, 0, part.duration_s)]))
    return support, sessions


def _seconds(signal: Signal) -> float:
    return len(signal.samples) / signal.rate_hz


def _part(signal: Signal, start_s: float, end_s: float) -> Signal:
    """Cut by the number of samples, which are taken to be evenly spaced."""
    rate_hz = signal.rate_hz
    return Signal.of(signal.samples[int(start_s * rate_hz) : int(end_s * rate_hz)], rate_hz=rate_hz)
