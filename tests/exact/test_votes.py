"""The law of a vote, against enumeration."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from verify.exact import limit_vote, mixed_vote


def shared_loss(counts, losses):
    leads = counts == counts.max(axis=-1, keepdims=True)
    return (leads * losses).sum(axis=-1) / leads.sum(axis=-1)


@pytest.mark.parametrize(("classes", "k"), [(2, 7), (3, 5), (5, 4)])
def test_unequal_voters_match_every_ballot_listed(classes, k):
    rng = np.random.default_rng(k)
    voters, losses = rng.dirichlet(np.ones(classes), (37, k)), rng.random((37, classes))
    found = mixed_vote.expected_loss(voters, losses)
    for size in range(1, k + 1):
        expected = sum(
            voters[:, np.arange(size), ballots].prod(axis=1)
            * shared_loss(np.bincount(ballots, minlength=classes), losses)
            for ballots in itertools.product(range(classes), repeat=size)
        )
        np.testing.assert_allclose(found[:, size - 1], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("classes", "k"),
    [(2, 8), (2, 1001), (3, 4), (3, 400), (4, 60), (6, 16), (4, 61), (12, 5), (40, 3)],
)
def test_the_limit_matches_a_multinomial_sum_in_logs(classes, k):
    rng = np.random.default_rng(k)
    awkward = [[1] * (classes - 1) + [0.9], [1, 1e-9] + [1e-12] * (classes - 2)]
    posteriors = np.vstack([rng.dirichlet(np.ones(classes), 5), awkward])
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    bars = np.array(list(itertools.combinations(range(k + classes - 1), classes - 1)))
    counts = np.diff(bars, prepend=-1, append=k + classes - 1) - 1
    expected = [
        special.logsumexp(
            stats.multinomial.logpmf(counts, k, p), b=shared_loss(counts, p.max() - p)
        )
        for p in np.sort(posteriors)  # SciPy takes the last as 1 minus the rest
    ]
    found = limit_vote.log_gaps(np.log(posteriors), [k])[:, 0]
    np.testing.assert_allclose(found, expected, rtol=0, atol=limit_vote.ACCURACY)


@pytest.mark.parametrize(("classes", "k"), [(30, 25), (100, 12)])
def test_one_likelier_class_among_many_matches_a_product_of_polynomials(classes, k):
    """The others are alike, so g(k) is their regret times the chance that it does not win."""
    p, q = 1.5 / (classes + 0.5), 1 / (classes + 0.5)
    terms, wins = q ** np.arange(k + 1) / special.factorial(np.arange(k + 1)), 0.0
    for count in range(1, k + 1):
        for tied in range(min(classes, k // count)):
            behind = np.polynomial.polynomial.polypow(terms[:count], classes - 1 - tied, classes)
            if (left := k - count * (tied + 1)) < len(behind):
                ways = special.comb(classes - 1, tied) * terms[count] ** tied * behind[left]
                wins += special.perm(k, k - count) * p**count * ways / (tied + 1)
    found = limit_vote.log_gaps(np.log([[q] * (classes - 1) + [p]]), [k])[0, 0]
    assert found == pytest.approx(np.log((p - q) * (1 - wins)), abs=limit_vote.ACCURACY)
