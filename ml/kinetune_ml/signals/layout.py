"""What a sensor measures, and how its signal is cut into windows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

#: Samples times channels. This bounds the memory that a batch of windows needs.
MAX_WINDOW_VALUES = 1_000_000

_GYROSCOPE_WORD = re.compile(r"gyr.*|[gw][xyz]?")
_MEASURE_WORD = re.compile(r"acc.*|gyr.*|[agw]?[xyz]?")


class Frozen(BaseModel):
    """An immutable set of validated values, which refuses unknown names and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class AxisGroup:
    """Three neighbouring channels: x, y and z of one instrument at one place on the body."""

    columns: slice
    placement: str
    is_gyroscope: bool


class MotionSensor(Frozen):
    """Accelerometers (in g) and gyroscopes (in rad/s), three channels each.

    `gx`, `wx` and `gyro_x` name a gyroscope; any other name is an accelerometer. What is left of a
    name is the placement, so `wrist_ax` and `wrist_gx` belong to one device and turn together.
    """

    kind: Literal["motion"] = "motion"
    channels: tuple[Annotated[str, Field(pattern=r"^[\w.\- ]{1,64}$")], ...] = Field(
        default=("ax", "ay", "az"), min_length=3, max_length=48
    )
    rate_hz: float = Field(ge=5, le=1000)

    largest_value: ClassVar[float] = 1e4

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if len(self.channels) % 3 or len(set(self.channels)) != len(self.channels):
            raise ValueError("channels need distinct names, in groups of three (x, y, z)")
        return self

    @property
    def width(self) -> int:
        return len(self.channels)

    @cached_property
    def groups(self) -> tuple[AxisGroup, ...]:
        """The channels in groups of three, each with its placement and kind of instrument."""
        groups = []
        for first in range(0, self.width, 3):
            words = re.split(r"[_.\- ]", self.channels[first].lower())
            placement = "_".join(word for word in words if not _MEASURE_WORD.fullmatch(word))
            is_gyroscope = any(_GYROSCOPE_WORD.fullmatch(word) for word in words)
            groups.append(AxisGroup(slice(first, first + 3), placement, is_gyroscope))
        return tuple(groups)


class FrameSensor(Frozen):
    """A pressure mat or depth camera. A sample is one frame of `shape`, flattened row by row."""

    kind: Literal["frames"] = "frames"
    shape: tuple[Annotated[int, Field(ge=2, le=512)], Annotated[int, Field(ge=2, le=512)]]
    rate_hz: float = Field(default=1, ge=0.2, le=100)

    largest_value: ClassVar[float] = 1e9

    @property
    def width(self) -> int:
        return self.shape[0] * self.shape[1]


Sensor = Annotated[MotionSensor | FrameSensor, Field(discriminator="kind")]


class Layout(Frozen):
    """A sensor, and the windows that its signals are cut into."""

    sensor: Sensor
    window_s: float = Field(default=5, ge=1, le=60)
    hop_s: float = Field(default=2, gt=0, le=600)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.hop_s < self.window_s / 20 or self.hop_samples < 1:
            raise ValueError("hop_s must be at least a twentieth of window_s, and at least one sample")
        if not 0 < self.window_samples * self.sensor.width <= MAX_WINDOW_VALUES:
            raise ValueError(f"a window must hold between one sample and {MAX_WINDOW_VALUES:,} values")
        return self

    @property
    def window_samples(self) -> int:
        return round(self.window_s * self.sensor.rate_hz)

    @property
    def hop_samples(self) -> int:
        return round(self.hop_s * self.sensor.rate_hz)
