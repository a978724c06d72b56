"""Each built-in rule against an oracle that works from every distance."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from verify import InputError, rules
from verify.rules.by_name import load_rule, split_label

N, D, QUERIES = 103, 3, 60


def sample(classes=2, n=N, seed=0, sort=False):
    rng = np.random.default_rng(seed)
    x, queries = rng.normal(size=(n, D)), rng.normal(size=(QUERIES, D))
    x = x[x[:, 0].argsort()] * [100, 1, 1] if sort else x
    noisy = np.sin(x[:, 1:2]) + rng.normal(size=(n, 5))
    labels = np.digitize(noisy, np.linspace(-1, 1, classes + 1)[1:-1]).astype(np.uint8)
    return rules.Sample(x, labels, classes, queries, seed)


def tallies(x, y, queries, weights, classes, metric="euclidean"):
    near = y[cdist(queries, x, metric).argsort(axis=1)[:, : len(weights)]]
    return np.stack([(near == c) @ weights for c in range(classes)], axis=1)


def assert_wins(answers, s, weights_by_labelling, metric="euclidean"):
    for b, weights in enumerate(weights_by_labelling):
        found = tallies(s.x, s.labels[:, b], s.queries, weights, s.classes, metric)
        assert found[range(QUERIES), answers[:, b]] == pytest.approx(found.max(axis=1))


I = np.arange(1, N + 1)  # noqa: E741
ALPHA = I ** (1 + 2 / D) - (I - 1) ** (1 + 2 / D)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("rule", "weights"),
    [
        (rules.knn(9), I <= 9),
        (rules.knn(N), I <= N),
        (rules.knn(lambda n: n**0.5), I <= 10),
        (rules.knn("n^1/3"), I <= 4),
        (rules.weighted(lambda n, d: 1 / np.arange(1, n + 1) ** d), 1 / I**D),
        (rules.weighted([3, 0, 2, -1, 0]), [3, 0, 2, -1]),
        (rules.optimal_weights(30), (1 + D / 2 - D * ALPHA[:30] / (2 * 30 ** (2 / D))) / 30),
        (rules.bagged(0.3), 0.7 ** (I - 1)),
        (rules.bagged(lambda n: 5 / n), (1 - 5 / N) ** (I - 1)),
    ],
    ids=lambda given: str(given) if isinstance(given, rules.Learner) else "",
)
def test_weighted_votes(rule, weights, classes):
    s = sample(classes)
    assert_wins(rule.answer(s).classes, s, [np.asarray(weights, float)] * 5)


def test_the_distance_is_followed():
    s = sample()
    rules.knn(20).answer(s)
    assert_wins(rules.knn(3, "manhattan").answer(s).classes, s, [np.ones(3)] * 5, "cityblock")


def test_a_tied_vote_is_a_fair_toss():
    labels = np.repeat(np.arange(3, dtype=np.uint8)[:, None], 32, axis=1)
    s = rules.Sample(np.eye(3), labels, 4, np.zeros((300, 3)), 0)
    shares = np.bincount(rules.knn(3).answer(s).classes.ravel(), minlength=4) / 9600
    assert shares == pytest.approx([1 / 3] * 3 + [0], abs=0.02)


def best_k(s, b, ks, folds):
    y, errors = s.labels[:, b], np.zeros(len(ks))
    for held in np.array_split(np.arange(s.n), folds):
        rest = np.setdiff1d(np.arange(s.n), held)
        for i, k in enumerate(ks):
            votes = tallies(s.x[rest], y[rest], s.x[held], np.ones(k), 2)
            errors[i] += (votes.argmax(axis=1) != y[held]).sum()
    return max(k for k, e in zip(ks, errors, strict=True) if e == errors.min())


@pytest.mark.parametrize("sort", [False, True], ids=["random folds", "folds that lie apart"])
@pytest.mark.parametrize(("folds", "most"), [(2, 51), (5, 25), (5, 103), (200, 15)])
def test_cross_validation(folds, most, sort):
    s = sample(sort=sort)
    found = rules.cross_validated(lambda n: range(most, 0, -2), folds).answer(s)
    ks = [k for k in range(1, most + 1, 2) if k <= N - np.ceil(N / folds)]
    assert found.k.tolist() == [best_k(s, b, ks, min(folds, N)) for b in range(5)]
    assert_wins(found.classes, s, [np.ones(k) for k in found.k])


def test_the_papers_rule_after_a_wider_one_has_searched():
    s = sample()
    rules.adaptive("n-1").answer(s)
    found, coins = rules.adaptive(lambda n: 12).answer(s), s.coins(np.arange(N))
    near = (cdist(s.x, s.x) + 1e9 * np.eye(N)).argsort(axis=1)[:, :12]
    for b, y in enumerate(s.labels.T):
        lead = 2 * (y[near] == y[:, None]).cumsum(axis=1) - np.arange(1, 13)
        errors = ((lead < 0) | (lead == 0) & (coins[:, b, None] >= 2**14)).sum(axis=0)
        assert found.k[b] == 1 + np.flatnonzero(errors == errors.min())[-1]
    assert_wins(found.classes, s, [np.ones(k) for k in found.k])


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("knn(9)", rules.knn(9)),
        ("rules.knn( k = 9 )", rules.knn(9)),
        ("knn(n^0.5)", rules.knn(10)),
        ("knn('sqrt', distance=manhattan)", rules.knn(10, "manhattan")),
        ("adaptive", rules.adaptive()),
        ("adaptive(log^2)", rules.adaptive("log^2")),
        ("cross_validated([1, 5, 9], folds=3)", rules.cross_validated([1, 5, 9], 3)),
        ("bagged(0.1)", rules.bagged(0.1)),
    ],
)
def test_rules_by_name(text, rule):
    assert split_label(f"mine = {text}") == ("mine", text)
    assert split_label(text) == (text, text)
    assert (load_rule(text).answer(sample()).classes == rule.answer(sample()).classes).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kn(9)", "Did you mean 'knn'"),
        ("knn", "missing 1 required"),
        ("knn(0)", "k is 0"),
        ("knn(2.5)", "k is 2.5"),
        ("bagged(2)", "q is 2"),
        ("cross_validated(folds=1)", "folds is 1"),
        ("cross_validated(9)", "grid gives 9"),
        ("knn(print(1))", "cap is"),
    ],
)
def test_a_mistaken_rule_is_named(text, message):
    with pytest.raises(InputError, match=message):
        load_rule(text)
