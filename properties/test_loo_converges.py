"""Equation (16): L_n(k*) -> R*, almost surely.

Finite form: along single growing samples, P(|L_n(k*) - R*| >= g(K(n))) < 0.1, where K(n) is
half the cap.
The test is in verify/theorems/chen_wang/claims/loo_converges.py.
"""

import pytest

from properties.common import CATALOGUE, assert_claim, assert_claim_on_catalogue


def test_on_generated_laws(seed, record_verdict):
    assert_claim("loo_converges", seed, record_verdict)


@pytest.mark.parametrize("name", CATALOGUE)
def test_on_the_catalogue(name, seed, record_verdict):
    assert_claim_on_catalogue("loo_converges", name, seed, record_verdict)
