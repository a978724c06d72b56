"""The pytest plugin. Every pytest run loads it, so it imports nothing heavy.

A lazy import would not do, since pytest looks at every name in a plugin.
"""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verify.theorems.chen_wang.judgement import Judgement

KEY = "knn-verify"

type Record = Callable[[Judgement, str], None]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if parametrize := getattr(metafunc.function, KEY, None):
        parametrize(metafunc)


@pytest.fixture
def record_verdict(request: pytest.FixtureRequest) -> Record:
    """A function that puts a result's verdict on one claim into the run's summary."""

    def record(result: Judgement, claim: str) -> None:
        verdict = result.verdicts[claim]
        # Properties travel with the report, so the summary is whole under xdist too.
        entry = (result.name, claim, verdict.outcome, verdict.reason)
        request.node.user_properties.append((KEY, entry))

    return record


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(KEY)
    group.addoption("--knn-effort", help="quick, standard or thorough, for every law")
    group.addoption("--knn-seed", type=int, help="the seed for every law")
    group.addoption("--knn-strict", action="store_true", help="fail on an inconclusive claim")


def pytest_terminal_summary(terminalreporter: Any) -> None:
    entries = [
        entry
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "call"
        for key, entry in report.user_properties
        if key == KEY
    ]
    if not entries:
        return
    terminalreporter.section(KEY)
    counts = Counter((claim, outcome) for _, claim, outcome, _ in entries)
    for claim in dict.fromkeys(claim for claim, _ in counts):
        outcomes = ("supported", "inconclusive", "contradicted")
        terminalreporter.line(f"{claim}: " + ", ".join(f"{counts[claim, o]} {o}" for o in outcomes))
    for name, claim, outcome, reason in entries:
        if outcome != "supported":
            terminalreporter.line(f"{outcome}: {claim} on {name}. {reason}", yellow=True)
