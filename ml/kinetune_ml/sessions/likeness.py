"""The compiled comparison of two repetitions: by DTW from every starting phase, as worn and turned to fit.

A template is (phases, channels): the sensor's axes, and then the accelerometers' magnitudes. It is seen in two parts.
Its *tilt* is the direction that each accelerometer reads, which is mostly how the limb turns. Its *thrust* is the
magnitude, which is mostly how the limb rises and falls, and is the same however the sensor is worn.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import given
from kinetune_ml.layout import FrameSensor, Sensor
from kinetune_ml.sessions.profiles import NOISE, Cycle
from kinetune_ml.warping.kernel import as_blocks, distances

#: The Sakoe-Chiba radius, in phases.
_BAND = 3
#: In fitting a turn: the say of the posture, against 1 for the movement; and the pull towards no turn.
_POSTURE_WEIGHT = 2.0
_PULL = 0.15
#: A turn is fitted at every second starting phase.
_PHASE_STEP = 2


class Likeness(NamedTuple):
    """Mean squared DTW distances. All but `absolute` are between series scaled to a variance of 1."""

    #: Of the templates as they are, posture and size included, in g^2.
    absolute: float
    axes: float
    #: Tilt and thrust together, with an equal say.
    parts: float
    turned_parts: float
    turned_tilt: float
    thrust: float
    #: Not by DTW: the distance between the profiles' directions of movement, once turned.
    turned_directions: float


@dataclass(frozen=True, eq=False)
class Parts:
    """A template, taken apart for comparing. Sizes are standard deviations, in g."""

    template: Array
    tilt: Array
    size: float
    tilt_size: float
    thrust_size: float
    #: The share of the movement's size that lies along the mean of the axes: up and down.
    vertical_share: float
    #: How far the thrust would lift the sensor, in metres. Unlike its size, this is the same at any tempo.
    rise_m: float

    @classmethod
    def of(cls, cycle: Cycle, sensor: Sensor) -> "Parts":
        magnitude_of, _ = _channels(sensor, cycle.template.shape[1])
        return cls(cycle.template, *_parts(cycle.template, magnitude_of, cycle.period_s))


def likeness(own: Parts, other: Parts, own_directions: Array, other_directions: Array, sensor: Sensor) -> Likeness:
    _, device_of = _channels(sensor, own.template.shape[1])
    arrays = own.template, other.template, own.tilt, other.tilt, own_directions, other_directions
    return Likeness(*_likeness(*arrays, device_of))


@cache
def _channels(sensor: Sensor, channels: int) -> tuple[Array, Array]:
    """Return each axis's magnitude channel, or -1; and the device of each group of three axes, which turn together."""
    if isinstance(sensor, FrameSensor):
        return np.full(channels, -1), np.empty(0, np.intp)
    accelerometers = [group for group in sensor.groups if not group.is_gyroscope]
    magnitudes = [-1 if group.is_gyroscope else sensor.width + accelerometers.index(group) for group in sensor.groups]
    placements = [group.placement for group in sensor.groups]
    return np.repeat(magnitudes, 3), np.array([placements.index(each) for each in placements])


_TABLE, _INDICES = given(types.float64, 2), given(types.intp, 1)


@njit(nogil=True, cache=True)
def _centred(rows: Array) -> Array:
    return rows - rows.sum(axis=0) / len(rows)


@njit(nogil=True, cache=True)
def _size(rows: Array) -> float:
    return np.sqrt((_centred(rows) ** 2).sum() / len(rows))


@njit(nogil=True, cache=True)
def _standardised(rows: Array) -> Array:
    return _centred(rows) / (_size(rows) + 1e-6)


@njit((_TABLE, _INDICES, types.float64), nogil=True, cache=True)
def _parts(template: Array, magnitude_of: Array, period_s: float) -> tuple[Array, float, float, float, float, float]:
    phases, count = len(template), len(magnitude_of)
    axes, thrust = template[:, :count].copy(), template[:, count:].copy()
    tilt = axes.copy()
    for axis, channel in enumerate(magnitude_of):
        if channel >= 0:
            first = axis // 3 * 3
            tilt[:, axis] /= np.sqrt((axes[:, first : first + 3] ** 2).sum(axis=1)) + 1e-6
    down = axes.sum(axis=0)
    size = _size(axes) + NOISE
    vertical_share = (axes * down).sum(axis=1).std() / (np.sqrt((down * down).sum()) + 1e-9) / size
    step_s, rise_m = period_s / phases, 0.0
    for magnitude in thrust.T:
        speed = np.cumsum(magnitude - magnitude.mean()) * 9.81 * step_s
        rise_m += np.ptp(np.cumsum(speed - speed.mean()) * step_s)
    return tilt, size, _size(tilt) + NOISE, _size(thrust) + NOISE, vertical_share, rise_m


@njit(nogil=True, cache=True)
def _cyclic_dtw(own: Array, other: Array) -> float:
    """Return the least mean squared DTW distance over the other's starting phases, which all run at once."""
    phases, channels = own.shape
    if not channels:
        return 0.0
    series, rolled = np.empty((1, phases, channels), np.float32), np.empty((phases, phases, channels), np.float32)
    for phase in range(phases):
        for channel in range(channels):
            series[0, phase, channel] = own[phase, channel]
            for first in range(phases):
                rolled[first, phase - first, channel] = other[phase, channel]
    found = np.empty((1, phases), np.float32)
    distances(series, as_blocks(rolled), _BAND, 1, found)
    return float(found.min()) ** 2 / phases


@njit(nogil=True, cache=True, fastmath=True)
def _best_turn(own: Array, other: Array, device_of: Array, axes: int) -> Array:
    """Return the matrix (axes, axes) that best turns each device of `own` onto `other`, by Kabsch's method."""
    phases = len(own)
    if not len(device_of):
        return np.eye(axes)
    moving, other_moving = _standardised(own[:, :axes].copy()), _standardised(other[:, :axes].copy())
    thrust, other_thrust = _standardised(own[:, axes:].copy()), _standardised(other[:, axes:].copy())
    posture, other_posture = own.sum(axis=0) / phases, other.sum(axis=0) / phases
    best, best_fit = np.eye(axes), -np.inf
    for shift in range(0, phases, _PHASE_STEP):
        turn, fit = np.zeros((axes, axes)), 0.0
        for phase in range(phases):
            for channel in range(thrust.shape[1]):
                fit += thrust[phase - shift, channel] * other_thrust[phase, channel] / phases / 2
        for device in np.unique(device_of):
            firsts, cross = 3 * np.flatnonzero(device_of == device), _PULL * np.eye(3)
            for first in firsts:
                for row in range(3):
                    for column in range(3):
                        cross[row, column] += _POSTURE_WEIGHT * posture[first + row] * other_posture[first + column]
                        for phase in range(phases):
                            product = moving[phase - shift, first + row] * other_moving[phase, first + column]
                            cross[row, column] += product / phases
            left, strengths, right = np.linalg.svd(cross)
            if np.linalg.det(cross) < 0:
                left[:, 2], strengths[2] = -left[:, 2], -strengths[2]
            fit += strengths.sum()
            for first in firsts:
                turn[first : first + 3, first : first + 3] = left @ right
        if fit > best_fit:
            best, best_fit = turn, fit
    return best


@njit(types.UniTuple(types.float64, 7)(*[_TABLE] * 6, _INDICES), nogil=True, cache=True)
def _likeness(
    own: Array,
    other: Array,
    tilt: Array,
    other_tilt: Array,
    directions: Array,
    other_directions: Array,
    device_of: Array,
) -> tuple[float, ...]:
    axes = tilt.shape[1]
    turn = _best_turn(own, other, device_of, axes)
    thrust, other_thrust = _standardised(own[:, axes:].copy()), _standardised(other[:, axes:].copy())
    own_tilt, their_tilt = _standardised(tilt), _standardised(other_tilt)
    turned_tilt, their_parts = own_tilt @ turn, np.hstack((their_tilt, other_thrust))
    return (
        _cyclic_dtw(own, other),
        _cyclic_dtw(_standardised(own[:, :axes].copy()), _standardised(other[:, :axes].copy())),
        _cyclic_dtw(np.hstack((own_tilt, thrust)), their_parts),
        _cyclic_dtw(np.hstack((turned_tilt, thrust)), their_parts),
        _cyclic_dtw(turned_tilt, their_tilt),
        _cyclic_dtw(thrust, other_thrust),
        np.sqrt(((turn.T @ directions @ turn - other_directions) ** 2).sum()),
    )
