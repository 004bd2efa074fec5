from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from kinetune_core.fields import Count, Id, Reply, Request
from kinetune_ml import METHODS


class TrainingRequest(Request):
    method: Id | None = Field(
        default=None, description="The default depends on the cohort's sensor.", examples=list(METHODS)
    )
    promote: Literal["if_better", "always", "never"] = "if_better"
    options: dict[str, Any] = Field(default_factory=dict, description="The method's hyper-parameters.")
    seed: Count = 0


class Alias(Request):
    version: Count


class ModelVersionView(Reply):
    version: int
    method: str
    options: dict[str, Any]
    seed: int
    activities: list[str]
    people: int = Field(description="How many people it was trained on.")
    scores: dict[str, Any] | None = Field(description="Balanced accuracy on people that it did not see.")
    details: dict[str, Any] = Field(description="What training chose or built, by method.")
    promotion: dict[str, Any] | None = Field(description="Whether it went live when it was trained, and the evidence.")
    erased_people: int = Field(description="Of those that it was trained on.")
    withdrawn: bool = Field(description="It held signal that may no longer be used, so it cannot be either.")
    created_at: datetime
    live: bool = False
