"""Lemma 1, equation (18): R(k) -> R* as k -> infinity.

Finite form: over k = 1, 9, 101 and 1,001, g(k) never rises and is at most (M - 1) / sqrt(k e), and
it still falls from k = 501 to 1,001.
"""

from properties.common import assert_lemma, for_laws


@for_laws(8)
def test_the_floor_falls_to_zero(law, seed):
    assert_lemma("1", law, seed)
