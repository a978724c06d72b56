"""Make pytest tests of the theorem, or of a claim of one's own, on given laws."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from verify.api import Check, check
from verify.base import InputError, expanded
from verify.distributions.distribution import Distribution, require_distribution
from verify.distributions.loading import split_target
from verify.plugin import KEY, Record
from verify.strategies import laws_of
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.conjecture import Conjecture
from verify.trying import try_claim


def theorem_tests(
    *laws: Distribution | str | Path, effort: str = "standard", seed: int = 0, **options: Any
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
    if not laws:
        raise InputError("theorem_tests was given no law, so nothing would be checked. Give one.")
    given = [law if isinstance(law, str | Path) else require_distribution(law) for law in laws]

    @cache
    def checked(law: Distribution, effort: str, seed: int) -> Check:
        return check(law, effort=effort, seed=seed, **options)

    def test(
        _self: Any = None,  # in a test class
        /,
        *,
        law: Distribution,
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

    def parametrize(metafunc: pytest.Metafunc) -> None:
        """Only now is the test file known, from which the paths start."""
        dists = [*laws_of(law, metafunc.definition.path.parent) for law in given]
        names = [dist.name for dist in dists]
        ids = [f"{name}#{i}" if names.count(name) > 1 else name for i, name in enumerate(names)]
        metafunc.parametrize("law", dists, ids=ids)
        metafunc.parametrize("claim", list(CLAIMS))

    vars(test)[KEY] = parametrize
    return test


def claim_tests(
    claim: Conjecture,
    *laws: Distribution | str | Path,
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

    def test(_self: Any = None, /, *, request: Any) -> None:
        def placed(law: Any) -> Any:
            is_file = isinstance(law, str | Path) and split_target(str(law))[0]
            return os.path.relpath(request.path.parent / expanded(law)) if is_file else law

        chosen = request.config.option
        own_seed = seed if chosen.knn_seed is None else chosen.knn_seed
        found = try_claim(claim, map(placed, laws), generated, own_seed)
        for one in (one for one in found.tried if one.verdict.applies):
            entry = (one.law.name, claim.name, one.verdict.outcome, one.verdict.why)
            request.node.user_properties.append((KEY, entry))
        _conclude(found.outcome, repr(found), chosen.knn_strict)

    return test


def _conclude(outcome: str, why: str, strict: bool, evidence: Callable[[], str] = str) -> None:
    if outcome == "inconclusive" and not strict:
        pytest.skip(why)
    if outcome != "supported":
        pytest.fail(f"{why}\n\n{evidence()}".strip(), pytrace=False)
