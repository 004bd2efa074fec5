import pytest

from kinetune_core.db.database import Database
from kinetune_core.db.schema_version import migrate
from kinetune_core.settings import Settings
from tests.support.in_process import LocalCohort


@pytest.fixture(params=["sqlite", "postgres"])
def empty_database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    database = Database(Settings(data_dir=tmp_path, database_url=url))
    yield database
    database.engine.dispose()


@pytest.fixture
def database(empty_database):
    migrate(empty_database)
    return empty_database


@pytest.fixture
def cohort(database):
    return LocalCohort(database)
