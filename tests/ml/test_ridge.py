import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import kinetune_ml as ml
from kinetune_ml.features import kernel
from kinetune_ml.features.motion import Extractor
from kinetune_ml.methods.calibration import HeldOutResults
from kinetune_ml.methods.ridge.orientation import Moments, fit_usual_orientation, rotation_to_usual
from tests.support.people import ACTIVITIES, made_up_population, movement

POPULATION = made_up_population(activities=5)
SENSOR = POPULATION.layout.sensor


def plain_series(window, directions):
    down = window.mean(axis=0) / np.linalg.norm(window.mean(axis=0))
    level = window - np.outer(window @ down, down)
    invariant = [np.linalg.norm(window, axis=1), window @ down, np.linalg.norm(level, axis=1)]
    return np.vstack([directions[: kernel.DIRECTIONS] @ window.T, directions[kernel.DIRECTIONS :] @ level.T, invariant])


@given(steps=st.integers(5, 120), seed=st.integers(0, 99))
def test_the_feature_kernel_equals_plain_convolution(steps, seed):
    rng = np.random.default_rng(seed)
    windows = rng.normal([0, 0.5, 1], 0.5, (9, steps, 3)).astype(np.float32)
    extractor = Extractor.fit(windows[1:], SENSOR, rng)
    features, series = extractor(windows[:1])[0], plain_series(windows[0].astype(float), extractor.directions)
    for index in range(0, len(extractor.kernels), 23):
        which, dilation, *taps = extractor.kernels[index]
        weights = np.zeros(8 * dilation + 1)
        weights[::dilation] = np.where(np.isin(np.arange(9), taps), 2, -1)
        output = np.correlate(np.pad(series[which], 4 * dilation, "mean"), weights)
        for bias, share in zip(extractor.biases[index], features[2 * index :], strict=False):
            assert (output > bias + 1e-3).mean() - 1e-6 <= share <= (output > bias - 1e-3).mean() + 1e-6
    statistics = features[extractor.biases.size :][: kernel.SERIES * kernel.STATISTICS].reshape(kernel.SERIES, -1)
    expected = [series.mean(1), np.log(series.std(1) + 0.01), series.max(1), series.min(1)]
    np.testing.assert_allclose(statistics[:, :4].T, expected, atol=2e-3)


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_way_a_sensor_is_worn_is_recovered(mirror):
    def moments(own, turn):
        return Moments.of(own.values @ turn, own.labels(POPULATION.activities), 5, SENSOR)

    usual = fit_usual_orientation([moments(own, np.eye(3)) for own in POPULATION.without(["0"])])
    worn = mirror * Rotation.from_euler("xz", [170, 40], degrees=True).as_matrix()
    np.testing.assert_allclose(
        worn @ rotation_to_usual(moments(POPULATION.load("0"), worn), usual, SENSOR), np.eye(3), atol=0.25
    )
    np.testing.assert_array_equal(rotation_to_usual(moments(POPULATION.load("0"), np.eye(3)), usual, SENSOR), np.eye(3))


def test_a_sensor_put_back_on_30_degrees_round_is_still_recognised():
    personal = ml.train(POPULATION).personalise({name: movement(name, 50, 13) for name in ACTIVITIES[:5]})
    for axis, activity in zip("xyzxy", ACTIVITIES, strict=False):
        turned = movement(activity, 50, take=1) @ Rotation.from_euler(axis, 30, degrees=True).as_matrix()
        assert set(personal.predict(turned).labels) == {activity}


def test_calibration_finds_the_temperature_that_made_the_labels():
    rng, results = np.random.default_rng(0), HeldOutResults()
    logits = rng.normal(0, 6, (4000, 4))
    truth = (logits / 3 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    novelty = rng.uniform(0, 5, 4000)
    results.add(logits, truth, novelty, novelty)
    calibration = results.calibration()
    assert calibration.temperature == pytest.approx(3, rel=0.15)
    assert 0.02 < (novelty > calibration.threshold).mean() < 0.05
