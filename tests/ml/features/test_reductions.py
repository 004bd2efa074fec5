import numpy as np
from scipy.fft import dct

from kinetune_ml import Layout, MotionSensor
from kinetune_ml.features.reductions import window_images


def test_features_are_the_first_60_dct_magnitudes_of_each_second():
    window = np.random.default_rng(0).normal(size=(1, 500, 3)).astype(np.float32)
    image = window_images(window, Layout(sensor=MotionSensor(rate_hz=100)))[0]
    assert image.shape == (5, 180)
    np.testing.assert_allclose(image[2, 60:120], np.abs(dct(window[0, 200:300, 1], norm="ortho"))[:60], atol=1e-5)
