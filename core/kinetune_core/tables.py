"""Every table, for Alembic and for SQLAlchemy to resolve foreign keys."""

from kinetune_core.analyses.table import Analysis
from kinetune_core.cohorts.table import Cohort
from kinetune_core.columns import Base
from kinetune_core.jobs.table import Job
from kinetune_core.model_versions.table import ModelVersion, TrainedOn
from kinetune_core.people.table import Person
from kinetune_core.personal_models.table import StoredPersonalModel
from kinetune_core.recordings.table import Chunk, Receipt, Recording
from kinetune_core.tokens.table import Token

__all__ = [
    "Analysis",
    "Base",
    "Chunk",
    "Cohort",
    "Job",
    "ModelVersion",
    "Person",
    "Receipt",
    "Recording",
    "StoredPersonalModel",
    "Token",
    "TrainedOn",
]
