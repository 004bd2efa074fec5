"""DTW and DTWsubseq between every series and every template."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.signal import require_finite
from kinetune_ml.warping import kernel
from kinetune_ml.warping.lanes import LANES

#: About a millisecond of work, in cells of a block. Less is not worth a thread.
_CELLS_PER_THREAD = 150_000


class TemplateBank:
    """Validated templates (n, time, channels), laid out once for the kernel."""

    def __init__(self, templates: Array) -> None:
        self.count, self.length, self.channels = templates.shape
        self._blocks = kernel.to_blocks(np.ascontiguousarray(templates, np.float32))

    def distances(self, series: Array, band: int, shifts: int = 1, threads: int | None = None) -> Array:
        """Return the distances (series, templates). `dtw_matrix` explains the arguments."""
        series, blocks = np.ascontiguousarray(series, np.float32), self._blocks
        out = np.empty((len(series), self.count), np.float32)
        cells = len(series) * len(blocks) * series.shape[1] * min(self.length, 2 * band + 1) * shifts
        threads = min(threads or numba.config.NUMBA_NUM_THREADS, cells // _CELLS_PER_THREAD)
        if threads < 2:
            kernel.distances(series, blocks, band, shifts, out)
            return out

        if len(series) >= len(blocks):
            parts = [(series[a:b], blocks, out[a:b]) for a, b in _split(len(series), threads)]
        else:
            parts = [(series, blocks[a:b], out[:, a * LANES : b * LANES]) for a, b in _split(len(blocks), threads)]
        # Threads that end with the call are safe under any caller's own threads or forks; numba's pool is not.
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda part: kernel.distances(part[0], part[1], band, shifts, part[2]), parts))
        return out


def dtw_matrix(
    series: ArrayLike, templates: ArrayLike, *, band: int | None = None, shifts: int = 1, threads: int | None = None
) -> Array:
    """Return DTW distances (series, templates) between two arrays of shape (n, time, channels), or (n, time).

    The convention is tslearn's: the root of the summed squared Euclidean distances along the best path, within
    a Sakoe-Chiba radius of `band` (by default, unconstrained). The arithmetic is float32.

    With `shifts` above 1 it is DTWsubseq (Seto, Zhang and Zhou, arXiv 1512.06747), for series of one length m:
    the least `m / (m - k) * DTW(s[k:], t[:m - k])` over `k < shifts`, with either side as `s`.

    Large batches use `threads`, by default every core.

    >>> dtw_matrix([[0, 1, 2, 2]], [[0, 0, 1, 2], [3, 1, 2, 6]], band=1)
    array([[0., 5.]], dtype=float32)
    """
    first, second = _as_series(series, "series"), _as_series(templates, "templates")
    if first.shape[2] != second.shape[2]:
        raise InputError("wrong_shape", f"The channels differ: series are {first.shape}, and templates {second.shape}.")
    longest = max(first.shape[1], second.shape[1])
    if band is not None and band < 0:
        raise InputError("bad_options", f"band must be 0 or more, got {band}.")
    if shifts != 1 and not 1 < shifts <= first.shape[1] == second.shape[1]:
        raise InputError(
            "bad_options",
            f"shifts must be from 1 to the length that series {first.shape} and templates {second.shape} share.",
        )
    return TemplateBank(second).distances(first, longest if band is None else min(band, longest), shifts, threads)


def _as_series(given: ArrayLike, name: str) -> Array:
    """Validate an argument, and return it as float32 (n, time, channels)."""
    try:
        array = np.ascontiguousarray(given, np.float32)
    except ValueError:
        raise InputError("wrong_shape", f"The {name} must be numbers, and all of one length.") from None
    if array.ndim not in (2, 3) or 0 in array.shape[1:]:
        raise InputError("wrong_shape", f"Expected {name} of shape (n, time, channels), got {array.shape}.")
    require_finite(array, name)
    return array if array.ndim == 3 else array[:, :, None]


def _split(count: int, threads: int) -> list[tuple[int, int]]:
    """Return (start, end) of twice as many parts as threads, so that one slow core delays the whole less."""
    return list(pairwise(np.linspace(0, count, min(count, 2 * threads) + 1).astype(int).tolist()))
