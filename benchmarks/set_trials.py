"""The trials that the verifier of sets is fitted on, and those that it is scored on."""

from functools import cache, partial
from itertools import chain, cycle
from zlib import crc32

import kinetune_ml as ml
from kinetune_ml.datasets import SessionDataset, load_dataset, load_sessions, physio, ulift
from kinetune_ml.datasets.session_dataset import MarkedSession
from kinetune_ml.datasets.spar import read_spar
from kinetune_ml.evaluation import set_protocols
from kinetune_ml.evaluation.set_protocols import Trial, programme_of

FOLDS = 5
_MODELS = {}


def trainer(name, layout, is_trained):
    """Train the default method, or the one that needs no population. Each model is trained once."""

    def train(recordings):
        recordings = recordings if is_trained else []
        key = name, frozenset(each.person for each in recordings)
        if key not in _MODELS:
            method = "ridge" if layout.sensor.kind == "motion" else "dtw"
            _MODELS[key] = ml.train(ml.Population.from_recordings(recordings, layout), method)
        return _MODELS[key]

    return train


sessions_of, recordings_of = cache(load_sessions), cache(load_dataset)


def workouts(folder, name, is_trained, exercises, first=0):
    data = sessions_of(name, folder)
    return set_protocols.workouts(data, trainer(name, data.layout, is_trained), exercises, first)


def programme(folder, name, is_trained, exercises=3, people=8):
    data = recordings_of(name, folder)
    return set_protocols.programme(data, trainer(name, data.layout, is_trained), exercises, people)


def daily_life(folder):
    """Other people's daily activities, for uLift's programmes of five exercises. None holds a set."""
    lifters, wisdm = sessions_of("ulift", folder), recordings_of("wisdm", folder)
    model = trainer("ulift", lifters.layout, False)([])
    for person, lifter in zip(sorted({each.person for each in wisdm.recordings}), cycle(lifters.people)):
        sessions = [MarkedSession(each.signal, []) for each in wisdm.recordings if each.person == person]
        yield Trial(lifter.id, model, programme_of(lifter, 5), sessions)


@cache
def _enrolled_on_second_day(folder):
    people = []
    for own in ulift.read_workouts(folder):
        second = next((each for each in own if each.day != own[0].day), own[0])
        people.append(ulift.participant(own, second))
    return SessionDataset(ulift.LAYOUT, people)


def _from_second_day(folder, is_trained, first):
    data = _enrolled_on_second_day(folder)
    return set_protocols.workouts(data, trainer("ulift", data.layout, is_trained), 5, first)


def _other_physio_unit(folder, unit):
    data = physio.read_physio(folder, unit)
    return set_protocols.workouts(data, trainer("physio", data.layout, False), 8)


def _spar_left(is_trained):
    data = read_spar("left").without_gyroscopes()
    return set_protocols.programme(data, trainer("spar's left arm", data.layout, is_trained), 3, 30)


def _ulift(folder):
    for is_trained in (False, True):
        for first in (0, 5, 10):
            yield from workouts(folder, "ulift", is_trained, 5, first)
            yield from _from_second_day(folder, is_trained, first)
        for exercises in (1, 15):
            yield from workouts(folder, "ulift", is_trained, exercises)


def for_fitting(folder):
    """Return a source of trials for each data set: its protocol, with more people and programmes than are scored."""

    def both(protocol, name, *arguments):
        return chain(protocol(folder, name, False, *arguments), protocol(folder, name, True, *arguments))

    return {
        "ulift": partial(_ulift, folder),
        "wisdm": partial(daily_life, folder),
        "hapt": lambda: chain(both(workouts, "hapt", 3, 0), both(workouts, "hapt", 3, 3)),
        "physio": partial(both, workouts, "physio", 8),
        "physio's other units": lambda: chain(*(_other_physio_unit(folder, unit) for unit in (1, 3, 4, 5))),
        "spar's left arm": lambda: chain(_spar_left(False), _spar_left(True)),
        **{name: partial(both, programme, name, 3, 30) for name in ("spar", "mex-act", "mex-acw")},
        **{name: partial(both, programme, name, 3, 16) for name in ("selfback-wrist", "selfback-thigh")},
        **{name: partial(programme, folder, name, False, 3, 30) for name in ("mex-pm", "mex-dc")},
    }


def fold_of(person):
    """Return the fit that leaves a person out. One who wears several sensors is left out with all of them."""
    return crc32(person.encode()) % FOLDS
