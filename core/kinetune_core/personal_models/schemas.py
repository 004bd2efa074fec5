from dataclasses import dataclass
from typing import Any

from pydantic import Field

from kinetune_core.fields import Reply
from kinetune_ml import Predictions


@dataclass(frozen=True)
class Serving:
    """The personal model that answers for a person. It is `current` unless a newer one is on its way."""

    key: int
    version_key: int
    version: int
    support_revision: int
    current: bool


class WindowResult(Reply):
    start_s: float
    end_s: float
    activity: str | None
    probabilities: dict[str, float] = Field(description="By activity, over those that the person has enrolled.")


class PredictionView(Reply):
    model_version: int
    support_revision: int
    windows: list[WindowResult]


def window_results(predictions: Predictions) -> list[dict[str, Any]]:
    """The `WindowResult`s of a reply, as plain values: models would cost more than the prediction did."""
    activities, window_s = predictions.activities, predictions.window_s
    rows = predictions.probabilities.astype(float).round(6).tolist()
    return [
        {
            "start_s": round(start_s, 3),
            "end_s": round(start_s + window_s, 3),
            "activity": label,
            "probabilities": dict(zip(activities, row, strict=True)),
        }
        for start_s, label, row in zip(predictions.start_s.tolist(), predictions.labels, rows, strict=True)
    ]
