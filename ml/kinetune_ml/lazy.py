from functools import cache
from importlib import import_module
from typing import Any


@cache
def loaded(module: str) -> Any:
    """A module of this package that needs numba. Until it is first used, the library does without."""
    return import_module(f"kinetune_ml.{module}")
