"""Record what each version was trained on, give standings a table, and prepare for erasure in batches."""

from collections import defaultdict
from datetime import UTC, time
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

people = sa.table(
    "people",
    sa.column("key"),
    sa.column("time_zone"),
    sa.column("activities", sa.JSON()),
    sa.column("standing", sa.JSON()),
)
recordings = sa.table(
    "recordings",
    sa.column("key"),
    sa.column("person_key"),
    sa.column("purpose"),
    sa.column("activity"),
    sa.column("started_at", sa.DateTime(timezone=True)),
    sa.column("has_time_of_day", sa.Boolean()),
)

# Earlier versions kept no record, and a label may have been cleared since. So a version that holds signals is taken to
# have used all that it could have: its people's recordings and corrections from before it was made.
POSSIBLE_SOURCES = """
    INSERT INTO training_sources (version_key, source_id, recording_id, person_key)
    SELECT v.key, {source}.id, r.id, p.key
    FROM model_versions v
    JOIN trained_on t ON t.version_key = v.key
    JOIN people p ON p.key = t.person_key
    JOIN recordings r ON r.person_key = p.key
    {join}
    WHERE v.holds_signals AND NOT v.withdrawn AND (r.purpose = 'training' OR p.share_for_training)
    AND {made_at} < v.created_at
"""


def upgrade() -> None:
    op.drop_column("analyses", "job_key")
    op.add_column("people", sa.Column("is_erased", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_people_is_erased", "people", ["is_erased"])
    op.add_column("recordings", sa.Column("checksum", sa.BigInteger(), nullable=True))
    _mark_dates_without_a_time()
    _move_standings()
    _record_training_sources()


def _belongs_to(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{owner}.key"], name=f"fk_{table}_{column}", ondelete="CASCADE")


def _mark_dates_without_a_time() -> None:
    """A day that was given without a time was stored as midnight in the person's time zone."""
    op.add_column("recordings", sa.Column("has_time_of_day", sa.Boolean(), nullable=False, server_default=sa.true()))
    dated = (
        sa.select(recordings.c.key, recordings.c.started_at, people.c.time_zone)
        .join(people, people.c.key == recordings.c.person_key)
        .where(recordings.c.started_at.is_not(None))
    )
    at_midnight = [
        {"own": key}
        for key, started_at, zone in op.get_bind().execute(dated)
        if started_at.replace(tzinfo=started_at.tzinfo or UTC).astimezone(ZoneInfo(zone)).time() == time()
    ]
    if at_midnight:
        marking = recordings.update().where(recordings.c.key == sa.bindparam("own")).values(has_time_of_day=False)
        op.get_bind().execute(marking, at_midnight)


def _move_standings() -> None:
    standings = op.create_table(
        "standings",
        sa.Column("person_key", KEY, nullable=False),
        sa.Column("is_enrolled", sa.Boolean(), nullable=False),
        sa.Column("recent", sa.JSON(), nullable=False),
        _belongs_to("standings", "person_key", "people"),
        sa.PrimaryKeyConstraint("person_key", name="pk_standings"),
    )
    connection, supported = op.get_bind(), defaultdict(set)
    support = sa.select(recordings.c.person_key, recordings.c.activity).where(recordings.c.purpose == "support")
    for person_key, activity in connection.execute(support.distinct()):
        supported[person_key].add(activity)
    rows = [
        {
            "person_key": key,
            "is_enrolled": bool(supported[key]) and supported[key].issuperset(activities or ()),
            "recent": standing or {},
        }
        for key, activities, standing in connection.execute(
            sa.select(people.c.key, people.c.activities, people.c.standing)
        )
    ]
    if rows:
        op.bulk_insert(standings, rows)
    op.drop_column("people", "standing")


def _record_training_sources() -> None:
    op.create_table(
        "training_sources",
        sa.Column("version_key", KEY, nullable=False),
        sa.Column("source_id", sa.String(), nullable=False),
        sa.Column("recording_id", sa.String(), nullable=False),
        sa.Column("person_key", KEY, nullable=False),
        _belongs_to("training_sources", "version_key", "model_versions"),
        _belongs_to("training_sources", "person_key", "people"),
        sa.PrimaryKeyConstraint("version_key", "source_id", name="pk_training_sources"),
    )
    for column in ("recording_id", "person_key"):
        op.create_index(f"ix_training_sources_{column}", "training_sources", [column])
    op.execute(POSSIBLE_SOURCES.format(source="r", join="", made_at="r.received_at"))
    corrections = "JOIN corrections c ON c.recording_key = r.key AND c.activity IS NOT NULL"
    op.execute(POSSIBLE_SOURCES.format(source="c", join=corrections, made_at="c.created_at"))
