"""Choosing which of an export's instruments fills each 3-axis group of a motion sensor."""

from dataclasses import dataclass, replace

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.reading.conventions import gravity_only_error, no_gravity_error
from kinetune_ml.reading.gravity import Gravity
from kinetune_ml.reading.reading import PLAIN_SENSOR
from kinetune_ml.reading.streams import Stream, merge_on_one_clock
from kinetune_ml.signals.layout import MotionSensor
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import PER_STORED_UNIT


@dataclass(frozen=True)
class Choice:
    """The signal for one group, its unit if that is known, and the streams that it was made from."""

    signal: Signal
    unit: str | None
    streams: tuple[Stream, ...]

    @classmethod
    def of(cls, stream: Stream) -> "Choice":
        return cls(stream.signal, stream.axes.unit, (stream,))


def infer_sensor(streams: list[Stream]) -> MotionSensor:
    """Return a sensor with a group for each accelerometer and gyroscope in an export. Its rate is nominal."""
    places = list(dict.fromkeys(each.axes.place for each in _of_kind(streams, "acceleration") if not each.file_name))
    channels = []
    for place in places if len(places) > 1 else [""]:
        has_gyroscope = any(place in each.axes.place for each in _of_kind(streams, "gyroscope"))
        instruments = "ag" if has_gyroscope else "a"
        channels += [f"{place[:50]}_{kind}{axis}".lstrip("_") for kind in instruments for axis in "xyz"]
    return MotionSensor(channels=tuple(channels[:48]), rate_hz=PLAIN_SENSOR.rate_hz)


def choose(streams: list[Stream], sensor: MotionSensor) -> list[Choice]:
    """Return a choice for each of the sensor's groups. With several devices, streams are matched by placement."""
    has_several_devices = len({group.placement for group in sensor.groups}) > 1
    choices = []
    for group in sensor.groups:
        own = [each for each in streams if group.placement and group.placement in each.axes.place]
        if has_several_devices and not own:
            raise InputError(
                "ambiguous_columns",
                f"No column's name says that it is from {group.placement or 'the unnamed device'!r}. "
                "Name the columns as the cohort's channels, or list them with the columns option.",
            )
        own = own or streams
        choices.append(_choose_gyroscope(own) if group.is_gyroscope else _choose_accelerometer(own))
    return choices


def _choose_gyroscope(streams: list[Stream]) -> Choice:
    """Choose the one gyroscope, preferring a calibrated one."""
    found = _of_kind(streams, "gyroscope")
    if not found:
        raise InputError("wrong_sensor", "The cohort has a gyroscope, and the file has none. Export both sensors.")
    return Choice.of(_require_one([each for each in found if "uncalib" not in each.axes.place] or found))


def _choose_accelerometer(streams: list[Stream]) -> Choice:
    """Choose the total acceleration: as it was exported, or as gravity plus the gravity-free acceleration."""
    if total := _of_kind(streams, "total"):
        return Choice.of(_require_one(total))
    plain, gravity = _of_kind(streams, "acceleration"), _of_kind(streams, "gravity")
    if gravity and (moving := plain or _of_kind(streams, "linear")):
        return _ensure_gravity(_require_one(moving), _require_one(gravity))
    with_gravity = [each for each in plain if Gravity.of(each.signal.samples, each.signal.rate_hz).unit]
    if found := with_gravity or _of_kind(streams, "raw") or plain:
        return Choice.of(_require_one(found))
    if _of_kind(streams, "linear"):
        raise no_gravity_error()
    if gravity:
        raise gravity_only_error()
    what = "a gyroscope" if _of_kind(streams, "gyroscope") else "another kind of sensor"
    raise InputError("wrong_sensor", f"This file is from {what}, and the cohort needs an accelerometer.")


def _ensure_gravity(moving: Stream, gravity: Stream) -> Choice:
    """Return the acceleration with gravity included, adding it if it is missing.

    Some apps' "accelerometer" includes gravity, and some apps' does not. The mean along gravity tells which.
    """
    both = merge_on_one_clock([moving.signal, gravity.signal], PLAIN_SENSOR)
    own, down = both.samples[:, :3], both.samples[:, 3:]
    gravity_unit = Gravity.of(down, both.rate_hz).unit
    if gravity_unit is None:
        raise InputError("wrong_units", "The columns of gravity do not have the size of gravity, in g or in m/s2.")
    unit = moving.axes.unit or gravity_unit
    down = down * np.float32(PER_STORED_UNIT[unit] / PER_STORED_UNIT[gravity_unit])
    if moving.axes.kind != "linear" and abs(np.vecdot(own, down).mean()) > 0.5 * PER_STORED_UNIT[unit] ** 2:
        return Choice.of(moving)
    return Choice(replace(both, samples=own + down), unit, (moving, gravity))


def _of_kind(streams: list[Stream], kind: str) -> list[Stream]:
    return [each for each in streams if each.axes.kind == kind]


def _require_one(streams: list[Stream]) -> Stream:
    if len(streams) > 1:
        names = " and ".join(repr(each.names[-3]) for each in streams[:3])
        raise InputError(
            "ambiguous_columns",
            f"Several sensors could be meant: {names}. Send one file, and list its columns with the columns option.",
        )
    return streams[0]
