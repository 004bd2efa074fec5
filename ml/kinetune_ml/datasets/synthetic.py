"""Our reconstruction of the template paper's noisy synthetic set, whose own recipe is not published in full."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.datasets.dataset import Dataset, PublishedSplit
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import Recording
from kinetune_ml.signals.signal import Signal

RATE_HZ = 50
#: The samples in a series, as in UCI HAR's windows.
LENGTH = 128
#: The samples in a template. A series is cut from anywhere in it.
FULL_LENGTH = 256
#: Each activity's tempo in Hz, and the sizes in g of its first three harmonics.
ACTIVITIES = {
    "walking": (1.8, (0.25, 0.12, 0.08)),
    "upstairs": (1.6, (0.28, 0.08, 0.04)),
    "downstairs": (1.9, (0.40, 0.18, 0.06)),
    "still": (0.3, (0.01, 0.005, 0.005)),
}
TEST_PERSON = "5"


def make_synthetic(seed: int = 0) -> Dataset:
    """Make 800 training series from one set of templates, and 200 test series from another, as if of a new person.

    The training series are dealt to four "people", so that they can be cross-validated. The signal is one
    channel, x; y and z are zero.
    """
    rng = np.random.default_rng(seed)
    recordings = []
    for activity, (tempo_hz, sizes) in ACTIVITIES.items():
        training, test = (_template(tempo_hz, np.array(sizes), rng) for _ in range(2))
        for person in "12345":
            for _ in range(50):
                samples = np.zeros((LENGTH, 3))
                samples[:, 0] = _noisy_cut(test if person == TEST_PERSON else training, rng)
                recordings.append(Recording(person, activity, Signal.of(samples, rate_hz=RATE_HZ)))
    window_s = LENGTH / RATE_HZ
    layout = Layout(sensor=MotionSensor(rate_hz=RATE_HZ), window_s=window_s, hop_s=window_s)
    return Dataset(layout, recordings, PublishedSplit((TEST_PERSON,), window_s, window_s))


def _template(tempo_hz: float, sizes: Array, rng: np.random.Generator) -> Array:
    """Return a sum of harmonics, with a random tempo, phases and sizes near the activity's own."""
    harmonics = np.arange(1, len(sizes) + 1)
    angles = 2 * np.pi * tempo_hz * rng.normal(1, 0.05) * np.outer(np.arange(FULL_LENGTH) / RATE_HZ, harmonics)
    return np.sin(angles + rng.normal(harmonics, 0.5)) @ (sizes * rng.lognormal(0, 0.15, len(sizes)))


def _noisy_cut(template: Array, rng: np.random.Generator) -> Array:
    """Add a burst of noise to ten neighbouring frequencies, and cut a window from anywhere."""
    spectrum = np.fft.rfft(template)
    first = rng.integers(1, len(spectrum) - 10)
    spectrum[first : first + 10] += rng.normal(0, 8, 10) + 1j * rng.normal(0, 8, 10)
    start = rng.integers(FULL_LENGTH - LENGTH + 1)
    return np.fft.irfft(spectrum)[start : start + LENGTH]
