"""The library's one error, and the wording of validation failures."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

InputCode = Literal[
    "ambiguous_columns",
    "bad_cell",
    "bad_options",
    "bad_times",
    "diverged",
    "gravity_only",
    "invalid_request",
    "missing_data",
    "no_gravity",
    "no_recordings",
    "no_support",
    "no_templates",
    "no_times",
    "not_a_model",
    "not_finite",
    "out_of_range",
    "ragged_rows",
    "rate_too_low",
    "session_over",
    "too_large",
    "too_little_data",
    "too_short",
    "unknown_dataset",
    "unknown_method",
    "unknown_protocol",
    "unreadable",
    "untrained_activity",
    "wrong_channels",
    "wrong_protocol",
    "wrong_sensor",
    "wrong_shape",
    "wrong_units",
]


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and never quotes a sample.

    `code` is stable, for programs to branch on.
    """

    def __init__(self, code: InputCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def describe_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """Return Pydantic's first five errors as one line, without the offending values."""
    findings = []
    for error in errors:
        location = ".".join(map(str, error["loc"]))
        message = error["msg"].removeprefix("Value error, ")
        findings.append(f"{location}: {message}" if location else message)
    return "; ".join(findings[:5])
