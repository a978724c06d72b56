"""`simulate`: the right table, error bars that cover, and every way of showing it."""

import math
import threading
from functools import cache

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from benchmarks.laws import LAPLACE
from verify import Distribution, InputError, catalogue, rules, simulate, sweep
from verify.rules import sample
from verify.rules.by_name import load_rule
from verify.statistics import estimate

RULES = {
    "1": rules.knn(1),
    "9": rules.knn(9),
    "cv": rules.cross_validated(lambda n: range(1, n // 4 + 1, 2)),
}
# By an independent simulation, with its 99% errors.
TABLE = {
    50: [(0.0966, 0.0013), (0.0433, 0.0011), (0.0507, 0.0013)],
    200: [(0.0885, 0.0009), (0.0305, 0.0006), (0.0243, 0.0006)],
    1000: [(0.0854, 0.0009), (0.0235, 0.0006), (0.0153, 0.0005)],
}


def normals(gap):
    return Distribution.from_classes([stats.norm(), stats.norm(gap)])


@pytest.fixture(scope="module")
def results():
    return simulate(LAPLACE, RULES, TABLE)


def test_the_laplace_pair(results):
    for n, row in TABLE.items():
        for rule, (value, error) in zip(RULES, row, strict=True):
            found = results.excess("laplace", rule, n)
            assert abs(found.value - value) <= math.hypot(found.error, error)
            assert found.error <= 0.05 * found.value
    slope = np.polyfit(np.log(list(TABLE)), np.log([row[2][0] for row in TABLE.values()]), 1)[0]
    rate = results.rate("laplace", "cv")
    assert abs(rate.value - slope) <= rate.error < 0.05
    assert results.stopped_short == []


@pytest.mark.parametrize("n", [2, 3, 10, 300])
def test_one_neighbour_on_the_triangle(n):
    found = simulate("triangle", {"1": rules.knn(1)}, n, precision=0.03).excess("triangle", "1", n)
    truth = 1 / 12 + (3 * n + 5) / (2 * (n + 1) * (n + 2) * (n + 3))
    assert abs(found.value - truth) <= found.error


def test_a_classifier_meets_the_same_samples():
    neighbors = pytest.importorskip("sklearn.neighbors")
    from sklearn.model_selection import GridSearchCV, KFold

    grid = GridSearchCV(neighbors.KNeighborsClassifier(), {"n_neighbors": [9, 1]}, cv=KFold(2))
    pairs = {"9": rules.knn(9), "sk": neighbors.KNeighborsClassifier(9)}
    pairs |= {"cv": rules.cross_validated([1, 9], folds=2), "grid": grid}
    found = simulate("ripley", pairs, 128, precision=0.5)
    for ours, theirs in (("9", "sk"), ("cv", "grid")):
        difference = found.excess("ripley", ours, 128) - found.excess("ripley", theirs, 128)
        assert (difference.value, difference.error) == (0, 0)


def test_one_search_serves_every_rule(monkeypatch):
    searches, real = [], sample.Index.blocks

    def counted(self, k, queries=None):
        searches.append(queries is None)
        yield from real(self, k, queries)

    monkeypatch.setattr(sample.Index, "blocks", counted)
    many = [*RULES.values(), rules.adaptive(), rules.bagged(0.5), rules.optimal_weights(20)]
    sets = len(simulate(LAPLACE, many, 100, precision=1).entries[0].replicates)
    assert (searches.count(True), searches.count(False)) == (sets, sets)


@cache
def truths(n):
    """From a run at least 7 times as precise as those that are held against it."""
    found = simulate(LAPLACE, RULES, n, seed=10**6, precision=0.007, seconds=1000)
    return quantities(found, n)


def quantities(found, n):
    one, nine, cv = (found.excess("laplace", rule, n) for rule in RULES)
    return {"1": one, "9": nine, "cv": cv, "cv - 9": cv - nine, "cv / 9": cv / nine}


def covers(seeds, n, precision):
    runs = [quantities(simulate(LAPLACE, RULES, n, s, precision), n) for s in range(seeds)]
    misses = {
        name: sum(abs(run[name].value - truth.value) > run[name].error for run in runs)
        for name, truth in truths(n).items()
    }
    print(f"n = {n}, of {seeds}: {misses}")
    return stats.binomtest(max(misses.values()), seeds, 0.01, "greater").pvalue > 0.002


@pytest.mark.nightly
@pytest.mark.parametrize(("n", "precision"), [(50, 0.1), (50, 0.3), (200, 0.05)])
def test_error_bars_cover_over_200_seeds(n, precision):
    assert covers(200, n, precision)


@pytest.mark.nightly
def test_error_bars_that_are_too_short_are_caught(monkeypatch):
    truths(50)
    monkeypatch.setattr(estimate, "student", lambda level, df: 1)
    assert not covers(30, 50, 0.1)


def test_the_seed_decides_and_other_sizes_do_not(results):
    assert simulate(LAPLACE, RULES, 200).entries == results.entries[3:6]
    assert simulate(LAPLACE, RULES, 200, seed=1).entries != results.entries[3:6]


def test_it_says_where_time_ran_out():
    found = simulate("lecture", [rules.knn(5)], 50, precision=1e-4, seconds=0.01)
    assert found.stopped_short == [("lecture", "knn(5)", 50)]
    assert ")*" in found.table()
    assert "The time allowed ran out" in found.table()


def test_no_excess_needs_no_more_samples():
    found = simulate("pure-noise", RULES, 50)
    assert [(e.excess.value, e.excess.error, e.stopped_short) for e in found.entries] == [
        (0, 0, False)
    ] * 3
    assert found.plot().axes


def test_the_frame_holds_the_replicates_and_the_law_of_k(results):
    frame = results.to_frame().query("rule == 'cv' and n == 50")
    excess, k = (frame.value[frame.quantity == name] for name in ("excess", "k"))
    found = results.excess("laplace", "cv", 50)
    assert (excess.mean(), excess.sem()) == pytest.approx((found.value, found.standard_error))
    assert results.chosen_k("laplace", "cv", 50) == k.value_counts(normalize=True).to_dict()
    assert list(results.chosen_k("laplace", "cv", 50)) == [1, 3, 5, 7, 9, 11]


def test_the_plot_draws_the_table(results):
    line = results.plot().axes[0].containers[2][0]
    assert list(line.get_ydata()) == [results.excess("laplace", "cv", n).value for n in TABLE]


def test_names_stay_text_in_tables():
    found = simulate(normals(1).named("a|b_c & <i>"), {"50%": rules.knn(1)}, 20, precision=1)
    html = MarkdownIt("js-default").render(found.table("markdown"))
    assert (html.count("<td"), "a|b_c &amp; &lt;i&gt;" in html) == (3, True)
    assert r"b\_c \&" in found.table("latex")
    assert r"50\%" in found.table("latex")


@pytest.mark.parametrize(
    ("laws", "column"),
    [
        (sweep(normals, gap=np.array([1, 2.5])), "gap"),
        ({g: normals(g) for g in (1, 2.5)}, "parameter"),
    ],
)
def test_a_sweep_gets_a_column(laws, column):
    found = simulate(laws, RULES, 50, precision=1)
    assert found.to_frame()[column].unique().tolist() == [1, 2.5]
    assert found.table().split()[:3] == ["law", column, "n"]
    assert found.plot().axes[0].get_xlabel() == column


def test_a_rule_that_cannot_be_fitted_leaves_the_rest():
    found = simulate(catalogue["lecture"], RULES, [5, 20], precision=1)
    assert [e.rule for e in found.entries if e.not_fitted] == ["9"]
    assert "k is 9, and it must be from 1 to n = 5" in found.table()
    with pytest.raises(InputError, match="not fitted"):
        found.excess("lecture", "9", 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"laws": "lectur"}, "Did you mean 'lecture'"),
        ({"laws": ["ripley", "ripley"]}, "Two laws are named"),
        ({"laws": []}, "laws is empty"),
        ({"rules": {"a": 9}}, "rule gives 9"),
        ({"rules": {"a": rules.knn(51)}}, "k is 51"),
        ({"rules": {"a": rules.knn(lambda n: 1 / 0)}}, "(?s)'a' raised ZeroDivisionError.*line"),
        ({"rules": {"a": rules.weighted([1, math.nan])}}, "The weights at n = 50"),
        ({"rules": {"a": rules.knn}}, "rules.knn"),
        ({"sizes": [1]}, "n is 1"),
        ({"sizes": 10**8}, "to 10,000,000"),
        ({"precision": 5}, "precision is 5"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"laws": "lecture", "rules": RULES, "sizes": 50} | arguments)


class Remembers(rules.ChoiceOfK):
    def largest_k(self, n):
        return 1

    def choose_k(self, sample):
        self.thread = threading.current_thread()
        with pytest.raises(ValueError, match="read-only"):
            sample.x[0] = 0
        return 1


def test_a_users_rule_runs_on_one_thread_and_cannot_spoil_the_points():
    found = simulate("lecture", {"mine": (rule := Remembers()), "1": RULES["1"]}, 1000)
    assert found.excess("lecture", "mine", 1000) == found.excess("lecture", "1", 1000)
    assert rule.thread is threading.main_thread()


def test_a_crash_of_the_harness_is_not_blamed_on_the_rule(monkeypatch):
    monkeypatch.setattr(sample.votes, "weighted_winners", None)
    with pytest.raises(TypeError):
        simulate("lecture", RULES, 50)


@pytest.mark.parametrize("name", ["adaptive", "adaptive(n^0.5, distance=manhattan)"])
def test_the_papers_rule_is_named_as_the_command_takes_it(name):
    assert str(load_rule(name)) == name
