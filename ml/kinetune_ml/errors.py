"""The library's one error, and the wording of validation failures."""

from collections.abc import Iterable, Mapping
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and never quotes a sample.

    `code` is stable, for programs to branch on.
    """

    def __init__(self, code: str, message: str) -> None:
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
