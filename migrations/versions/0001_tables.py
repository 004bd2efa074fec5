"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "audit_entries",
        sa.Column("key", KEY, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("request_id", sa.String(), nullable=False),
        sa.Column("token_id", sa.String(), nullable=True),
        sa.Column("owner", sa.String(), nullable=True),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("cohort", sa.String(), nullable=True),
        sa.Column("person", sa.String(), nullable=True),
        sa.Column("subject", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_audit_entries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_entries_cohort_key", "audit_entries", ["cohort", "key"], unique=False)
    op.create_index("ix_audit_entries_person_key", "audit_entries", ["person", "key"], unique=False)
    op.create_table(
        "cohorts",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("activities", sa.JSON(), nullable=False),
        sa.Column("sensor", sa.JSON(), nullable=False),
        sa.Column("window_s", sa.Double(), nullable=False),
        sa.Column("hop_s", sa.Double(), nullable=False),
        sa.Column("keep_signal_days", sa.Integer(), nullable=True),
        sa.Column("demo", sa.Boolean(), nullable=False),
        sa.Column("live_version", sa.Integer(), nullable=False),
        sa.Column("previous_version", sa.Integer(), nullable=True),
        sa.Column("alias_revision", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_cohorts"),
        sa.UniqueConstraint("id", name="uq_cohorts_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "removals",
        sa.Column("key", KEY, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("removal", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_removals"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_removals_subject", "removals", ["subject"], unique=False)
    op.create_table(
        "model_versions",
        sa.Column("key", KEY, nullable=False),
        sa.Column("cohort_key", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("activities", sa.JSON(), nullable=False),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.Column("scores", sa.JSON(), nullable=True),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("promotion", sa.JSON(), nullable=True),
        sa.Column("erased_people", sa.Integer(), nullable=False),
        sa.Column("holds_signals", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["cohort_key"], ["cohorts.key"], name="fk_model_versions_cohort_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_model_versions"),
        sa.UniqueConstraint("cohort_key", "version", name="uq_model_versions_cohort_key_version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "people",
        sa.Column("key", KEY, nullable=False),
        sa.Column("cohort_key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("uid", sa.String(), nullable=False),
        sa.Column("activities", sa.JSON(), nullable=True),
        sa.Column("share_for_training", sa.Boolean(), nullable=False),
        sa.Column("enrolment_open", sa.Boolean(), nullable=False),
        sa.Column("time_zone", sa.String(), nullable=False),
        sa.Column("support_revision", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("standing", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["cohort_key"], ["cohorts.key"], name="fk_people_cohort_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_people"),
        sa.UniqueConstraint("cohort_key", "id", name="uq_people_cohort_key_id"),
        sa.UniqueConstraint("uid", name="uq_people_uid"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_people_cohort_key_key", "people", ["cohort_key", "key"], unique=False)
    op.create_table(
        "activity_periods",
        sa.Column("key", KEY, nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("activities", sa.JSON(), nullable=False),
        sa.Column("ended_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["person_key"], ["people.key"], name="fk_activity_periods_person_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_activity_periods"),
    )
    op.create_index("ix_activity_periods_person_key", "activity_periods", ["person_key"], unique=False)
    op.create_table(
        "personal_models",
        sa.Column("key", KEY, nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("version_key", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("support_revision", sa.Integer(), nullable=False),
        sa.Column("was_live", sa.Boolean(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_key"], ["people.key"], name="fk_personal_models_person_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_key"], ["model_versions.key"], name="fk_personal_models_version_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_personal_models"),
        sa.UniqueConstraint(
            "person_key", "version", "support_revision", name="uq_personal_models_person_key_version_support_revision"
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "prescriptions",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("activity", sa.String(), nullable=False),
        sa.Column("sets", sa.Integer(), nullable=False),
        sa.Column("repetitions", sa.Integer(), nullable=True),
        sa.Column("seconds", sa.Integer(), nullable=True),
        sa.Column("days_per_week", sa.Integer(), nullable=False),
        sa.Column("starts_on", sa.Date(), nullable=False),
        sa.Column("ends_on", sa.Date(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_prescriptions_person_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_prescriptions"),
        sa.UniqueConstraint("id", name="uq_prescriptions_id"),
    )
    op.create_index("ix_prescriptions_person_key", "prescriptions", ["person_key"], unique=False)
    op.create_table(
        "recordings",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("activity", sa.String(), nullable=True),
        sa.Column("session", sa.String(), nullable=True),
        sa.Column("started_at", TIME, nullable=True),
        sa.Column("date_status", sa.String(), nullable=False),
        sa.Column("date_is_fixed", sa.Boolean(), nullable=False),
        sa.Column("received_at", TIME, nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("windows", sa.Integer(), nullable=False),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("signal_removed", sa.Boolean(), nullable=False),
        sa.Column("sample_count", sa.Integer(), nullable=False),
        sa.Column("rate_hz", sa.Double(), nullable=False),
        sa.Column("is_even", sa.Boolean(), nullable=False),
        sa.Column("anchor_date_s", sa.Double(), nullable=True),
        sa.Column("anchor_clock_s", sa.Double(), nullable=True),
        sa.Column("packed_stretches", sa.LargeBinary(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_recordings_person_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_recordings"),
        sa.UniqueConstraint("id", name="uq_recordings_id"),
        sa.UniqueConstraint("person_key", "session", name="uq_recordings_person_key_session"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_recordings_person_key_key", "recordings", ["person_key", "key"], unique=False)
    op.create_index(
        "ix_recordings_person_key_purpose_key", "recordings", ["person_key", "purpose", "key"], unique=False
    )
    op.create_index("ix_recordings_person_key_started_at", "recordings", ["person_key", "started_at"], unique=False)
    op.create_table(
        "tokens",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("parent_key", KEY, nullable=True),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=True),
        sa.Column("cohorts", sa.JSON(), nullable=True),
        sa.Column("person_key", KEY, nullable=True),
        sa.Column("platform", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=True),
        sa.Column("revoked_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["parent_key"], ["tokens.key"], name="fk_tokens_parent_key", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_tokens_person_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sa.UniqueConstraint("id", name="uq_tokens_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tokens_parent_key", "tokens", ["parent_key"], unique=False)
    op.create_index("ix_tokens_person_key", "tokens", ["person_key"], unique=False)
    op.create_table(
        "trained_on",
        sa.Column("version_key", KEY, nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_trained_on_person_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version_key"], ["model_versions.key"], name="fk_trained_on_version_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_key", "person_key", name="pk_trained_on"),
    )
    op.create_index("ix_trained_on_person_key", "trained_on", ["person_key"], unique=False)
    op.create_table(
        "analyses",
        sa.Column("recording_key", KEY, nullable=False),
        sa.Column("job_key", KEY, nullable=False),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.Column("support_revision", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("packed_windows", sa.LargeBinary(), nullable=False),
        sa.Column("first_s", sa.Double(), nullable=False),
        sa.Column("bouts", sa.JSON(), nullable=False),
        sa.Column("unknown", sa.JSON(), nullable=False),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("outline", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["recording_key"], ["recordings.key"], name="fk_analyses_recording_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("recording_key", name="pk_analyses"),
    )
    op.create_table(
        "chunks",
        sa.Column("recording_key", KEY, nullable=False),
        sa.Column("first_us", sa.BigInteger(), nullable=False),
        sa.Column("last_us", sa.BigInteger(), nullable=False),
        sa.Column("packed_samples", sa.LargeBinary(), nullable=False),
        sa.Column("packed_steps", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["recording_key"], ["recordings.key"], name="fk_chunks_recording_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("recording_key", "first_us", name="pk_chunks"),
    )
    op.create_index("ix_chunks_recording_key_last_us", "chunks", ["recording_key", "last_us"], unique=False)
    op.create_table(
        "corrections",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("recording_key", KEY, nullable=False),
        sa.Column("from_s", sa.Double(), nullable=False),
        sa.Column("until_s", sa.Double(), nullable=False),
        sa.Column("activity", sa.String(), nullable=True),
        sa.Column("repetitions", sa.Integer(), nullable=True),
        sa.Column("author", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["recording_key"], ["recordings.key"], name="fk_corrections_recording_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_corrections"),
        sa.UniqueConstraint("id", name="uq_corrections_id"),
    )
    op.create_index("ix_corrections_recording_key", "corrections", ["recording_key"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("cohort_key", KEY, nullable=False),
        sa.Column("person_key", KEY, nullable=True),
        sa.Column("recording_key", KEY, nullable=True),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("merge_key", sa.String(), nullable=True),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("faults", sa.Integer(), nullable=False),
        sa.Column("leased_until", TIME, nullable=True),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("finished_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["cohort_key"], ["cohorts.key"], name="fk_jobs_cohort_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_jobs_person_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["recording_key"], ["recordings.key"], name="fk_jobs_recording_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_jobs"),
        sa.UniqueConstraint("id", name="uq_jobs_id"),
        sa.UniqueConstraint("merge_key", name="uq_jobs_merge_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_cohort_key", "jobs", ["cohort_key"], unique=False)
    op.create_index("ix_jobs_person_key", "jobs", ["person_key"], unique=False)
    op.create_index("ix_jobs_recording_key", "jobs", ["recording_key"], unique=False)
    op.create_index("ix_jobs_state_queue_rank_key", "jobs", ["state", "queue", "rank", "key"], unique=False)
    op.create_table(
        "receipts",
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("idempotency_key", sa.String(), nullable=False),
        sa.Column("request_digest", sa.String(), nullable=False),
        sa.Column("recording_key", KEY, nullable=True),
        sa.ForeignKeyConstraint(["person_key"], ["people.key"], name="fk_receipts_person_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["recording_key"], ["recordings.key"], name="fk_receipts_recording_key", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("person_key", "idempotency_key", name="pk_receipts"),
    )
    op.create_index("ix_receipts_recording_key", "receipts", ["recording_key"], unique=False)
