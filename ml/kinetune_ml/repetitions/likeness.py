"""Comparing two repetitions: by DTW from every starting phase, both as they are and rotated to fit.

A template is (phases, channels): the sensor's axes, and then the accelerometers' magnitudes. It is seen in two parts.
Its *tilt* is the direction that each accelerometer reads, which is mostly how the limb turns. Its *thrust* is the
magnitude, which is mostly how the limb rises and falls, and does not depend on the sensor's orientation.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.movement import NOISE_G
from kinetune_ml.repetitions.runs import PHASES
from kinetune_ml.signals.layout import MotionSensor, Sensor
from kinetune_ml.signals.units import STANDARD_GRAVITY
from kinetune_ml.warping.distances import TemplateBank

#: The Sakoe-Chiba radius, in phases.
_BAND = 3
#: In fitting a rotation, the weight of the posture, against 1 for the movement.
_POSTURE_WEIGHT = 2.0
#: The weight of a prior towards no rotation, which settles the fit where the movement leaves it open.
_IDENTITY_WEIGHT = 0.15
#: Row k lists the phases in order, from phase k on.
_FROM_EACH_PHASE = (np.arange(PHASES)[:, None] + np.arange(PHASES)) % PHASES


class Distances(NamedTuple):
    """Mean squared DTW distances. All but `absolute` are between series scaled to a variance of 1."""

    #: Of the templates as they are, posture and size included, in g^2.
    absolute: float
    axes: float
    #: Tilt and thrust together, with equal weight.
    parts: float
    rotated_parts: float
    rotated_tilt: float
    #: Of the change in the axes from each phase to the next.
    rotated_speed: float
    thrust: float
    #: Not by DTW: the least distance, in g, between any two tilts. A shallow repetition still starts where it did.
    nearest_pose: float
    #: The matrix (axes, axes) that rotated the first template.
    rotation: Array


@dataclass(frozen=True, eq=False)
class Part:
    """Some channels of a template, less their `mean`, and divided by their `size`: their standard deviation, in g."""

    shape: Array
    mean: Array
    size: float

    @classmethod
    def of(cls, rows: Array) -> "Part":
        mean = rows.sum(axis=0) / PHASES
        centred = rows - mean
        size = (float(np.vdot(centred, centred)) / PHASES) ** 0.5
        return cls(centred / (size + 1e-6), mean, size + NOISE_G)

    @cached_property
    def rows(self) -> Array:
        return self.shape * (self.size - NOISE_G) + self.mean


@dataclass(frozen=True, eq=False)
class Parts:
    """A template, taken apart for comparing. A frame has no thrust, and its tilt is its axes."""

    template: Array
    axes: Part
    tilt: Part
    thrust: Part
    #: The share of the movement's size that lies along the mean of the axes: up and down.
    vertical_share: float
    #: How far the thrust would lift the sensor, in metres. Unlike its size, this is the same at any tempo.
    rise_m: float

    @classmethod
    def of(cls, template: Array, tilt: Array, period_s: float) -> "Parts":
        width = tilt.shape[1]
        axes, thrust = Part.of(template[:, :width]), Part.of(template[:, width:])
        vertical = axes.shape @ axes.mean
        vertical_share = (vertical @ vertical / PHASES / (axes.mean @ axes.mean + 1e-12)) ** 0.5
        step_s = period_s / PHASES
        speed = thrust.shape.cumsum(axis=0) * (thrust.size * STANDARD_GRAVITY * step_s)
        rise_m = np.ptp((speed - speed.mean(axis=0)).cumsum(axis=0), axis=0).sum() * step_s
        return cls(template, axes, Part.of(tilt), thrust, float(vertical_share), float(rise_m))

    @cached_property
    def speed(self) -> Array:
        """The change in the axes from each phase to the next, scaled to a variance of 1."""
        return Part.of(self.axes.shape - self.axes.shape[_FROM_EACH_PHASE[-1]]).shape

    @cached_property
    def banks(self) -> list[TemplateBank]:
        """Each view of the template that `compare_templates` compares, from every starting phase."""
        both = np.hstack([self.tilt.shape, self.thrust.shape])
        views = self.template, self.axes.shape, both, self.tilt.shape, self.speed, self.thrust.shape
        return [TemplateBank(view[_FROM_EACH_PHASE]) for view in views]


def tilt_of(template: Array, sensor: Sensor) -> Array:
    """Return a template's axes, with each accelerometer's scaled to length 1."""
    if not isinstance(sensor, MotionSensor):
        return template
    tilt = template[:, : sensor.width].copy()
    for own in (tilt[:, group.columns] for group in sensor.groups if not group.is_gyroscope):
        own /= np.sqrt(np.einsum("pc,pc->p", own, own))[:, None] + 1e-6
    return tilt


def compare_templates(own: Parts, example: Parts, sensor: Sensor) -> Distances:
    """Return the distances between a candidate's typical repetition and an example's."""
    templates, axes, parts, tilts, speeds, thrusts = example.banks
    rotation = _best_rotation(own, example, sensor)
    rotated_tilt = own.tilt.shape @ rotation
    return Distances(
        absolute=_distance(own.template, templates),
        axes=_distance(own.axes.shape, axes),
        parts=_distance(np.concatenate([own.tilt.shape, own.thrust.shape], axis=1), parts),
        rotated_parts=_distance(np.concatenate([rotated_tilt, own.thrust.shape], axis=1), parts),
        rotated_tilt=_distance(rotated_tilt, tilts),
        rotated_speed=_distance(own.speed @ rotation, speeds),
        thrust=_distance(own.thrust.shape, thrusts),
        nearest_pose=float(cdist(own.tilt.rows, example.tilt.rows).min()),
        rotation=rotation,
    )


def _distance(series: Array, bank: TemplateBank) -> float:
    """Return the mean squared DTW distance to the nearest of a bank's starting phases."""
    return float(bank.distances(series[None], _BAND).min()) ** 2 / PHASES if series.size else 0


def _best_rotation(own: Parts, example: Parts, sensor: Sensor) -> Array:
    """Return the matrix that best rotates each device onto the example, by Kabsch's method, at the best phase."""
    width = len(own.axes.mean)
    if not isinstance(sensor, MotionSensor):
        return np.eye(width)
    orders = _FROM_EACH_PHASE[::2]
    cross = own.axes.shape[orders].mT @ example.axes.shape / PHASES
    cross += _POSTURE_WEIGHT * own.axes.mean[:, None] * example.axes.mean
    fits = own.thrust.shape[orders].reshape(len(orders), -1) @ example.thrust.shape.ravel() / (2 * PHASES)
    rotations = np.zeros((len(orders), width, width))
    for placement in dict.fromkeys(group.placement for group in sensor.groups):
        columns = [group.columns for group in sensor.groups if group.placement == placement]
        device = sum(cross[:, each, each] for each in columns) + _IDENTITY_WEIGHT * np.eye(3)
        left, singular_values, right = np.linalg.svd(device)
        # A rotation cannot mirror, so the weakest direction gives way where a mirror would fit better.
        signs = np.sign(np.linalg.det(device))
        left[:, :, 2] *= signs[:, None]
        fits += singular_values[:, 0] + singular_values[:, 1] + signs * singular_values[:, 2]
        for each in columns:
            rotations[:, each, each] = left @ right
    return rotations[fits.argmax()]
