import pytest

from tests.report.sample import awkward_run


@pytest.fixture(scope="session")
def awkward():
    return awkward_run()
