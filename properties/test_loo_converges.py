"""Equation (16): L_n(k*) -> R*, almost surely.

Finite form: |L_n(k*) - R*| < g(K(n)), where K(n) is a quarter of the cap or more.
The test is in verify/theorems/chen_wang/claims/loo_converges.py.
"""

import pytest

from properties.common import CATALOGUE, assert_claim, assert_claim_on_catalogue


def test_on_generated_laws(seed, record_verdict):
    assert_claim("loo_converges", seed, record_verdict)


@pytest.mark.parametrize("name", CATALOGUE)
def test_on_the_catalogue(name, seed, record_verdict):
    assert_claim_on_catalogue("loo_converges", name, seed, record_verdict)
