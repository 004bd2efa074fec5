from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from kinetune_core.fields import Reply
from kinetune_core.recordings.schemas import Understood
from kinetune_core.recordings.warnings import WarningView

_FromArray = BeforeValidator(lambda array: np.asarray(array).tolist())
Rows = Annotated[list[list[float]], _FromArray]


@dataclass(frozen=True)
class Serving:
    """The personal model that answers for a person. A model of newer support is on its way unless it `is_fresh`."""

    key: int
    version_key: int
    version: int
    support_revision: int
    is_fresh: bool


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
