"""Personalised activity recognition on arrays: signals, methods, data sets and evaluation.

Importing this package loads neither torch nor numba; a function that needs one imports it when it is called.
"""

from typing import TYPE_CHECKING

from kinetune_ml.errors import InputError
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


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import the names that need numba on first use."""
        if name == "analyse":
            from kinetune_ml.sessions.analysis import analyse as found
        elif name == "Tracker":
            from kinetune_ml.sessions.tracker import Tracker as found
        elif name == "dtw_matrix":
            from kinetune_ml.warping.distances import dtw_matrix as found
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return found
