"""Judging a user's classifier."""

import math

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, InputError, catalogue, check

pytest.importorskip("sklearn")
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

GAUSSIANS = catalogue["two-gaussians"]
CURVED = Distribution.from_classes([[stats.norm()] * 2, [stats.norm(0, 3)] * 2])


def root_n(n):
    return KNeighborsClassifier(math.isqrt(n))


@pytest.mark.parametrize(
    ("law", "rule", "outcome"),
    [
        (GAUSSIANS, KNeighborsClassifier(1), "inconclusive"),
        (GAUSSIANS, KNeighborsClassifier(5), "inconclusive"),
        (GAUSSIANS, root_n, "supported"),
        (GAUSSIANS, LogisticRegression(), "supported"),
        (CURVED, LogisticRegression, "inconclusive"),
    ],
    ids=["1-NN", "5-NN", "sqrt(n)-NN", "logistic", "logistic on a curved boundary"],
)
def test_only_the_risk_is_judged(law, rule, outcome):
    result = check(law, rule, effort="quick")
    assert {claim: v.outcome for claim, v in result.verdicts.items()} == {"risk_converges": outcome}
    assert "evidence up to n = 10^4 only" in result.verdicts["risk_converges"].reason
    assert not hasattr(rule, "classes_")


def test_the_largest_fixed_k_beaten_is_named_even_when_that_is_not_enough():
    verdict = check(GAUSSIANS, KNeighborsClassifier(3), up_to=3000).verdicts["risk_converges"]
    assert verdict.outcome == "inconclusive"
    assert verdict.tiers["direct"].reach.k == 2


def test_a_classifier_with_k_is_judged_on_its_divergence_too():
    from verify import AdaptiveKNNClassifier

    class Fixed(KNeighborsClassifier):
        k_ = 2

    adaptive = check(catalogue["lecture"], AdaptiveKNNClassifier(), effort="quick")
    assert [v.outcome for v in adaptive.verdicts.values()] == ["supported"] * 2
    assert check(GAUSSIANS, Fixed(2), up_to=1000).verdicts["k_diverges"].outcome == "inconclusive"


def test_a_randomised_classifier_follows_the_seed():
    one, two = (check(CURVED, ExtraTreeClassifier(), up_to=1000) for _ in range(2))
    assert one == two


def test_a_class_too_rare_to_appear_does_not_stop_the_fit():
    law = Distribution.from_classes([stats.norm(), stats.norm(3)], [0.999, 0.001])
    assert np.isfinite(check(law, LogisticRegression(), up_to=1000).ladder[0].excess.value)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Use a classifier"):
        check(GAUSSIANS, LinearRegression(), up_to=1000)
    with pytest.raises(
        InputError, match=r"on 100 points .*a function from n.* raised ValueError.*n_neighbors"
    ):
        check(GAUSSIANS, KNeighborsClassifier(101), up_to=1000)
    with pytest.raises(InputError, match="fitted on whole samples"):
        check(GAUSSIANS, LogisticRegression(), up_to="1e100")
    with pytest.raises(InputError, match="belong to the paper's rule"):
        check(GAUSSIANS, LogisticRegression(), cap="sqrt")
