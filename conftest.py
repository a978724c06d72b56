"""Hypothesis profiles and the run's seed, shared by tests/ and properties/.

pytest                                    seed 0, quick
pytest --hypothesis-seed 7                other laws and other samples
pytest --hypothesis-profile nightly       today's date as the seed, more laws, and the long runs
"""

import os
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["pytester"]

# Under xdist, the threads of BLAS and OpenMP would spin against the other workers.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Every setting that Hypothesis's own CI profile would change is stated, so CI changes nothing.
# Derandomising would override --hypothesis-seed, and give each property its own laws.
for profile in ("seeded", "nightly"):
    settings.register_profile(
        profile,
        derandomize=False,
        database=None,
        deadline=None,
        print_blob=False,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )
settings.load_profile("seeded")


def is_nightly(config):
    return config.getoption("hypothesis_profile") == "nightly"


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """The whole suite takes two processes. One runs every claim, so each law is checked once."""
    option = config.option
    if config.args_source == config.ArgsSource.TESTPATHS and hasattr(option, "numprocesses"):
        if hasattr(config, "workerinput"):
            option.loadgroup = True
        elif option.numprocesses is None and not option.usepdb:
            option.numprocesses, option.dist = 2, "loadgroup"
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.option.hypothesis_seed is None:
        today = datetime.now(UTC).strftime("%Y%m%d")
        config.option.hypothesis_seed = today if is_nightly(config) else "0"


def pytest_report_header(config):
    return f"seed: {config.option.hypothesis_seed}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "record_verdict" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("claims"))
    if not is_nightly(config):
        long_runs = [item for item in items if item.get_closest_marker("nightly")]
        config.hook.pytest_deselected(items=long_runs)
        items[:] = [item for item in items if item not in long_runs]


@pytest.fixture(scope="session")
def seed(pytestconfig):
    """Hypothesis picks the law; NumPy makes the replicates, from this seed."""
    return int(pytestconfig.option.hypothesis_seed)
