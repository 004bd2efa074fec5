import pytest
from hypothesis import settings

from tests.support.servers import postgres_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The service's tests share their deployments, so they run in one process, and the others beside them."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("service" if item.nodeid.startswith("tests/service") else "others"))


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server
