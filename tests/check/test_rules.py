"""Judging a user's classifier."""

import math
import random

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, InputError, catalogue, check, rules

pytest.importorskip("sklearn")
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

GAUSSIANS = catalogue["two-gaussians"]
CURVED = Distribution.from_classes([[stats.norm()] * 2, [stats.norm(0, 3)] * 2])
OFF_CENTRE = Distribution.from_classes([[stats.norm()] * 2, [stats.norm(2, 3)] * 2])


def root_n(n):
    return KNeighborsClassifier(math.isqrt(n))


@pytest.mark.parametrize(
    ("law", "rule", "effort", "outcome"),
    [
        (GAUSSIANS, KNeighborsClassifier(1), "standard", "contradicted"),
        (GAUSSIANS, DummyClassifier(), "quick", "contradicted"),
        (GAUSSIANS, rules.knn(15), "standard", "contradicted"),
        (GAUSSIANS, root_n, "quick", "supported"),
        (GAUSSIANS, LogisticRegression(), "quick", "supported"),
        (OFF_CENTRE, LogisticRegression, "quick", "contradicted"),
        (catalogue["fukunaga-i-i"], rules.knn(15), "quick", "inconclusive"),
        (catalogue["lecture"], KNeighborsClassifier(51), "quick", "inconclusive"),
    ],
)
def test_the_risk_must_come_within_the_tolerance(law, rule, effort, outcome):
    result = check(law, rule, effort=effort)
    assert {claim: v.outcome for claim, v in result.verdicts.items()} == {"risk_converges": outcome}
    assert "The risk is within 1% of R* at the largest n" in str(result)
    assert not [word for word in ("C_n", "floor", "g(", "adaptive") if word in str(result)]
    assert not hasattr(rule, "classes_")


def test_a_rule_that_never_settles_is_still_shown_to_be_far_off():
    """Between classes with one centre, each sample gives another line and another risk."""
    verdict = check(CURVED, LogisticRegression, effort="quick").verdicts["risk_converges"]
    assert verdict.outcome != "supported"
    assert "which is more than 1% of R*" in verdict.reason


def test_the_tolerance_can_be_set():
    # g(15) / R* is 4.6% on this law, by the binomial tail.
    found = [check(GAUSSIANS, rules.knn(15), tolerance=t).outcome for t in (0.035, 0.06)]
    assert found == ["contradicted", "supported"]


def test_a_k_must_be_seen_to_grow():
    from verify import AdaptiveKNNClassifier

    class Fixed(KNeighborsClassifier):
        k_ = 9

    def outcomes(rule):
        result = check(catalogue["lecture"], rule, effort="quick")
        return [result.verdicts[claim].outcome for claim in ("k_diverges", "risk_converges")]

    assert outcomes(AdaptiveKNNClassifier()) == ["supported", "inconclusive"]
    assert outcomes(Fixed(9))[0] == outcomes(AdaptiveKNNClassifier(5))[0] == "inconclusive"


class Guesser:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.random.randint(2, size=len(X)) * random.randrange(2)  # noqa: NPY002


@pytest.mark.parametrize(
    "rule",
    [
        ExtraTreeClassifier(),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 5]}, cv=KFold(3, shuffle=True)),
        Guesser(),
    ],
    ids=["its own seed", "a splitter's seed", "the global generators"],
)
def test_a_randomised_classifier_follows_the_seed(rule):
    before = random.getstate()
    assert check(CURVED, rule, up_to=1000) == check(CURVED, rule, up_to=1000)
    assert random.getstate() == before


def test_classes_keep_their_numbers_when_one_is_missing():
    law = Distribution.from_classes([stats.norm(m) for m in (0, 1, 2)], [0.5, 0.001, 0.499])
    rule = LogisticRegression(class_weight={0: 1, 1: 30, 2: 1})
    assert check(law, rule, up_to=1000).ladder[0].excess.value < 0.03  # 0.19 if renumbered


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (QuadraticDiscriminantAnalysis(), "class"),
        (CalibratedClassifierCV(LogisticRegression()), "class"),
        (KNeighborsClassifier(151), "n_neighbors"),
    ],
)
def test_a_rung_that_cannot_be_fitted_is_reported_and_the_rest_go_on(rule, cause):
    law = Distribution.from_classes([stats.norm(), stats.norm(2)], [0.97, 0.03])
    result = check(law, rule, up_to=3000)
    first, *_, top = result.ladder
    assert (first.status, first.excess, top.status) == ("not fitted", None, "simulated")
    assert cause in first.reason
    assert "Not fitted at n = 10^2" in str(result)
    assert result.plot().axes


def test_nothing_is_supported_unless_the_top_rungs_were_fitted():
    def small_only(n):
        return LogisticRegression(alpha=1 if n < 3000 else -1)

    assert check(GAUSSIANS, small_only, up_to=3000).outcome == "inconclusive"


@pytest.mark.parametrize("k", [np.arange(3), None, "auto", math.nan])
def test_a_k_that_is_not_one_number_is_not_judged(k):
    rule = type("Local", (LogisticRegression,), {"k_": k})
    assert list(check(GAUSSIANS, rule, up_to=1000).verdicts) == ["risk_converges"]


def test_a_class_too_rare_to_appear_does_not_stop_the_fit():
    law = Distribution.from_classes([stats.norm(), stats.norm(3)], [0.999, 0.001])
    assert np.isfinite(check(law, LogisticRegression(), up_to=1000).ladder[0].excess.value)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Use a classifier"):
        check(GAUSSIANS, LinearRegression(), up_to=1000)
    with pytest.raises(InputError, match=r"on 1,000 points, raised ValueError.*n_neighbors"):
        check(GAUSSIANS, KNeighborsClassifier(1001), up_to=1000)
    with pytest.raises(InputError, match="fitted on whole samples"):
        check(GAUSSIANS, LogisticRegression(), up_to="1e100")
    with pytest.raises(InputError, match="belong to the paper's rule"):
        check(GAUSSIANS, LogisticRegression(), cap="sqrt")
