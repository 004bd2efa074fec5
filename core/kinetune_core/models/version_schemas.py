from datetime import datetime

from pydantic import Field, JsonValue

from kinetune_core.fields import Count, Id, Reply, Request
from kinetune_core.jobs.arguments import PromotionPolicy
from kinetune_core.jobs.results import Promotion, VersionScores
from kinetune_ml import METHODS


class TrainingRequest(Request):
    method: Id | None = Field(
        default=None, description="The default depends on the cohort's sensor.", examples=list(METHODS)
    )
    promote: PromotionPolicy = "if_better"
    options: dict[str, JsonValue] = Field(default_factory=dict, description="The method's hyper-parameters.")
    seed: Count = 0


class Alias(Request):
    version: Count


class ModelVersionView(Reply):
    version: int
    method: str
    options: dict[str, JsonValue]
    seed: int
    activities: list[str]
    people: int = Field(description="How many people it was trained on.")
    scores: VersionScores | None
    details: dict[str, JsonValue] = Field(description="What training chose or built, by method.")
    promotion: Promotion | None = Field(description="Whether it went live when it was trained, and the evidence.")
    erased_people: int = Field(description="Of those that it was trained on.")
    withdrawn: bool = Field(description="It held signal that may no longer be used, so it cannot be either.")
    created_at: datetime
    live: bool = False
