"""Kinetune's Python client and command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinetune.client import Client, KinetuneError

__all__ = ["Client", "KinetuneError"]


def __getattr__(name: str) -> Any:
    # The command line starts faster without httpx.
    if name in __all__:
        from kinetune import client

        return getattr(client, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
