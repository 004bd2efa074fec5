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
    """Pydantic's findings as one line, without the offending values."""
    findings = [
        f"{'.'.join(map(str, error['loc']))}: {error['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for error in errors
    ]
    return "; ".join(findings[:5])
