"""An inconclusive verdict advises only what can be done."""

from types import SimpleNamespace

import pytest
from scipy import stats

from verify import Distribution, check
from verify.simulation.plans import plan_for
from verify.theorems.chen_wang.finite_forms import _larger_poll, _larger_samples


def evidence(effort, dim, up_to=None):
    plan = plan_for(effort, dim, up_to)
    exact = SimpleNamespace(dist=SimpleNamespace(dim=dim))
    return SimpleNamespace(plan=plan, exact=exact, ladder=[SimpleNamespace(n=plan.direct[-1])])


@pytest.mark.parametrize(
    ("given", "for_samples", "for_a_poll"),
    [
        (("standard", 2), "Thorough effort draws whole samples of 10^7", "Thorough effort polls"),
        (("quick", 8), "Thorough effort draws whole samples of 10^5", "Thorough effort polls"),
        (("thorough", 2), "No larger whole sample", "No effort polls more"),
        (("thorough", 8, "1e20"), "No larger whole sample", "A higher limit on n"),
        (("thorough", 2, 5000), "With no limit on n, thorough effort", "A higher limit on n"),
    ],
)
def test_it_never_asks_for_more_than_is_allowed(given, for_samples, for_a_poll):
    assert _larger_samples(evidence(*given)).startswith(for_samples)
    assert _larger_poll(evidence(*given)).startswith(for_a_poll)


def test_a_check_gives_that_advice():
    law = Distribution.from_classes([stats.norm(), stats.norm(7)])
    verdict = check(law, effort="quick", up_to=1000).verdicts["fixed_k_gap"]
    assert "With no limit on n, thorough effort draws whole samples of 10^7" in verdict.reason
