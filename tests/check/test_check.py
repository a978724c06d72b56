import json
import math
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from scipy import special, stats

from benchmarks.laws import SKEWED
from properties.common import checked
from verify import (
    Cap,
    Distribution,
    InputError,
    Rule,
    catalogue,
    check,
    compare_caps,
    data_needed,
    simulate,
)
from verify.base import stream
from verify.exact.limits import ExactTier
from verify.serial import plain
from verify.simulation import whole_samples
from verify.simulation.plans import plan_for
from verify.theorems.chen_wang import cap_comparison
from verify.theorems.chen_wang.exact_checks import CHECKS
from verify.theorems.chen_wang.judging import judge

LECTURE = catalogue["lecture"]


def outcomes(result, tier=None):
    return [(v.tiers[tier] if tier else v).outcome for v in result.verdicts.values()]


@pytest.mark.parametrize("name", ["lecture", "two-gaussians", "three-gaussians", "ripley"])
def test_all_four_claims_are_observed_at_ten_to_the_100(name, seed):
    result = checked(catalogue[name], seed)
    assert outcomes(result, "direct") == outcomes(result, "far") == ["supported"] * 4
    assert {verdict.observed.log10_n for verdict in result.verdicts.values()} == {100}
    assert min(verdict.observed.k for verdict in result.verdicts.values()) > 133 / 4
    k = result.verdicts["k_diverges"].observed.k
    assert k > 66
    assert f"Observed: k* > {k} in a sample of 10^100" in str(result)
    assert list(result.exact_checks) == list(CHECKS)


@pytest.mark.nightly
def test_thorough_effort_observes_ten_to_the_1000(seed):
    result = check(LECTURE, seed=seed, effort="thorough")
    assert {verdict.observed.log10_n for verdict in result.verdicts.values()} == {1000}
    assert result.verdicts["k_diverges"].observed.k > 500


def test_pure_noise_supports_nothing_and_says_why(seed):
    result = checked(catalogue["pure-noise"], seed)
    assert outcomes(result, "direct") == outcomes(result, "far") == ["inconclusive"] * 4
    assert "(iii) fails" in str(result)


def test_a_rounding_error_is_no_overlap():
    twins = Distribution.from_classes([stats.multivariate_normal([0, 0]), [stats.norm()] * 2])
    assert outcomes(check(twins, effort="quick")) == ["inconclusive"] * 4


@pytest.mark.parametrize("p", [0.3, 0.45])
def test_data_needed_where_the_floor_falls_exponentially(p):
    law = Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), p))
    odd = np.arange(1, 1000, 2)
    for needed in check(law, effort="quick").data_needed:
        k = odd[(1 - 2 * p) * stats.binom.sf(odd // 2, odd, p) <= needed.tolerance * p][0]
        assert needed.log10_n == pytest.approx(max(2, k ** (1 / 0.9) / math.log(10)), rel=0.02)


def test_a_cap_that_uses_floats_is_followed_as_far_as_they_go():
    result = check(LECTURE, cap=lambda n: np.log(n) ** 0.9, effort="quick")
    assert (result.ladder[-1].n, result.outcome) == ("10^300", "supported")


def test_the_ladder_and_the_reach(seed):
    result = checked(LECTURE, seed)
    assert [rung.cap for rung in result.ladder] == [3, 5, 7, 9, 16, 31, 71, 133, 359, 1061]
    assert abs(result.ladder[3].excess.value - 0.024835279) <= result.ladder[3].excess.error + 1e-4
    assert result.ladder[-1].status == "coincides"
    verdict = result.verdicts["k_diverges"]
    assert (verdict.implied.k, verdict.implied.log10_n) == (1059, 1000)
    assert "1059" not in verdict.reach
    assert [rung.n for rung in result.ladder if rung.k_star_polled] == ["10^20", "10^100"]


def test_one_percent_takes_about_ten_to_the_85(seed):
    assert checked(LECTURE, seed).data_needed[1].log10_n == pytest.approx(85, abs=1.5)


@pytest.mark.parametrize("s0", [0.5, 1])
def test_data_needed_on_the_triangle(s0):
    # g(k) = 1 / (4 (k + 2)), for odd k, is first below 2% of R* = 1/4 at k = 49.
    needed = data_needed(catalogue["triangle"], 0.02, Cap.log_power(s0), effort="quick")
    assert needed.log10_n * math.log(10) == pytest.approx(49 ** (1 / s0), rel=0.01)


def test_in_twenty_dimensions_only_the_far_tier_arrives(seed):
    result = checked(catalogue["twonorm"], seed)
    assert result.verdicts["fixed_k_gap"].tiers["direct"].outcome == "inconclusive"
    gap = 0.034299 - stats.norm.cdf(-2)
    above = {rung.n: rung.fixed["1"].value / gap - 1 for rung in result.ladder if rung.fixed}
    assert above["10^4"] > 0.5 > above["10^20"] > abs(above["10^1000"])
    assert abs(above["10^1000"]) < 0.1
    # The floor alone would be within 10% of R* by n = 10^4, but the bias falls like n^(-1/10).
    needed = result.data_needed[0]
    assert needed.log10_n is None
    assert 4 <= needed.low < needed.high <= 20
    assert result.outcome == "supported"


@pytest.mark.parametrize(
    ("cap", "up_to"),
    [
        (lambda n: 400, None),
        (lambda n: 9, 10**4),
        (lambda n: min(9, math.log(n) ** 0.9), 10**4),
        (lambda n: min(50, math.log(n) ** 0.9), None),
        (lambda n: min(100, np.log(n) ** 0.9), None),
        (lambda n: min(5000, math.log(n) ** 0.9), None),
    ],
)
def test_a_cap_that_stops_growing_supports_nothing(cap, up_to):
    result = check(catalogue["two-gaussians"], cap=cap, effort="quick", up_to=up_to)
    assert outcomes(result) == ["supported"] + ["inconclusive"] * 3
    assert "does not grow" in result.verdicts["k_diverges"].reason
    assert result.verdicts["k_diverges"].observed is None


def test_a_cap_that_rests_over_the_polled_sizes_supports_nothing():
    result = check(LECTURE, cap=lambda n: max(60, math.log(n) ** 0.6), effort="quick")
    assert outcomes(result)[1:] == ["inconclusive"] * 3


def test_the_strip_along_a_jump_is_not_forgotten():
    normal = stats.multivariate_normal(np.zeros(8))
    law = Distribution.from_posterior(normal, lambda x: np.where(x[:, 0] > 0, 0.98, 0.02))
    result = check(law, effort="quick")
    assert outcomes(result, "far") == ["supported"] + ["inconclusive"] * 3
    assert outcomes(result)[2:] == ["inconclusive"] * 2
    assert "jump" in result.verdicts["risk_converges"].reason
    assert [v.implied for v in result.verdicts.values()][1:] == [None] * 3


@pytest.mark.parametrize("cap", ["log^0.5", "closing", "log^2", "n^1/3"])
def test_other_caps_and_distances_are_supported(cap):
    assert check(LECTURE, cap=cap, distance="manhattan", effort="quick").outcome == "supported"


def test_whole_samples_decide_for_a_cap_too_large_to_poll():
    result = check(catalogue["triangle"], cap="sqrt")
    assert outcomes(result, "far") == ["inconclusive"] * 4
    assert result.verdicts["risk_converges"].observed.k >= 316 / 4
    assert result.ladder[-1].log10_cap == pytest.approx(500)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("rare", "outcome"), [(1e-2, "supported"), (1e-3, "supported"), (1e-6, "inconclusive")]
)
def test_the_floor_must_exceed_the_noise(rare, outcome):
    # g(K) is near (4 p)^(K / 2), and the noise is 1 / sqrt(n). At 10^100 these are 10^-42 and
    # 10^-50 for p = 0.001. For p = 10^-6 the floor is below the noise on every rung.
    law = Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), rare))
    result = check(law, effort="quick")
    assert outcomes(result, "far") == ["supported"] + [outcome] * 3
    json.dumps(result.to_dict(), allow_nan=False)


def test_asking_for_more_gives_no_less():
    for dim in (2, 5, 8):
        sizes = [1000, 10**5, 10**5 + 1, 2 * 10**6, 10**7, 2 * 10**7, 10**10 - 1]
        tops = [plan_for("quick", dim, n).direct[-1] for n in sizes]
        assert tops == sorted(tops)
    assert plan_for("quick", 2, 2 * 10**7).direct[-1] == 10**7


def test_error_bars_allow_for_votes_too_rare_to_be_drawn():
    law = Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), 0.001))
    result = check(law, effort="quick")
    top = result.ladder[2]  # with C_n = 7, no k has less excess risk than g(7)
    assert top.excess.value + top.excess.error >= 0.998 * stats.binom.sf(3, 7, 0.001)
    assert min(rung.k_star.error for rung in result.ladder[:3]) > 0
    assert "10^-1275" in result.details()  # g(1061), which no float holds


def test_twenty_classes():
    slopes = np.linspace(-3, 3, 20)
    law = Distribution.from_posterior(
        stats.norm(), lambda x: special.softmax(6 * (x * slopes - slopes**2 / 2), axis=1)
    )
    assert check(law, effort="quick", up_to="1e50").outcome == "supported"


def test_points_that_tie_in_floating_point_raise_no_alarm():
    law = catalogue["two-gaussians"].affine(1, 1e12)
    assert check(law, up_to=1000).outcome != "contradicted"


def test_the_seed_alone_decides_the_result():
    one, same, other = (
        judge(LECTURE, seed=seed, effort="quick", threads=threads)
        for seed, threads in ((1, 1), (1, 2), (2, 1))
    )
    assert one == same == pickle.loads(pickle.dumps(one))
    assert one.ladder != other.ladder


def test_threads_may_share_out_one_large_sample(monkeypatch):
    monkeypatch.setattr(whole_samples, "_MOST_KEPT", 4000)  # so that labels come in blocks
    apart = judge(LECTURE, up_to=10_000)
    monkeypatch.setattr(whole_samples, "_MOST_POINTS", 10_000)
    assert judge(LECTURE, up_to=10_000, threads=3) == apart
    assert all(exact.passed for exact in apart.exact_checks.values())


def test_a_stop_iteration_in_a_rule_does_not_pass_for_the_end_of_the_sample():
    class Stops(Rule):
        def count_errors(self, rows, *given):
            return super().count_errors(rows, *given) if len(rows) > 1000 else next(iter(()))

    with pytest.raises(RuntimeError, match="StopIteration"):
        simulate(LECTURE, Stops(), 5000, precision=0.5)


def test_seed_keys_that_pad_alike_are_different_streams():
    assert len({stream(*key).random() for key in ((7,), (7, 0), (7, 0, 0))}) == 3


def test_results_are_frozen_and_keep_text_as_text():
    result = check(LECTURE.named("<b>[red]x"), up_to=1000)
    with pytest.raises(FrozenInstanceError):
        result.outcome = "supported"
    with pytest.raises(TypeError):
        result.verdicts["k_diverges"] = None
    assert "<b>[red]x" in str(result)
    assert "&lt;b&gt;[red]x" in result._repr_html_()


def test_plain_data_is_strict_json():
    assert plain([math.nan, -math.inf, 10**30, np.int64(3)]) == [None, None, f"{10**30}", 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effort": "quik"}, "effort is 'quik'. Did you mean 'quick'"),
        ({"seed": 1.5}, "seed is 1.5"),
        ({"up_to": 10}, "n is 10"),
        ({"cap": "n-1", "effort": "thorough"}, "Use a smaller cap or a lower effort"),
        ({"rule": "knn"}, "rule gives 'knn'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        check(LECTURE, **arguments)


def test_caps_are_compared_on_the_same_samples():
    found = {cap.name: cap for cap in compare_caps(catalogue["triangle"], effort="quick").caps}
    assert len(found) == 8
    # With fewer than 1,000 points the widest of all is n - 1, and it stops there.
    assert [rung.cap for rung in found["n-1"].ladder] == [99, 315, 999]
    same_cap = found["log^0.5"].ladder[0], found["log^0.5"].ladder[1]
    assert [rung.cap for rung in same_cap] == [2, 2]
    top = found["log^0.9"].ladder[-1]
    assert top.excess.value == pytest.approx(1 / (4 * 7), rel=0.1)  # g(6) = g(5)
    assert found["n^0.5"].rate.value + found["n^0.5"].rate.error < found["log^0.9"].rate.value
    assert found["n^0.5"].rate.value == pytest.approx(-0.5, abs=0.15)
    twice = compare_caps(LECTURE, ["log^0.9", lambda n: math.log(n) ** 0.9], effort="quick").caps
    assert twice[0].ladder == twice[1].ladder


def test_a_larger_cap_gets_its_verdicts():
    result = check(catalogue["triangle"], cap="sqrt", effort="quick")
    assert outcomes(result) == ["supported"] * 4
    assert result.verdicts["k_diverges"].observed.k >= 10


@pytest.mark.nightly
def test_so_does_it_at_the_default_effort(seed):
    assert check(catalogue["triangle"], seed=seed, cap="sqrt").outcome == "supported"


def test_a_check_says_how_far_the_rule_is_from_the_best_k():
    result = check(SKEWED, effort="quick")
    best = result.best_k
    assert best.n == "10^4"
    assert best.low <= 1405 <= best.high
    assert abs(best.excess.value - 9.993e-5) <= best.excess.error < 5e-5
    assert "times that" in " ".join(result.details().split())
    assert result.to_dict()["best_k"]["k"] == best.k
    (legend,) = result.plot("best_k").legends
    assert {"the best k", "mean k*"} <= {text.get_text() for text in legend.get_texts()}


@pytest.mark.parametrize(
    ("law", "known"),
    [
        (SKEWED, ["1/C_n", "1/C_n", "n^(-4/(d+4))"]),
        (catalogue["two-gaussians"], ["1/C_n", "1/C_n", "none"]),
        (SKEWED.with_noise_coordinates(1, stats.cauchy()), ["1/C_n", "none", "none"]),
        (Distribution.from_posterior(stats.norm(), lambda x: 0 * x + 0.4), ["none"] * 3),
    ],
)
def test_a_known_rate_is_given_only_where_its_conditions_hold(law, known):
    theory = cap_comparison._Theory.of(ExactTier(law, 0), "euclidean")
    rates = (theory.rate(Cap.parse(cap), [100, 10**4]) for cap in ("log", "sqrt", "n-1"))
    assert [rate.split()[-1] for rate in rates] == known
