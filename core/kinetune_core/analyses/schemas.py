from typing import Literal

from kinetune_core.fields import Reply
from kinetune_core.personal_models.schemas import WindowResult
from kinetune_core.recordings.warnings import WarningView


class AnalysisView(Reply):
    state: Literal["pending", "ready", "failed"]
    detail: str | None
    model_version: int | None
    support_revision: int | None
    windows: list[WindowResult]
    warnings: list[WarningView]
