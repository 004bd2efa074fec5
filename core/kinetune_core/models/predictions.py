"""A personal model's answer to a signal."""

from typing import TypeVar

from kinetune_core.access.caller import Caller
from kinetune_core.errors import TooLarge
from kinetune_core.models.choice import ChosenModel
from kinetune_core.models.prediction_schemas import ExplainedWindow, ExplanationView, PredictionView, WindowResult
from kinetune_core.recordings import warnings
from kinetune_core.recordings.parse_report import parse_report
from kinetune_ml import InputError, PersonalModel, Predictions
from kinetune_ml.reading import Reading

Window = TypeVar("Window", bound=WindowResult)

_MAX_EXPLAINED = 100


def predict(chosen: ChosenModel, personal: PersonalModel, reading: Reading, *, may_be_short: bool) -> PredictionView:
    """Classify each window of a signal, and return the reply.

    With `may_be_short`, as for a session's chunk, a signal shorter than a window gives no windows instead of an error.
    """
    windows, warning_codes = [], warnings.of_reading(reading)
    try:
        predictions = personal.predict(reading.signal)
    except InputError as error:
        if error.code != "too_short" or not may_be_short:
            raise
    else:
        windows = window_results(predictions, ExplainedWindow)
        warning_codes += warnings.of_predictions(predictions)
    return PredictionView(
        model_version=chosen.version,
        support_revision=chosen.support_revision,
        windows=windows,
        understood=parse_report(reading),
        warnings=warnings.described(warning_codes),
    )


def add_explanations(reply: PredictionView, caller: Caller, personal: PersonalModel, reading: Reading) -> None:
    if len(reply.windows) > _MAX_EXPLAINED:
        raise TooLarge("too_long", f"At most {_MAX_EXPLAINED} windows are explained at once. Send less.")
    # A population template is other patients' data.
    explanations = personal.explain(reading.signal, with_population=not caller.is_device) if reply.windows else []
    for window, explanation in zip(reply.windows, explanations, strict=True):
        window.explanation = ExplanationView.of(explanation)


def window_results(predictions: Predictions, kind: type[Window]) -> list[Window]:
    rows = predictions.probabilities.round(6).tolist()
    return [
        kind(
            start_s=round(start_s, 3),
            end_s=round(start_s + predictions.window_s, 3),
            activity=label,
            probabilities=dict(zip(predictions.activities, row, strict=True)),
        )
        for start_s, label, row in zip(predictions.start_s.tolist(), predictions.labels, rows, strict=True)
    ]
