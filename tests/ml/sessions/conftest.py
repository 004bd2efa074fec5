import pytest

from kinetune_ml.datasets import load_dataset
from tests.support.sessions import enrolled


@pytest.fixture(scope="session")
def personal():
    return enrolled()


@pytest.fixture(scope="session")
def spar():
    return load_dataset("spar")
