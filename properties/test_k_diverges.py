"""Equation (49): k* -> infinity, almost surely.

Finite form: k* > K(n), a quarter of the cap or more, in a polled sample of 10^100. That the mean of
k* rises would show nothing, since it rises on pure noise too.
The test is in verify/theorems/chen_wang/claims/k_diverges.py.
"""

import pytest

from properties.common import CATALOGUE, assert_claim, assert_claim_on_catalogue


def test_on_generated_laws(seed, record_verdict):
    assert_claim("k_diverges", seed, record_verdict)


@pytest.mark.parametrize("name", CATALOGUE)
def test_on_the_catalogue(name, seed, record_verdict):
    assert_claim_on_catalogue("k_diverges", name, seed, record_verdict)
