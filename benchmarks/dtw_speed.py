"""The DTW kernel against tslearn, dtaidistance and aeon, with equal threads, on SPAR's real windows.

pip install -c constraints.txt -e '.[benchmarks]'
python -m benchmarks.dtw_speed THREADS
"""

import os
import sys

THREADS = int(sys.argv[1])
os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(THREADS)

import numpy as np  # noqa: E402
from aeon.distances import dtw_pairwise_distance  # noqa: E402
from dtaidistance import dtw_ndim  # noqa: E402
from tslearn.metrics import cdist_dtw  # noqa: E402

from benchmarks.timing import race, show, show_machine  # noqa: E402
from kinetune_ml import dtw_matrix  # noqa: E402
from kinetune_ml.datasets import load_dataset  # noqa: E402


def with_tslearn(series, templates, band):
    jobs = THREADS if len(series) > 1 else None
    return cdist_dtw(series, templates, global_constraint="sakoe_chiba", sakoe_chiba_radius=band, n_jobs=jobs)


def with_dtaidistance(series, templates, band):
    both = np.concatenate([series, templates])
    block = ((0, len(series)), (len(series), len(both)))
    flat = dtw_ndim.distance_matrix_fast(both, window=band + 1, block=block, compact=True, parallel=THREADS > 1)
    return np.reshape(flat, (len(series), -1))


def with_aeon(series, templates, band):
    series, templates = (np.ascontiguousarray(each.swapaxes(1, 2)) for each in (series, templates))
    return np.sqrt(dtw_pairwise_distance(series, templates, window=(band + 0.5) / series.shape[2], n_jobs=THREADS))


def once_per_shift(peer, series, templates, band, shifts):
    length, best = series.shape[1], peer(series, templates, band)
    for k in range(1, shifts):
        for own, other in ((series[:, k:], templates[:, :-k]), (series[:, :-k], templates[:, k:])):
            best = np.minimum(best, peer(own, other, band) * length / (length - k))
    return best


def compare(windows, count, against, band, shifts=1):
    series, templates = windows[:count], windows[count : count + against]
    rivals = {"kinetune": lambda: dtw_matrix(series, templates, band=band, shifts=shifts, threads=THREADS)}
    for peer in (with_tslearn, with_dtaidistance, with_aeon):
        rivals[peer.__name__[5:]] = lambda peer=peer: once_per_shift(peer, series, templates, band, shifts)
    for name, run in rivals.items():
        np.testing.assert_allclose(run(), rivals["kinetune"](), rtol=1e-4, err_msg=name)
    title = f"{count} against {against}, {series.shape[1]} x {series.shape[2]}, band {band}, {shifts} shifts"
    show(title, race(rivals, rounds=15 if count == 1 else 3))


def spar_windows(window_s, gyroscope):
    windows = np.concatenate(
        [own.values for own in load_dataset("spar", window_s=window_s, gyroscope=gyroscope).population()]
    )
    return np.random.default_rng(0).permutation(windows).astype(float)


if __name__ == "__main__":
    show_machine()
    short, long = spar_windows(2.56, gyroscope=True), spar_windows(5, gyroscope=False)
    compare(short, 100, 200, band=12)
    compare(long, 60, 200, band=25)
    compare(short, 1, 35, band=12)
    compare(short, 1, 500, band=12)
    compare(short, 4, 100, band=12, shifts=25)
