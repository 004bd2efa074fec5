"""The replies to predictions. They are dataclasses, as building pydantic's models would cost more than predicting."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field

from kinetune_core.fields import Reply
from kinetune_core.recordings.schemas import Understood
from kinetune_core.recordings.warnings import WarningView
from kinetune_ml.methods.explanations import Explanation, Template


@dataclass(slots=True)
class TemplateView:
    source: Literal["population", "personal"]
    number: int
    activity: str
    samples: Annotated[list[list[float]], Field(description="Spanning one window, in at most 128 steps.")]

    @classmethod
    def of(cls, template: Template) -> Self:
        return cls(template.source, template.number, template.activity, template.samples.tolist())


class TemplateList(Reply):
    model_version: int
    items: list[TemplateView]
    next: None = Field(default=None, description="A model's templates are few, and come on one page.")


@dataclass(slots=True)
class ExplanationView:
    template: Annotated[TemplateView, Field(description="The nearest, of the activity that fits the window best.")]
    distance: float
    window: Annotated[list[list[float]], Field(description="The window as it was compared.")]
    alignment: Annotated[list[tuple[int, int]], Field(description="Steps of (window, template).")]

    @classmethod
    def of(cls, found: Explanation) -> Self:
        template = TemplateView.of(found.template)
        return cls(template, float(found.distance), found.window.tolist(), found.alignment.tolist())


@dataclass(slots=True)
class WindowResult:
    start_s: float
    end_s: float
    activity: str | None
    probabilities: Annotated[dict[str, float], Field(description="By activity, over those that the person enrolled.")]


@dataclass(slots=True)
class ExplainedWindow(WindowResult):
    explanation: Annotated[ExplanationView | None, Field(description="With `explain=true`.")] = None


@dataclass(slots=True)
class PredictionView:
    model_version: int
    support_revision: int
    windows: list[ExplainedWindow]
    understood: Understood
    warnings: list[WarningView]
    recording: Annotated[str | None, Field(description="With `session`, the recording that the signal joined.")] = None
