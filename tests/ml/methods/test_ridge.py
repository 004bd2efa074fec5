import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import kinetune_ml as ml
from kinetune_ml.methods.ridge.orientation import Moments, fit_usual_orientation, rotation_to_usual
from tests.support.people import ACTIVITIES, made_up_population, movement

POPULATION = made_up_population(activities=5)
SENSOR = POPULATION.layout.sensor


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
