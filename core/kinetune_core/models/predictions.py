"""A personal model's answer to a signal, as plain values: pydantic's models would cost more than the prediction."""

from typing import Any

from kinetune_core.access.caller import Caller
from kinetune_core.errors import TooLarge
from kinetune_core.models.prediction_schemas import ExplanationView, Serving
from kinetune_core.recordings import warnings
from kinetune_core.recordings.parse_report import understood
from kinetune_ml import InputError, PersonalModel, Predictions
from kinetune_ml.reading import Reading

_MAX_EXPLAINED = 100


def answer(serving: Serving, personal: PersonalModel, reading: Reading, *, may_be_short: bool) -> dict[str, Any]:
    """A `PredictionView`. A signal that `may_be_short`, as a session's chunk may, can have no windows."""
    try:
        predictions = personal.predict(reading.signal)
        windows, doubts = window_results(predictions), warnings.of_predictions(predictions)
    except InputError as error:
        if error.code != "too_short" or not may_be_short:
            raise
        windows, doubts = [], []
    return {
        "model_version": serving.version,
        "support_revision": serving.support_revision,
        "windows": windows,
        "understood": understood(reading),
        "warnings": warnings.described(warnings.of_reading(reading) + doubts),
    }


def add_explanations(windows: list[dict[str, Any]], caller: Caller, personal: PersonalModel, reading: Reading) -> None:
    if len(windows) > _MAX_EXPLAINED:
        raise TooLarge("too_long", f"At most {_MAX_EXPLAINED} windows are explained at once. Send less.")
    # A population template is other patients' data.
    explanations = personal.explain(reading.signal, with_population=not caller.is_device) if windows else []
    for window, explanation in zip(windows, explanations, strict=True):
        window["explanation"] = ExplanationView.model_validate(explanation).model_dump()


def window_results(predictions: Predictions) -> list[dict[str, Any]]:
    """A `WindowResult` for each window."""
    activities, window_s = predictions.activities, predictions.window_s
    rows = predictions.probabilities.round(6).tolist()
    return [
        {
            "start_s": round(start_s, 3),
            "end_s": round(start_s + window_s, 3),
            "activity": label,
            "probabilities": dict(zip(activities, row, strict=True)),
        }
        for start_s, label, row in zip(predictions.start_s.tolist(), predictions.labels, rows, strict=True)
    ]
