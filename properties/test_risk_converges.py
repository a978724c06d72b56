"""Equation (15): the risk of k*-NN -> R*.

Finite form: the risk is below R(K(n)), where K(n) is a quarter of the cap or more. R(k) falls to
R*, so to beat each fixed k in turn is to converge.
The test is in verify/theorems/chen_wang/claims/risk_converges.py.
"""

import pytest

from properties.common import CATALOGUE, assert_claim, assert_claim_on_catalogue


def test_on_generated_laws(seed, record_verdict):
    assert_claim("risk_converges", seed, record_verdict)


@pytest.mark.parametrize("name", CATALOGUE)
def test_on_the_catalogue(name, seed, record_verdict):
    assert_claim_on_catalogue("risk_converges", name, seed, record_verdict)
