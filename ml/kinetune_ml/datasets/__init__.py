"""Readers for public data sets, and for a folder of one's own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from kinetune_ml.datasets.dataset import Dataset
from kinetune_ml.datasets.folder import read_folder
from kinetune_ml.datasets.mex import SENSORS, read_mex
from kinetune_ml.datasets.pamap2 import FIRST_COLUMN, read_pamap2
from kinetune_ml.datasets.physio import read_physio
from kinetune_ml.datasets.selfback import read_selfback
from kinetune_ml.datasets.session_dataset import SessionDataset
from kinetune_ml.datasets.smartphones import read_hapt, read_hapt_sessions, read_uci_har
from kinetune_ml.datasets.spar import read_spar
from kinetune_ml.datasets.synthetic import make_synthetic
from kinetune_ml.datasets.ulift import read_ulift
from kinetune_ml.datasets.wisdm import read_wisdm
from kinetune_ml.errors import InputError

__all__ = ["DATASETS", "SESSION_DATASETS", "Dataset", "SessionDataset", "load_dataset", "load_sessions"]

DATASETS: dict[str, Callable[[Path | None], Dataset]] = {
    **{f"mex-{sensor}": partial(read_mex, sensor) for sensor in SENSORS},
    **{f"selfback-{placement}": partial(read_selfback, placement) for placement in ("thigh", "wrist")},
    **{f"pamap2-{placement}": partial(read_pamap2, placement) for placement in FIRST_COLUMN},
    "uci-har": read_uci_har,
    "hapt": read_hapt,
    "ulift": lambda path: read_ulift(path).as_recordings(),
    "physio": lambda path: read_physio(path).as_recordings(),
    "wisdm": read_wisdm,
    "spar": lambda _: read_spar(),
    "synthetic": lambda _: make_synthetic(),
    "folder": read_folder,
}
SESSION_DATASETS: dict[str, Callable[[Path | None], SessionDataset]] = {
    "ulift": read_ulift,
    "physio": read_physio,
    "hapt": read_hapt_sessions,
}


def load_sessions(name: str, path: Path | str | None = None) -> SessionDataset:
    """Read a data set of whole sessions, with one accelerometer."""
    if name not in SESSION_DATASETS:
        raise InputError(
            "unknown_dataset", f"{name!r} has no whole sessions. Choose from {', '.join(SESSION_DATASETS)}."
        )
    return SESSION_DATASETS[name](None if path is None else Path(path))


def load_dataset(
    name: str,
    path: Path | str | None = None,
    *,
    as_published: bool = False,
    gyroscope: bool | None = None,
    rate_hz: float | None = None,
    window_s: float | None = None,
    hop_s: float | None = None,
) -> Dataset:
    """Read a data set, leaving out recordings shorter than a window.

    Public sets come without their gyroscopes, unless `gyroscope` is true. With `as_published`, one that has a
    published split comes with that split's windows and channels. `rate_hz` is for a `folder` without times.
    """
    if name not in DATASETS:
        raise InputError("unknown_dataset", f"There is no data set {name!r}. Choose from {', '.join(DATASETS)}.")
    is_own = DATASETS[name] is read_folder
    if rate_hz is not None and not is_own:
        raise InputError("bad_options", f"The rate of {name} is known. A rate can be given for a folder only.")
    folder = None if path is None else Path(path)
    dataset = read_folder(folder, rate_hz) if is_own else DATASETS[name](folder)

    published = dataset.published if as_published else None
    windows = published or dataset.layout
    dataset = dataset.with_layout(
        window_s=windows.window_s if window_s is None else window_s, hop_s=windows.hop_s if hop_s is None else hop_s
    )
    if gyroscope is None:
        gyroscope = is_own or published is not None
    if not gyroscope:
        dataset = dataset.without_gyroscopes()
    dataset = dataset.long_enough()
    if not dataset.recordings:
        raise InputError("too_short", f"No recording is as long as a window, {dataset.layout.window_s:g} s.")
    return dataset
