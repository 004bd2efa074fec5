"""Hints: what a sender may declare about a signal, where the signal itself is ambiguous."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from kinetune_ml.reading.dates import parse_start
from kinetune_ml.signals.layout import Frozen

Units = Literal["g", "m/s2", "mg"]
GyroUnits = Literal["rad/s", "deg/s"]
Platform = Literal["android", "ios"]

# Two bytes that are no character may stand for a degree sign or a superscript that lost its encoding.
_UNIT_SPELLINGS = {
    "m/s2": r"m[ _]?(/|per|_)?[ _]?s(ec)?(\^?-?2|[^\x00-\x7f]{1,2}|/s|s)",
    "rad/s": r"rad(ians?)?([ _]?(/|per|_)[ _]?s(ec(ond)?)?|s)",
    "deg/s": r"(deg(rees?)?|[^\x00-\x7f]{1,2})[ _]?(/|per|_)[ _]?s(ec(ond)?)?|dps",
    "mg": r"mg|milli-?g",
    "g": r"g",
}


def extract_unit(text: str) -> tuple[str | None, str]:
    """Return the unit that lower-case text names as a word of its own, or `None`, and the text without it."""
    for unit, spelling in _UNIT_SPELLINGS.items():
        if found := re.search(rf"(?<![a-z])({spelling})(?![a-z])", text):
            return unit, f"{text[: found.start()]} {text[found.end() :]}"
    return None, text


def _normalise_unit(text: Any) -> Any:
    unit, rest = extract_unit(text.lower()) if isinstance(text, str) else (None, "")
    return unit if unit and not rest.strip() else text


def _normalise_case(text: Any) -> Any:
    return text.strip().lower() if isinstance(text, str) else text


AnyPlatform = Annotated[Platform, BeforeValidator(_normalise_case)]


class Hints(Frozen):
    rate_hz: float | None = Field(default=None, description="For a signal without usable times.")
    units: Annotated[Units, BeforeValidator(_normalise_unit)] | None = Field(
        default=None, description="Of acceleration. By default, told from the size of gravity."
    )
    gyro_units: Annotated[GyroUnits, BeforeValidator(_normalise_unit)] | None = Field(
        default=None, description="By default, told from how fast gravity turns."
    )
    platform: AnyPlatform | None = Field(
        default=None, description="Whose sign gravity has: face up, `android` reads +1 g on z, and `ios` -1 g."
    )
    started_at: Annotated[datetime, BeforeValidator(parse_start)] | None = Field(
        default=None, description="When it was recorded. Without a zone, in the person's own."
    )
    channels: int | None = Field(
        default=None, ge=1, le=10**6, description="For float32: each row has this many values, and none is a time."
    )
    columns: str | None = Field(
        default=None,
        max_length=4000,
        description="A file's columns, by name or by number from 1, with commas between: "
        "the time, if any, and then one for each channel.",
    )
