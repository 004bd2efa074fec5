import numpy as np
import pytest

from kinetune_ml.methods.calibration import HeldOutResults


def test_calibration_finds_the_temperature_that_made_the_labels():
    rng, results = np.random.default_rng(0), HeldOutResults()
    logits = rng.normal(0, 6, (4000, 4))
    truth = (logits / 3 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    novelty = rng.uniform(0, 5, 4000)
    results.add(logits, truth, novelty, novelty)
    calibration = results.calibration()
    assert calibration.temperature == pytest.approx(3, rel=0.15)
    assert 0.02 < (novelty > calibration.threshold).mean() < 0.05
