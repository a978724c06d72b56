"""Equations (48) and (21): for every fixed k, R_n(k) -> R(k) > R*.

Finite form: for k = 1, 3 and 5, g(k) = R(k) - R* exceeds its error bound, and R_n(k) - R* is
within 25% of g(k).
The test is in verify/theorems/chen_wang/claims/fixed_k_gap.py.
"""

import pytest

from properties.common import CATALOGUE, assert_claim, assert_claim_on_catalogue


def test_on_generated_laws(seed, record_verdict):
    assert_claim("fixed_k_gap", seed, record_verdict)


@pytest.mark.parametrize("name", CATALOGUE)
def test_on_the_catalogue(name, seed, record_verdict):
    assert_claim_on_catalogue("fixed_k_gap", name, seed, record_verdict)
