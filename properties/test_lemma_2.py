"""Lemma 2, equation (21): R_n(k) -> R(k), uniformly over k <= C_n.

Finite form: by n = 10^(10d + 2), a 99% bound on the largest |R_n(k) - R(k)| is below 0.001.
"""

from properties.common import assert_supported, for_laws
from verify.study.lemmas import lemma_2


@for_laws(8)
def test_the_risk_nears_its_limit_for_all_k_at_once(law, seed):
    assert_supported(lemma_2(law, seed), "lemmas", law, seed)
