import pytest

from kinetune_api.service import Service
from kinetune_core.db.schema_version import migrate
from kinetune_core.settings import Settings


@pytest.fixture
def service(tmp_path):
    service = Service(Settings(data_dir=tmp_path))
    migrate(service.database)
    return service
