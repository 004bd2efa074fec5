"""Building a few templates from an activity's series: cluster them, choose among the clusters, and average each."""

import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import zip_longest
from math import ceil
from types import ModuleType
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kinetune_ml.arrays import Array
from kinetune_ml.warping.distances import TemplateBank

Averaging = Literal["dba", "dpa"]

#: A series is flat if every channel's range is within this lowest share, as in the template paper.
_FLAT_QUANTILE = 0.05
#: An average gains little from more members than this, while its cost keeps growing.
_MAX_AVERAGED = 30
#: DBA starts from the medoid, so it needs few iterations.
_DBA_ITERATIONS = 10
#: Pairwise distances are computed for this many series at a time, so that the upper triangle can be skipped.
_STRIP = 128


@dataclass(frozen=True, eq=False)
class Cluster:
    """Series (n, time, channels), with the medoid first."""

    members: Array

    def average(self, averaging: Averaging, band: int) -> Array:
        """Return the members' average (time, channels), by DBA or DPA. Both align by plain DTW."""
        medoid = self.members[0]
        stride = ceil(len(self.members) / _MAX_AVERAGED)
        members = self.members[::stride]
        if len(members) == 1:
            return medoid
        if averaging == "dpa":
            return np.mean([_aligned_to(medoid, member, band) for member in members], axis=0)
        average = _tslearn("barycenters").dtw_barycenter_averaging(
            members, init_barycenter=medoid, max_iter=_DBA_ITERATIONS, metric_params=_sakoe_chiba(band)
        )
        return medoid if average is None else average


def is_flat(series: Array) -> Array:
    """Return, for each series, whether every channel's range is among that channel's lowest 5%."""
    ranges = np.ptp(series, axis=1)
    return (ranges <= np.quantile(ranges, _FLAT_QUANTILE, axis=0)).all(axis=1)


def pairwise(series: Array, band: int, shifts: int) -> Array:
    """Return the distances (n, n). They are symmetric, so each strip is run against the later series only."""
    distances = np.zeros((len(series), len(series)), np.float32)
    for first in range(0, len(series), _STRIP):
        strip = TemplateBank(series[first : first + _STRIP])
        distances[first:, first : first + _STRIP] = strip.distances(series[first:], band, shifts)
    lower = np.tril(distances, -1)
    return lower + lower.T


def clusters(series: Array, distances: Array, cut: float, redundancy: float) -> list[Cluster]:
    """Cluster by complete linkage, cut at `cut` times the largest distance, and return the largest cluster first.

    A cluster is redundant, and dropped, if its medoid is within `redundancy` times that height of a larger one's.
    """
    if len(series) == 1:
        return [Cluster(series)]
    height = cut * float(distances.max())
    labels = fcluster(linkage(squareform(distances, checks=False), "complete"), height, "distance")
    groups = sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)
    medoids: list[int] = []
    kept = []
    for rows in groups:
        medoid = int(rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()])
        if not (distances[medoid, medoids] < redundancy * height).any():
            medoids.append(medoid)
            kept.append(Cluster(series[[medoid, *rows[rows != medoid]]]))
    return kept


def largest(by_activity: list[list[Cluster]], limit: int) -> list[tuple[int, Cluster]]:
    """Choose up to `limit` clusters, but at least one of each activity, and return (label, cluster) by label.

    Activities take turns, each with its largest remaining cluster.
    """
    in_turn = [(label, cluster) for turn in zip_longest(*by_activity) for label, cluster in enumerate(turn) if cluster]
    return sorted(in_turn[: max(limit, len(by_activity))], key=lambda pair: pair[0])


def _aligned_to(medoid: Array, member: Array, band: int) -> Array:
    """Warp a member onto the medoid's time axis. Steps that meet the same step of the medoid are averaged."""
    path, _ = _tslearn("metrics").dtw_path(member, medoid, **_sakoe_chiba(band))
    member_steps, medoid_steps = np.transpose(path)
    starts = np.flatnonzero(np.diff(medoid_steps, prepend=-1))
    return np.add.reduceat(member[member_steps], starts) / np.bincount(medoid_steps)[:, None]


@cache
def _tslearn(module: str) -> ModuleType:
    """Import a module of tslearn on first use, since it is slow to load and predicting does not need it."""
    with warnings.catch_warnings(action="ignore"):  # It asks for h5py, for features that are not used here.
        return import_module(f"tslearn.{module}")


def _sakoe_chiba(band: int) -> dict[str, object]:
    # tslearn takes a radius of 1 if it is given the constraint alone.
    return {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}
