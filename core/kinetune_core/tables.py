"""Every table, for Alembic and for SQLAlchemy to resolve foreign keys."""

from kinetune_core.analyses.table import Analysis
from kinetune_core.audit.table import AuditEntry
from kinetune_core.cohorts.table import Cohort
from kinetune_core.columns import Base
from kinetune_core.corrections.table import Correction
from kinetune_core.jobs.table import Job
from kinetune_core.model_versions.table import ModelVersion, TrainedOn
from kinetune_core.people.table import ActivityPeriod, Person
from kinetune_core.personal_models.table import StoredPersonalModel
from kinetune_core.prescriptions.table import Prescription
from kinetune_core.recordings.table import Chunk, Receipt, Recording
from kinetune_core.removals.table import Removal
from kinetune_core.tokens.table import Token

__all__ = [
    "ActivityPeriod",
    "Analysis",
    "AuditEntry",
    "Base",
    "Chunk",
    "Cohort",
    "Correction",
    "Job",
    "ModelVersion",
    "Person",
    "Prescription",
    "Receipt",
    "Recording",
    "Removal",
    "StoredPersonalModel",
    "Token",
    "TrainedOn",
]
