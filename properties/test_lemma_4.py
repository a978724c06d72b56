"""Lemma 4, equation (37): the neighbour sets split into q groups of disjoint sets, whatever n is.

Finite form: for k = 3 and n up to 10^4, a greedy split needs at most q = (k + 1) k (3^d - 1) + 1
groups, and no other point lies inside a set's ball. From d = 7 that q exceeds n and could not
fail, so the laws here have d <= 6.
"""

from properties.common import assert_lemma, for_laws


@for_laws(8, dim=(1, 6))
def test_the_neighbour_sets_split_into_few_disjoint_groups(law, seed):
    assert_lemma("4", law, seed)
