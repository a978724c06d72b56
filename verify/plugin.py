"""The pytest plugin. Every pytest run loads it, so it imports nothing heavy until it is used."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verify.api import Check
    from verify.distributions.distribution import Distribution
    from verify.theorems.chen_wang.judgement import Judgement
    from verify.theorems.conjecture import Conjecture

_KEY = "knn-verify"

Record = Callable[["Judgement", str], None]


def theorem_tests(
    *laws: "Distribution | str | Path", effort: str = "standard", seed: int = 0, **options: Any
) -> Callable[..., None]:
    """Make a pytest test for each law and claim. An inconclusive one is skipped, and listed.

    Args:
        laws: Distributions, catalogue names, or FILE.py[:NAME] beside the test file.
        effort: "quick", "standard" or "thorough".
        seed: The same seed gives the same result.
        options: These go to `check`.

    Returns:
        The tests. Assign them to a name that starts with `test_`.

    >>> from verify import theorem_tests
    >>> test_theorem = theorem_tests("triangle", effort="quick")
    """
    from verify import InputError, check
    from verify.distributions.distribution import require_distribution

    if not laws:
        raise InputError("theorem_tests was given no law, so nothing would be checked. Give one.")
    given = [law if isinstance(law, str | Path) else require_distribution(law) for law in laws]

    @cache
    def checked(law: "Distribution", effort: str, seed: int) -> "Check":
        return check(law, effort=effort, seed=seed, **options)

    def test(
        _self: Any = None,  # in a test class
        /,
        *,
        law: "Distribution",
        claim: str,
        pytestconfig: Any,
        record_verdict: Record,
    ) -> None:
        chosen = pytestconfig.option
        own_seed = seed if chosen.knn_seed is None else chosen.knn_seed
        result = checked(law, chosen.knn_effort or effort, own_seed)
        if claim not in result.verdicts:
            pytest.skip(f"{claim} does not apply to this rule")
        record_verdict(result, claim)
        verdict = result.verdicts[claim]
        _conclude(verdict.outcome, str(verdict), chosen.knn_strict, result.details)

    vars(test)[_KEY] = given
    return test


def claim_tests(
    claim: "Conjecture",
    *laws: "Distribution | str | Path",
    generated: int | None = None,
    seed: int = 0,
) -> Callable[..., None]:
    """Make a pytest test of a claim of your own.

    Args:
        claim: A function decorated with `claim`.
        laws: Distributions, catalogue names, or files beside the test file.
        generated: How many generated laws to try, as in `try_claim`.
        seed: The same seed gives the same result.

    Returns:
        A test. Assign it to a name that starts with `test_`.

    >>> from verify import bayes_risk, claim, claim_tests
    >>> easy = claim("R* is below 0.3")(lambda law: bayes_risk(law).below(0.3))
    >>> test_easy = claim_tests(easy, "triangle")
    """
    from verify import try_claim
    from verify.distributions.loading import split_target

    def test(_self: Any = None, /, *, request: Any) -> None:
        def placed(law: Any) -> Any:
            is_file = isinstance(law, str | Path) and split_target(str(law))[0]
            return (
                os.path.relpath(request.path.parent / os.path.expanduser(law)) if is_file else law
            )

        chosen = request.config.option
        own_seed = seed if chosen.knn_seed is None else chosen.knn_seed
        found = try_claim(claim, map(placed, laws), generated, own_seed)
        for one in (one for one in found.tried if one.verdict.applies):
            entry = (one.law.name, claim.name, one.verdict.outcome, one.verdict.why)
            request.node.user_properties.append((_KEY, entry))
        _conclude(found.outcome, repr(found), chosen.knn_strict)

    return test


def _conclude(outcome: str, why: str, strict: bool, evidence: Callable[[], str] = str) -> None:
    if outcome == "inconclusive" and not strict:
        pytest.skip(why)
    if outcome != "supported":
        pytest.fail(f"{why}\n\n{evidence()}".strip(), pytrace=False)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Only now is the test file known, from which the paths of `theorem_tests` start."""
    given = getattr(metafunc.function, _KEY, None)
    if not isinstance(given, list):
        return
    from verify.strategies import laws_of
    from verify.theorems.chen_wang.claims import CLAIMS

    laws = [dist for law in given for dist in laws_of(law, metafunc.definition.path.parent)]
    names = [law.name for law in laws]
    ids = [f"{name}#{i}" if names.count(name) > 1 else name for i, name in enumerate(names)]
    metafunc.parametrize("law", laws, ids=ids)
    metafunc.parametrize("claim", list(CLAIMS))


@pytest.fixture
def record_verdict(request: pytest.FixtureRequest) -> Record:
    """A function that puts a result's verdict on one claim into the run's summary."""

    def record(result: "Judgement", claim: str) -> None:
        verdict = result.verdicts[claim]
        # Properties travel with the report, so the summary is whole under xdist too.
        entry = (result.name, claim, verdict.outcome, verdict.reason)
        request.node.user_properties.append((_KEY, entry))

    return record


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(_KEY)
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
        if key == _KEY
    ]
    if not entries:
        return
    terminalreporter.section(_KEY)
    counts = Counter((claim, outcome) for _, claim, outcome, _ in entries)
    for claim in dict.fromkeys(claim for claim, _ in counts):
        outcomes = ("supported", "inconclusive", "contradicted")
        terminalreporter.line(f"{claim}: " + ", ".join(f"{counts[claim, o]} {o}" for o in outcomes))
    for name, claim, outcome, reason in entries:
        if outcome != "supported":
            terminalreporter.line(f"{outcome}: {claim} on {name}. {reason}", yellow=True)
