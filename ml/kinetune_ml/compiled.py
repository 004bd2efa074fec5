"""The decorator and the array type that all numba kernels use."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from numba import njit, types

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def compiled(
    signature: object = None, *, fastmath: bool = False, inline: bool = False
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Compile a function with numba, keeping its annotations for the type checker.

    The kernel releases the GIL, and is cached on disk. With a numba `signature`, or a list of them, it is compiled or
    read from the cache on import, so that no call waits for it. Without one, it is a helper of other kernels.
    """
    return njit(signature, nogil=True, cache=True, fastmath=fastmath, inline="always" if inline else "never")


def read_only(dtype: types.Type, dimensions: int, layout: str = "C") -> types.Type:
    """Return the numba type of an array that a kernel only reads. Writable arrays match it too."""
    return types.Array(dtype, dimensions, layout, readonly=True)
