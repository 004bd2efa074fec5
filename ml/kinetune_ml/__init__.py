"""Personalised activity recognition on arrays: signals, methods, data sets and evaluation.

Importing this package loads neither torch nor numba; a method loads what it needs on first use.
"""

from typing import TYPE_CHECKING, Any

from kinetune_ml.errors import InputError
from kinetune_ml.lazy import loaded
from kinetune_ml.methods import METHODS, load_model
from kinetune_ml.methods.contract import Model
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.methods.predictions import Predictions
from kinetune_ml.methods.training import train
from kinetune_ml.repetitions.exercises import Kind, ReviewedSet
from kinetune_ml.signals.layout import FrameSensor, Layout, MotionSensor
from kinetune_ml.signals.population import LabelledWindows, Population, Recording, label_windows
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import Windows, cut_windows

if TYPE_CHECKING:
    from kinetune_ml.sessions.analysis import analyse
    from kinetune_ml.sessions.tracker import Tracker
    from kinetune_ml.warping.distances import dtw_matrix

__all__ = [
    "METHODS",
    "FrameSensor",
    "InputError",
    "Kind",
    "LabelledWindows",
    "Layout",
    "Model",
    "MotionSensor",
    "PersonalModel",
    "Population",
    "Predictions",
    "Recording",
    "ReviewedSet",
    "Signal",
    "Tracker",
    "Windows",
    "analyse",
    "cut_windows",
    "dtw_matrix",
    "label_windows",
    "load_model",
    "train",
]


_COMPILED = {"analyse": "sessions.analysis", "Tracker": "sessions.tracker", "dtw_matrix": "warping.distances"}


def __getattr__(name: str) -> Any:
    if name in _COMPILED:
        return getattr(loaded(_COMPILED[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
