"""How unlike a person's support a window is. Every method's "unknown" rests on this.

Windows are reduced to a coarse outline (posture, and how much movement there is at several time scales), in fixed
units, so no population is needed. With `d` the squared distance to the activity that the method chose,

    strangeness = mean(log d to its centre, log d to its nearest window) - 0.3 log (its own spread)

and much more if the window fits the support far better with the sensor upside down, or is motionless when
the chosen activity never was. Where a method has a finer doubt of its own, that leads, and the outline counts less.
"""

import numpy as np

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import short_series
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import averaging_matrix

_SPREAD_SHARE = 0.3
#: These put each kind of sensor on the scale that the default threshold suits.
_LEVELS = {"motion": 1.8, "frames": 1.2}
_SHARE_BESIDE_DOUBT = 0.3
#: Half a turn about each axis, and the mirror image that the other sign convention for gravity gives.
_FLIPS = np.array([[-1, -1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, -1]], np.float32)
#: Motionless is a variance under this, in g^2, and under a tenth of the activity's least.
_MOTIONLESS = 0.01**2


def remember(windows: Array, labels: Array, layout: Layout) -> Weights:
    """What a personal model keeps of its support, to judge strangeness by."""
    from kinetune_ml.methods.novelty import kernel  # Loads numba.

    points = outline_points(windows, layout)
    shares = averaging_matrix(labels)
    members, centres = shares > 0, shares @ points
    offsets = np.square(points - centres[labels]).sum(axis=1)
    flipped = []
    is_motion = isinstance(layout.sensor, MotionSensor)
    if is_motion:
        typical = np.where(members, offsets, np.inf).argmin(axis=1)
        signs = np.tile(_FLIPS, layout.sensor.width // 3)
        turned = windows[typical] @ (signs[:, None, None] * np.eye(layout.sensor.width, dtype=np.float32))
        flipped = [outline_points(turned.reshape(-1, *windows.shape[1:]), layout)]
    landmarks = np.concatenate([centres, points, *flipped], dtype=np.float32)
    variances = kernel.variance(np.ascontiguousarray(windows, np.float32))
    return {
        "landmarks": landmarks,
        "support_labels": labels.astype(np.intp),
        "allowance": _SPREAD_SHARE * np.log(shares @ offsets + kernel.FLOOR),
        "motionless": np.minimum(np.where(members, variances, np.inf).min(axis=1) / 10, is_motion * _MOTIONLESS),
    }


def strangeness(
    memory: Weights, windows: Array, chosen: Array, doubt: Array | None, layout: Layout
) -> tuple[Array, Array]:
    """For each window, given the activity chosen for it: its strangeness, and whether it looks turned over."""
    if "landmarks" not in memory:
        return np.full(len(windows), -np.inf), np.zeros(len(windows), bool)
    return _strangeness(memory, windows, outline_points(windows, layout), chosen, doubt, layout)


def strangeness_by_activity(memory: Weights, windows: Array, doubt: Array | None, layout: Layout) -> Array:
    """Return each window's strangeness (windows, activities), were each activity the one chosen for it."""
    points = outline_points(windows, layout)
    choices = (np.full(len(windows), activity) for activity in range(len(memory["allowance"])))
    return np.column_stack([_strangeness(memory, windows, points, chosen, doubt, layout)[0] for chosen in choices])


def _strangeness(
    memory: Weights, windows: Array, points: Array, chosen: Array, doubt: Array | None, layout: Layout
) -> tuple[Array, Array]:
    from kinetune_ml.methods.novelty import kernel  # Loads numba.

    share, base = (1, np.zeros(len(windows))) if doubt is None else (_SHARE_BESIDE_DOUBT, doubt)
    own = (memory[name] for name in ("landmarks", "support_labels", "allowance", "motionless"))
    level = _LEVELS[layout.sensor.kind]
    return kernel.strangeness(np.ascontiguousarray(windows, np.float32), points, chosen, *own, level, share, base)


def outline_points(windows: Array, layout: Layout) -> Array:
    if isinstance(layout.sensor, MotionSensor):
        from kinetune_ml.features.coarse import coarse_features  # Loads numba.

        return coarse_features(windows, layout)
    frames = short_series(windows, layout, frame_side=8)
    mean, spread = frames.mean(axis=1), frames.std(axis=1)
    # A frame's units are the device's own, so both are taken relative to the window's size.
    return (
        8
        * np.hstack([mean, spread], dtype=np.float32)
        / (np.linalg.norm(mean, axis=1, keepdims=True).astype(np.float32) + 1e-6)
    )
