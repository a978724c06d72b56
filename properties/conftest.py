"""Every failing property ends with a line that replays it."""

import shlex

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        option = item.config.option
        line = ["pytest", item.nodeid, "--hypothesis-seed", str(option.hypothesis_seed)]
        profile = ["--hypothesis-profile", option.hypothesis_profile]
        report.sections.append(("replay", shlex.join(line + profile * bool(profile[1]))))
    return report
