from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from kinetune_core.fields import Reply
from kinetune_core.recordings.schemas import Understood
from kinetune_core.recordings.warnings import WarningView
from kinetune_ml import Predictions

_FromArray = BeforeValidator(lambda array: np.asarray(array).tolist())
Rows = Annotated[list[list[float]], _FromArray]


@dataclass(frozen=True)
class Serving:
    """The personal model that answers for a person. It is `current` unless a newer one is on its way."""

    key: int
    version_key: int
    version: int
    support_revision: int
    current: bool


class TemplateView(Reply):
    source: Literal["population", "personal"]
    number: int
    activity: str
    samples: Rows = Field(description="Spanning one window, in at most 128 steps.")


class TemplateList(Reply):
    model_version: int
    items: list[TemplateView]
    next: None = Field(default=None, description="A model's templates are few, and come on one page.")


class ExplanationView(Reply):
    template: TemplateView = Field(description="The nearest, of the activity that fits the window best.")
    distance: float
    window: Rows = Field(description="The window as it was compared.")
    alignment: Annotated[list[tuple[int, int]], _FromArray] = Field(description="Steps of (window, template).")


class WindowResult(Reply):
    start_s: float
    end_s: float
    activity: str | None
    probabilities: dict[str, float] = Field(description="By activity, over those that the person has enrolled.")


class ExplainedWindow(WindowResult):
    explanation: ExplanationView | None = Field(default=None, description="With `explain=true`.")


class PredictionView(Reply):
    model_version: int
    support_revision: int
    windows: list[ExplainedWindow]
    understood: Understood
    warnings: list[WarningView]
    recording: str | None = Field(default=None, description="With `session`, the recording that the signal joined.")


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
