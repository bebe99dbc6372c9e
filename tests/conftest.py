import os

import pytest
from hypothesis import settings
from study_folder import StudyFolder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """The workers share the cores, so a thread that spins while it waits slows the other down."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # Snakemake sets its jobs' threads


@pytest.fixture
def folder(tmp_path):
    return StudyFolder(tmp_path / "a study")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small chat model with random weights, which writes digits."""
    from tiny_models import save_tiny_model

    return str(save_tiny_model(tmp_path_factory.mktemp("tiny")))
