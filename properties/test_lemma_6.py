"""Lemma 6, equations (48) and (49): R(k) > R* for every k, and k* -> infinity.

Finite form: g(k) has a positive lower bound for k up to 1,061, and k* > 34 in a polled sample of
10^100.
"""

from properties.common import assert_lemma, for_laws


@for_laws(5)
def test_every_floor_is_positive_and_k_diverges(law, seed):
    assert_lemma("6", law, seed)
