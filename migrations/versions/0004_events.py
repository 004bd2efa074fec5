"""Add each cohort's feed of events, its webhooks, and the concerns and enrolments that have been announced."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def _belongs_to(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{owner}.key"], name=f"fk_{table}_{column}", ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("standings", sa.Column("concerns", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("people", sa.Column("ready_revision", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE people SET ready_revision = support_revision")
    op.create_table(
        "feeds",
        sa.Column("cohort_key", KEY, nullable=False, autoincrement=False),
        sa.Column("last_number", sa.BigInteger(), nullable=False),
        _belongs_to("feeds", "cohort_key", "cohorts"),
        sa.PrimaryKeyConstraint("cohort_key", name="pk_feeds"),
    )
    op.create_table(
        "events",
        sa.Column("cohort_key", KEY, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("at", TIME, nullable=False, index=True),
        sa.Column("person_key", KEY, nullable=True, index=True),
        sa.Column("person", sa.String(), nullable=True),
        sa.Column("recording", sa.String(), nullable=True),
        sa.Column("model_version", sa.Integer(), nullable=True),
        _belongs_to("events", "cohort_key", "cohorts"),
        _belongs_to("events", "person_key", "people"),
        sa.PrimaryKeyConstraint("cohort_key", "number", name="pk_events"),
        sa.UniqueConstraint("id", name="uq_events_id"),
    )
    op.create_table(
        "webhooks",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("cohort_key", KEY, nullable=False, index=True),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("types", sa.JSON(), nullable=True),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.String(), nullable=True),
        _belongs_to("webhooks", "cohort_key", "cohorts"),
        sa.PrimaryKeyConstraint("key", name="pk_webhooks"),
        sa.UniqueConstraint("id", name="uq_webhooks_id"),
        sqlite_autoincrement=True,
    )
