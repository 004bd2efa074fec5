"""What the numba kernels share. Each is given its signature, so it is compiled, or read from the cache, on import."""

from numba import types


def given(kind: types.Type, dimensions: int, layout: str = "C") -> types.Type:
    """The type of an array that a kernel only reads. Stored weights are read-only, and other arrays fit it too."""
    return types.Array(kind, dimensions, layout, readonly=True)
