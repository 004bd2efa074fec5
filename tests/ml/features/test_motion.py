import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kinetune_ml as ml
from kinetune_ml.features import kernel
from kinetune_ml.features.motion import Extractor

SENSOR = ml.MotionSensor(rate_hz=50)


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
