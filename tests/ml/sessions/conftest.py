import pytest

from tests.support.sessions import enrolled


@pytest.fixture(scope="session")
def personal():
    return enrolled()
