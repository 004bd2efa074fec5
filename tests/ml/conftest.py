import pytest

from kinetune_ml.datasets import load_dataset


@pytest.fixture(scope="session")
def spar():
    return load_dataset("spar")
