"""Hypothesis profiles, shared by tests/ and properties/."""

import pytest
from hypothesis import HealthCheck, settings

# Every setting that Hypothesis's own CI profile would change is stated, so CI changes nothing.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    print_blob=False,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("nightly", settings.get_profile("seeded"), derandomize=False)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    if config.getoption("hypothesis_profile") != "nightly":
        config.hook.pytest_deselected(items=[i for i in items if "nightly" in i.keywords])
        items[:] = [item for item in items if "nightly" not in item.keywords]
