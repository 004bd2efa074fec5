"""Add unsure sets and kinds of exercise, and have each personal model built again."""

from datetime import UTC, datetime
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

#: A rollout's rank: enrolments and analyses go first.
BACKLOG_RANK = 2


def upgrade() -> None:
    op.add_column("analyses", sa.Column("unsure", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("analyses", sa.Column("missing_s", sa.Double(), nullable=True))
    op.add_column("people", sa.Column("kinds", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("personal_models", sa.Column("format", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("recordings", sa.Column("is_long_enough", sa.Boolean(), nullable=False, server_default=sa.true()))
    # Sessions that had no window were never analysed. They stay so, which keeps past adherence as it was.
    op.execute("UPDATE recordings SET is_long_enough = false WHERE windows = 0")
    _queue_personalising()


def _queue_personalising() -> None:
    """Queue a job for each person who has a personal model. Workers find the jobs by themselves."""
    enrolled = op.get_bind().execute(
        sa.text("SELECT cohort_key, key FROM people WHERE key IN (SELECT person_key FROM personal_models) ORDER BY key")
    )
    common = {
        "kind": "personalise",
        "queue": "personalise",
        "arguments": {},
        "rank": BACKLOG_RANK,
        "state": "queued",
        "attempt": 0,
        "faults": 0,
        "progress": 0,
        "created_at": datetime.now(UTC),
    }
    rows = [
        common | {"id": uuid4().hex, "cohort_key": cohort_key, "person_key": person_key}
        for cohort_key, person_key in enrolled
    ]
    if rows:
        op.bulk_insert(sa.Table("jobs", sa.MetaData(), autoload_with=op.get_bind()), rows)
