"""A set in brief: its typical repetition, its posture and texture, and what the window classifier made of it."""

from dataclasses import dataclass

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import given
from kinetune_ml.sessions import kernel
from kinetune_ml.sessions.kernel import LENGTH
from kinetune_ml.sessions.movement import Movement
from kinetune_ml.sessions.repetitions import Run
from kinetune_ml.warping.kernel import best_path

#: Texture is the movement in three bands, which running means over these times separate.
_FINE_S = 0.12
_COARSE_S = 0.52
#: Sizes are in g. This much is added before a log is taken, since less is the sensor's noise.
NOISE = 0.003
#: A longer set is judged by this many of its repetitions.
_MAX_PIECES = 40
_DBA_BAND = 3
_DBA_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Cycle:
    """A set's typical repetition (phases, channels), and how closely the others keep to it."""

    template: Array
    period_s: float
    repetitions: int
    #: The median correlation of a repetition with the others.
    consistency: float
    #: The standard deviation of the logs of their lengths.
    jitter: float

    @classmethod
    def of(cls, movement: Movement, run: Run) -> "Cycle":
        pieces = run.pieces(movement)[:: 1 + len(run) // _MAX_PIECES].copy()
        correlations = np.sort(kernel.agreement(pieces)[0])
        template = _barycentre(pieces.astype(np.float32), kernel.median_piece(pieces).astype(np.float32))
        jitter = np.log(run.matches[:, LENGTH]).std()
        consistency = correlations[len(correlations) // 2]
        return cls(template, float(run.period / movement.rate_hz), len(run), float(consistency), float(jitter))


@dataclass(frozen=True, eq=False)
class Profile:
    """Any stretch of a movement. Only one that repeats has a `cycle`."""

    duration_s: float
    #: The series' mean.
    posture: Array
    #: The log of the movement in each band, of the axes and then of the magnitudes.
    texture: Array
    #: The matrix logarithm of the axes' root covariance: in which directions the movement goes, and how far.
    directions: Array
    #: The median of `Movement.spread`.
    spread: float
    cycle: Cycle | None

    @classmethod
    def of(cls, movement: Movement, start_s: float, end_s: float, run: Run | None = None) -> "Profile":
        rows = movement.rows(start_s, end_s)
        series, spread = movement.series[rows], np.sort(movement.spread[rows])
        fine, coarse = (
            max(least, round(each * movement.rate_hz / 2)) for least, each in ((1, _FINE_S), (2, _COARSE_S))
        )
        posture, texture, directions = _summary(series, movement.axes, fine - (fine > 1), coarse)
        cycle = Cycle.of(movement, run) if run else None
        return cls(end_s - start_s, posture, texture, directions, float(spread[len(spread) // 2]), cycle)


@njit(types.float64[:, ::1](given(types.float32, 3), given(types.float32, 2)), nogil=True, cache=True)
def _barycentre(pieces: Array, start: Array) -> Array:
    """Average the pieces by DBA (Petitjean and others, 2011), within a narrow band.

    tslearn's DBA, which the `dtw` method uses, takes 30 ms: longer than the rest of a whole workout's analysis.
    """
    average = start.copy()
    for _ in range(_DBA_ROUNDS):
        totals, counts = np.zeros(start.shape), np.zeros((len(start), 1))
        for number in range(len(pieces)):
            piece = pieces[number]
            for own_phase, phase in best_path(piece, average, _DBA_BAND):
                for channel in range(start.shape[1]):
                    totals[phase, channel] += piece[own_phase, channel]
                counts[phase, 0] += 1
        average[:] = totals / counts
    return average.astype(np.float64)


@njit(nogil=True, cache=True, fastmath=True)
def _running_means(series: Array, reach: int) -> Array:
    means = np.empty(series.shape)
    for channel in range(series.shape[1]):
        totals = np.append(0.0, series[:, channel].cumsum())
        for row in range(len(series)):
            first, end = max(row - reach, 0), min(row + reach + 1, len(series))
            means[row, channel] = (totals[end] - totals[first]) / (end - first)
    return means


@njit((given(types.float64, 2), types.intp, types.intp, types.intp), nogil=True, cache=True, fastmath=True)
def _summary(series: Array, axes: int, fine_reach: int, coarse_reach: int) -> tuple[Array, Array, Array]:
    """Return a profile's posture, texture and directions."""
    posture = series.sum(axis=0) / len(series)
    centred = series - posture
    fine, coarse = _running_means(centred, fine_reach), _running_means(centred, coarse_reach)
    sizes = np.empty(7)
    for number, band in enumerate((centred - fine, fine - coarse, coarse)):
        powers = band * band
        sizes[number] = np.sqrt(powers[:, :axes].sum() / len(series))
        sizes[3 + number] = np.sqrt(powers[:, axes:].sum() / len(series))
        if number == 0:
            # Beside the mean, the median tells a steady tremor from a few jolts.
            sizes[6] = np.sqrt(np.median(powers[:, :axes].sum(axis=1)))
    moving = np.ascontiguousarray(centred[:, :axes])
    variances, vectors = np.linalg.eigh(moving.T @ moving / len(series))
    directions = (vectors * np.log(np.sqrt(np.abs(variances)) + NOISE)) @ vectors.T
    return posture, np.log(sizes + NOISE), directions
