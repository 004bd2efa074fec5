import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from kinetune_core.db.schema_version import migrate, prepare
from kinetune_core.errors import Unavailable
from kinetune_core.tables import Base


def test_the_migrations_make_the_tables_that_the_code_declares(database):
    migrate(database)
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_version_is_refused(database):
    with database.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(Unavailable, match=r"newer Kinetune|kinetune migrate"):
        prepare(database)
