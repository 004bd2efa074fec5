"""Every table, for Alembic and for copying a database."""

from kinetune_core.access.table import Token
from kinetune_core.adherence.table import Prescription, StoredStanding
from kinetune_core.audit.table import AuditEntry, Removal
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import Base
from kinetune_core.events.table import Event, Feed, Webhook
from kinetune_core.jobs.table import Job
from kinetune_core.models.table import ModelVersion, StoredPersonalModel, TrainedOn, TrainingSource
from kinetune_core.people.table import ActivityPeriod, Person
from kinetune_core.recordings.table import Chunk, IdempotencyRecord, Recording
from kinetune_core.sessions.table import Analysis, Correction

__all__ = [
    "ActivityPeriod",
    "Analysis",
    "AuditEntry",
    "Base",
    "Chunk",
    "Cohort",
    "Correction",
    "Event",
    "Feed",
    "IdempotencyRecord",
    "Job",
    "ModelVersion",
    "Person",
    "Prescription",
    "Recording",
    "Removal",
    "StoredPersonalModel",
    "StoredStanding",
    "Token",
    "TrainedOn",
    "TrainingSource",
    "Webhook",
]
