"""Where both tiers run, neighbourhoods alone give the same R_n(k) as whole samples do."""

import pytest

from properties.common import for_laws
from properties.tier_agreement import compare_tiers


def assert_agree(law, n, seed, compared):
    found = compare_tiers(law, n, 5, seed)
    assert found.agree, f"{found}\n{law!r}"
    if found.far.resolved:
        compared.add(repr(law))


@pytest.mark.parametrize(
    ("n", "laws", "least"),
    [(10**5, 32, 30), (10**6, 4, 3), pytest.param(10**6, 7, 30, marks=pytest.mark.nightly)],
)
def test_the_far_tier_agrees_with_the_direct_tier(n, laws, least, seed):
    compared = set()
    for_laws(laws)(lambda law: assert_agree(law, n, seed, compared))()
    assert len(compared) >= least
