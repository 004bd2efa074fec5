"""The summary of a set: its typical repetition, its posture and its texture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions import kernel
from kinetune_ml.repetitions.holds import Stillness
from kinetune_ml.repetitions.kernel import LENGTH
from kinetune_ml.repetitions.likeness import Parts, tilt_of
from kinetune_ml.repetitions.movement import NOISE_G, Movement
from kinetune_ml.repetitions.runs import Run
from kinetune_ml.warping.kernel import best_path

#: Texture is the amount of movement in three frequency bands. A running mean over this long splits off the fastest.
_FINE_S = 0.12
#: A running mean over this long splits off the slowest.
_COARSE_S = 0.52
#: The Sakoe-Chiba radius for averaging repetitions, in phases.
_DBA_BAND = 3


@dataclass(frozen=True, eq=False)
class Cycle:
    """A set's typical repetition (phases, channels), and how closely the others keep to it."""

    template: Array
    #: The template's axes, with each accelerometer's scaled to length 1.
    tilt: Array
    period_s: float
    repetitions: int
    #: The median correlation of a repetition with the others.
    consistency: float
    #: The standard deviation of the logs of their lengths.
    jitter: float

    @classmethod
    def of(cls, movement: Movement, run: Run) -> "Cycle":
        pieces = run.sample(movement)
        correlations = np.sort(kernel.agreement(pieces)[0])
        template = _barycentre(pieces, kernel.median_piece(pieces))
        return cls(
            template=template,
            tilt=tilt_of(template, movement.sensor),
            period_s=float(run.period / movement.rate_hz),
            repetitions=len(run),
            consistency=float(correlations[len(correlations) // 2]),
            jitter=float(np.log(run.matches[:, LENGTH]).std()),
        )

    @cached_property
    def parts(self) -> Parts:
        return Parts.of(self.template, self.tilt, self.period_s)


@dataclass(frozen=True, eq=False)
class Profile:
    """The summary of a span of a movement. Only one that repeats has a `cycle`, and only a still one a `hold`."""

    #: The series' mean.
    posture: Array
    #: The log of the movement in each band, of the axes and then of the magnitudes.
    texture: Array
    #: The matrix logarithm of the axes' root covariance: in which directions the movement goes, and how far.
    directions: Array
    #: The median of `Movement.spread`.
    spread: float
    cycle: Cycle | None
    hold: Stillness | None

    @classmethod
    def of(
        cls, movement: Movement, start_s: float, end_s: float, run: Run | None = None, hold: Stillness | None = None
    ) -> "Profile":
        rows = movement.rows(start_s, end_s)
        series, spread = movement.series[rows], np.sort(movement.spread[rows])
        posture = (movement.totals[rows.stop] - movement.totals[rows.start]) / len(series)
        centred = series - posture
        return cls(
            posture=posture,
            texture=_texture(centred, movement.axes, movement.rate_hz),
            directions=_directions(centred[:, : movement.axes]),
            spread=float(spread[len(spread) // 2]),
            cycle=Cycle.of(movement, run) if run else None,
            hold=hold,
        )


def _barycentre(pieces: Array, start: Array) -> Array:
    """Average the pieces by one round of DBA (Petitjean and others, 2011), within a narrow band.

    tslearn's DBA, which the `dtw` method uses, takes seconds to import and 30 ms to run: too long for an analysis.
    """
    pieces, start = pieces.astype(np.float32), start.astype(np.float32)
    paths = [best_path(piece, start, _DBA_BAND) for piece in pieces]
    values = np.concatenate([piece[path[:, 0]] for piece, path in zip(pieces, paths, strict=True)])
    members = np.concatenate(paths)[:, 1] == np.arange(len(start))[:, None]
    return members / members.sum(axis=1, keepdims=True) @ values


def _texture(centred: Array, axes: int, rate_hz: float) -> Array:
    """Return the log size of the movement in each band, of the axes and then of the magnitudes, and of the tremor."""
    # Running means are centred, so their sizes are odd.
    fine_size = max(3, round(_FINE_S * rate_hz) | 1)
    fine = uniform_filter1d(centred, fine_size, axis=0)
    coarse = uniform_filter1d(centred, max(fine_size + 2, round(_COARSE_S * rate_hz) | 1), axis=0)
    powers = np.square([centred - fine, fine - coarse, coarse])
    by_channel = np.full(len(centred), 1 / len(centred)) @ powers
    # Beside the mean, the median tells a steady tremor from a few jolts.
    tremor = np.sort(powers[0, :, :axes] @ np.ones(axes))[len(centred) // 2]
    sizes = np.sqrt([*by_channel[:, :axes].sum(axis=1), *by_channel[:, axes:].sum(axis=1), tremor])
    return np.log(sizes + NOISE_G)


def _directions(centred: Array) -> Array:
    """Return the matrix logarithm of the rows' root covariance."""
    variances, vectors = np.linalg.eigh(centred.T @ centred / len(centred))
    return (vectors * np.log(np.sqrt(np.abs(variances)) + NOISE_G)) @ vectors.T
