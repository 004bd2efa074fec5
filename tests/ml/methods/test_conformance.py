"""What every registered method must do."""

import numpy as np
import pytest
import torch

import kinetune_ml as ml
from kinetune_ml.methods import method_named
from kinetune_ml.methods.contract import Model
from kinetune_ml.signals.layout import Frozen
from tests.support.methods import QUICK_OPTIONS
from tests.support.people import ACTIVITIES, SENSORS, made_up_population, movement

POPULATION = made_up_population(activities=4)
TRAINED = ACTIVITIES[:4]
SUPPORT = {activity: movement(activity, 50, seconds=13) for activity in TRAINED}
SESSION = np.concatenate([movement(activity, 50, seconds=10, take=1) for activity in TRAINED])


def train(method, population=POPULATION, **options):
    return ml.train(population, method, **QUICK_OPTIONS.get(method, {}) | options)


def labels(personal, activity, rate_hz=50):
    return set(personal.predict(movement(activity, 50, seconds=15, rate_hz=rate_hz, take=1)).labels)


@pytest.fixture(scope="module", params=ml.METHODS)
def model(request):
    return train(request.param)


def test_it_recognises_a_new_person(model):
    personal = model.personalise(SUPPORT)
    assert [labels(personal, activity) for activity in TRAINED] == [{activity} for activity in TRAINED]
    np.testing.assert_allclose(personal.predict(SESSION).probabilities.sum(axis=1), 1, atol=1e-5)


def follows_the_support(model, perform=movement):
    """Whether it recognises three people who do the same three movements, each under other names.

    Only a person's own support shows which name a movement has, so a method that ignores it fails two of them.
    """
    names = TRAINED[:3]
    for person in range(3):
        movements = dict(zip(names, names[person:] + names[:person], strict=True))
        personal = model.personalise({name: perform(own, 50 + person, 13) for name, own in movements.items()})
        for name, own in movements.items():
            if set(personal.predict(perform(own, 50 + person, 9, take=1)).likeliest) != {name}:
                return False
    return True


def test_it_learns_from_the_support_if_and_only_if_it_says_that_it_personalises(model):
    assert follows_the_support(model) == model.personalises


class NearestMean(Model):
    """A method as a third party would write it, with the three hooks and plain dictionaries of arrays."""

    name = "nearest-mean"
    options_type = Frozen

    @classmethod
    def _train(cls, training):
        windows = ml.LabelledWindows.joined(training.population)
        return {"means": cls.means(windows.values, windows.labels(training.population.activities))}

    def _personalise(self, support):
        return {"means": self.means(support.windows, support.labels)}

    def _score(self, personal, windows):
        return -np.linalg.norm(windows.mean(axis=1)[:, None] - personal["means"], axis=2)

    @staticmethod
    def means(windows, labels):
        return np.array([windows[labels == label].mean(axis=(0, 1)) for label in np.unique(labels)])


class IgnoresItsSupport(NearestMean):
    name = "ignores-its-support"

    def _personalise(self, support):
        return {"means": self.weights["means"][self.positions(support.activities)]}


@pytest.mark.parametrize(("method", "passes"), [(NearestMean, True), (IgnoresItsSupport, False)])
def test_the_suite_fails_a_method_that_ignores_its_support(method, passes, monkeypatch):
    monkeypatch.setitem(ml.METHODS, method.name, f"{__name__}:{method.__name__}")
    model = ml.load_model(train(method.name).to_bytes())
    test_it_recognises_a_new_person(model)
    assert model.personalises
    assert follows_the_support(model) == passes


def test_it_credits_the_sets_of_a_programme_and_no_other(model):
    personal = model.personalise({name: SUPPORT[name] for name in ("squat", "lunge")})
    session = np.concatenate([movement(name, 50, seconds=20, take=1) for name in ("lunge", "bridge", "squat")])
    found = [(bout.activity, bout.repetitions) for bout in ml.analyse(personal, session).bouts]
    assert found == [("lunge", pytest.approx(17, abs=1)), ("squat", pytest.approx(10, abs=1))]


def test_a_seeded_run_repeats(model):
    again = train(model.name)
    assert again.to_bytes() == model.to_bytes()
    assert again.personalise(SUPPORT).to_bytes() == model.personalise(SUPPORT).to_bytes()


def test_saving_and_loading_change_nothing(model):
    personal, loaded = model.personalise(SUPPORT), ml.load_model(model.to_bytes())
    expected = personal.predict(SESSION)
    for twin in (loaded.personalise(SUPPORT), loaded.load_personal(personal.to_bytes())):
        np.testing.assert_allclose(twin.predict(SESSION).probabilities, expected.probabilities, atol=1e-6)
        assert twin.predict(SESSION).labels == expected.labels


@pytest.mark.filterwarnings("error")
def test_predicting_gives_no_warning(model):
    # By default, torch gives some warnings only once in a process.
    torch.set_warn_always(True)
    try:
        model.personalise(SUPPORT).predict(SESSION)
    finally:
        torch.set_warn_always(False)


def test_personalising_leaves_the_model_as_it_was(model):
    before = model.to_bytes()
    model.personalise(SUPPORT).predict(SESSION)
    assert model.to_bytes() == before


@pytest.mark.parametrize("seconds", [(5, 5, 5, 5), (5, 13, 31, 7), (200, 13, 13, 13)])
def test_any_amount_of_support_works(model, seconds):
    personal = model.personalise({name: movement(name, 50, own) for name, own in zip(TRAINED, seconds, strict=True)})
    for activity in TRAINED:
        predictions = personal.predict(movement(activity, 50, take=1))
        assert predictions.activities[predictions.probabilities.mean(axis=0).argmax()] == activity


@pytest.mark.parametrize("chosen", [("lunge",), ("bridge", "squat")])
def test_a_person_is_given_only_their_own_activities(model, chosen):
    personal = model.personalise({activity: SUPPORT[activity] for activity in chosen})
    predictions = personal.predict(SESSION)
    assert predictions.activities == chosen
    assert set(predictions.labels) - {None} == set(chosen)
    assert labels(personal, chosen[-1]) == {chosen[-1]}


def test_a_window_is_judged_alone(model):
    personal, windows = model.personalise(SUPPORT), ml.cut_windows(SESSION, model.layout)[:]
    together = personal.predict_windows(windows)
    alone = [personal.predict_windows(window[None]) for window in windows]
    np.testing.assert_allclose([each.probabilities[0] for each in alone], together.probabilities, atol=1e-4)
    assert [each.labels[0] for each in alone] == together.labels


def test_a_new_activity_is_learned_or_refused_by_name(model):
    support = SUPPORT | {"press": movement("press", 50, seconds=13)}
    if model.fixed_head:
        with pytest.raises(ml.InputError, match="'press'"):
            model.personalise(support)
    else:
        assert labels(model.personalise(support), "press") == {"press"}


def test_a_still_sensor_gives_finite_answers(model):
    still = np.tile([0, 0, 1], (650, 1))
    assert np.isfinite(model.personalise(SUPPORT | {"row": still}).predict(still).probabilities).all()


def test_windows_of_another_shape_are_refused_with_both_shapes(model):
    with pytest.raises(ml.InputError, match=r"\(n, 250, 3\), got \(2, 100, 3\)"):
        model.personalise(SUPPORT).predict_windows(np.zeros((2, 100, 3)))


@pytest.mark.parametrize("method", ml.METHODS)
def test_other_rates_and_windows_work_and_progress_is_reported(method):
    layout = ml.Layout(sensor=ml.MotionSensor(rate_hz=25), window_s=2.56, hop_s=1.28)
    # People differ in what they do, and for how long.
    signals = {
        str(person): {name: movement(name, person, 20 + 3 * person, 25) for name in TRAINED[person % 2 :]}
        for person in range(5)
    }
    epochs = []
    model = train(method, ml.Population.from_signals(signals, layout), observer=epochs.append)
    personal = model.personalise({name: movement(name, 50, 13, 25) for name in TRAINED})
    assert labels(personal, "row", rate_hz=25) - {None} == {"row"}
    assert epochs
    assert all(0 < epoch.done <= 1 for epoch in epochs)


def test_other_bytes_are_not_taken_for_a_model(model):
    with pytest.raises(ml.InputError, match="not a Kinetune model"):
        ml.load_model(b"\x80\x04 a pickle")
    with pytest.raises(ml.InputError, match="not a personal model built from this model"):
        train(model.name, POPULATION.without(["0"]), seed=1).load_personal(model.personalise(SUPPORT).to_bytes())


def recognises_a_new_person(method, sensor, **options):
    declared, perform = SENSORS[sensor]
    signals = {str(person): {name: perform(name, person) for name in TRAINED} for person in range(4)}
    trained = train(method, ml.Population.from_signals(signals, ml.Layout(sensor=declared)), **options)
    model = ml.load_model(trained.to_bytes())
    personal = model.personalise({name: perform(name, 50, 13) for name in TRAINED})
    is_right = all(set(personal.predict(perform(name, 50, 9, take=1)).labels) == {name} for name in TRAINED)
    return is_right and follows_the_support(model, perform) == model.personalises


@pytest.mark.parametrize("sensor", ["two devices", "mat"])
@pytest.mark.parametrize("method", ml.METHODS)
def test_other_sensors_work_or_are_refused_by_name(method, sensor):
    if SENSORS[sensor][0]["kind"] in method_named(method).sensors:
        assert recognises_a_new_person(method, sensor)
    else:
        with pytest.raises(ml.InputError, match="not frames"):
            recognises_a_new_person(method, sensor)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        # On this encoder, the default ten steps do not overrule a population that contradicts the support.
        ("maml", {"encoder": "conv", "epochs": 3, "enrolment_steps": 30}),
        ("maml", {"tasks": "person-aware"}),
        ("relation", {"encoder": "dense", "hidden": 64}),
        ("relation", {"loss": "mse", "tasks": "pooled"}),
        ("matching", {"encoder": "conv"}),
        ("supervised", {"encoder": "conv"}),
    ],
)
def test_encoders_losses_and_task_styles_are_interchangeable(method, options):
    assert recognises_a_new_person(method, "accelerometer", **options)


def test_without_a_population_it_works_from_the_support_or_says_why_not(model):
    nobody = POPULATION.only([])
    if model.needs_population:
        with pytest.raises(ml.InputError, match="needs recordings"):
            train(model.name, nobody)
    else:
        personal = ml.load_model(train(model.name, nobody).to_bytes()).personalise(SUPPORT)
        assert [labels(personal, activity) for activity in TRAINED] == [{activity} for activity in TRAINED]


def test_rest_another_exercise_and_an_upside_down_sensor_are_not_given_a_wrong_name(model):
    personal = model.personalise(SUPPORT)
    on_a_table = np.random.default_rng(0).normal([0, 0, 1], 0.002, (500, 3))
    assert set(personal.predict(on_a_table).labels) == {None}
    assert set(personal.predict(3 * movement("step", 50) - [0, 0, 2]).labels) == {None}
    known, other = (personal.predict(movement(name, 50, take=1)).unfamiliarity for name in ("row", "step"))
    assert other.min() > known.max() + 2
    for activity in TRAINED:
        assert set(personal.predict(movement(activity, 50, take=1) * [1, -1, -1]).labels) <= {None, activity}


def test_calibration_uses_held_out_people_and_leaves_the_likeliest_activity_alone(model):
    plain = train(model.name, calibrate=False)
    assert (plain.calibration.people, model.calibration.people) == (0, len(POPULATION))
    assert (
        plain.personalise(SUPPORT).predict(SESSION).likeliest == model.personalise(SUPPORT).predict(SESSION).likeliest
    )
