"""Lemma 2, equation (21): R_n(k) -> R(k), uniformly over k <= C_n.

Finite form: by n = 10^(10d + 2), a 99% bound on the largest |R_n(k) - R(k)| is below 0.001.
"""

from properties.common import assert_lemma, for_laws


@for_laws(8)
def test_the_risk_nears_its_limit_for_all_k_at_once(law, seed):
    assert_lemma("2", law, seed)
