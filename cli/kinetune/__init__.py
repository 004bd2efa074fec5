"""Kinetune's Python client and command line."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinetune.client import Client
    from kinetune.connection import KinetuneError

__all__ = ["Client", "KinetuneError"]

# The command line starts faster without httpx.
_LAZY = {"Client": "kinetune.client", "KinetuneError": "kinetune.connection"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return resolve_name(f"{_LAZY[name]}:{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
