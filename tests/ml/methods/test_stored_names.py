"""Stored models must keep opening, so a field of a method's state that is renamed must keep its name in storage."""

import pytest

import kinetune_ml as ml
from tests.support.methods import QUICK_OPTIONS
from tests.support.people import ACTIVITIES, SENSORS

EVERY_PERSON = "landmarks support_labels allowance motionless repertoire"
RIDGE_FEATURES = "gravity_of directions kernels biases level_directions levels centre scale"
MAML = "first first_bias gain shift weight bias"
PROTO = "embeddings duals prototypes known"


def stored_names(method, sensor="accelerometer", people=2, **options):
    """Return the names of a model's arrays, but for those of a torch module, and of a personal model's."""
    declared, perform = SENSORS[sensor]
    signals = {name: perform(name) for name in ACTIVITIES[:2]}
    population = ml.Population.from_signals(dict.fromkeys(map(str, range(people)), signals), ml.Layout(sensor=declared))
    model = ml.train(population, method, calibrate=False, **QUICK_OPTIONS.get(method, {}) | options)
    return {name for name in model.weights if "." not in name}, set(model.personalise(signals).weights)


@pytest.mark.parametrize(
    ("method", "setting", "of_population", "of_person"),
    [
        (
            "ridge",
            {},
            f"{RIDGE_FEATURES} usual_means usual_spreads prior covariance space",
            "turn weight bias places precisions",
        ),
        ("ridge", {"people": 0}, "", f"{RIDGE_FEATURES} turn weight bias"),
        ("proto", {"epochs": 1}, "input_scale", PROTO),
        ("proto", {"epochs": 1, "sensor": "mat"}, "input_scale", f"{PROTO} pixels pixel_scale pixel_duals"),
        ("maml", {}, f"input_scale {MAML}", "inputs change weight bias"),
        ("maml", {"epochs": 1, "encoder": "conv"}, f"input_scale {MAML}", f"{MAML} variance mean"),
        ("relation", {"epochs": 1}, "input_scale", "support_term"),
        ("matching", {}, "input_scale", "support shares"),
        ("supervised", {}, "input_scale", "own"),
        ("dtw", {}, "cut band shifts templates labels svm_weight svm_bias", "templates labels known"),
        ("dtw", {"people": 0}, "cut band shifts", "templates labels known"),
        ("features", {}, "svm_weight svm_bias", "own"),
    ],
)
def test_arrays_keep_the_names_that_stored_models_have(method, setting, of_population, of_person):
    assert stored_names(method, **setting) == (set(of_population.split()), set(f"{of_person} {EVERY_PERSON}".split()))
