"""The comparison of two runs raises no alarm on noise, and catches a planted change."""

import copy

import numpy as np
import pytest

from tests.study.support import STORED
from verify import Estimate
from verify.serial import plain, typed
from verify.study import history, recording
from verify.study.runs import Nights, Run
from verify.study.store import read_run

REAL = plain(read_run(STORED))  # with the keys that mark a later release
REAL["nights"] = plain(Nights(1, 0, 0, 0, None, {}))
for _check in REAL["distributions"].values():
    for _verdict in _check["verdicts"].values():
        _verdict["observed"] = _verdict["tiers"]["far"]["reach"]


def compare(old, new):
    return history.compare(typed(old, Run), typed(new, Run))


def summarise(results):
    return plain(recording.summarise(typed(results, Run)))


def night(seed, laws=500, origin="recipe", prefix="law"):
    """Every estimate is the mean of 8 fresh, skewed replicates around the same truth."""
    rng, model = np.random.default_rng(seed), REAL["distributions"]["lecture"]
    results = REAL | {
        key: {} for key in ("laws", "distributions", "lemmas", "faults", "caps", "pictures")
    }
    for name in (f"{prefix}{number}" for number in range(laws)):
        ladder = [
            rung | {"excess": plain(Estimate.mean_of(rng.gamma(16, 0.001, 8), "direct"))}
            for rung in model["ladder"]
        ]
        results["laws"][name] = REAL["laws"]["lecture"] | {"origin": origin}
        results["distributions"][name] = model | {"name": name, "ladder": ladder}
    return results


def turn(results, name, outcome):
    check = results["distributions"][name]
    check["verdicts"] = check["verdicts"] | {"k_diverges": {"outcome": outcome, "reason": ""}}


def found(old, new):
    return [(item.kind, item.law, item.what) for item in compare(old, new).items]


@pytest.fixture(scope="module")
def nights():
    return night(1), night(2)


def test_a_new_seed_on_500_laws_is_no_change(nights):
    assert compare(*nights).estimates > 5000
    assert found(*nights) == []


def test_one_shift_among_500_laws_is_caught(nights):
    old, new = nights[0], nights[1] | {"distributions": dict(nights[1]["distributions"])}
    check = new["distributions"]["law7"] = copy.deepcopy(new["distributions"]["law7"])
    check["bayes_risk"]["value"] += 1e-4
    assert found(old, new) == [("regression", "law7", "R*")]


def test_an_edited_law_may_move():
    old, new = night(1, 3), night(2, 3)
    new["distributions"]["law1"]["ladder"][1]["excess"]["value"] += 0.1
    assert found(old, new) == [("regression", "law1", "excess risk at n = 10^3")]
    new["laws"]["law1"]["edition"] = "edited"
    assert found(old, new) == [("change", "law1", "excess risk at n = 10^3")]
    assert compare(old, new).edited == ["law1"]


@pytest.mark.parametrize(
    ("seed", "outcome", "kind"),
    [
        (2, "inconclusive", "noise"),
        (1, "inconclusive", "regression"),
        (2, "contradicted", "regression"),
    ],
)
def test_one_lost_verdict_is_noise_only_if_the_numbers_could_explain_it(seed, outcome, kind):
    new = night(seed, 3)
    turn(new, "law0", outcome)
    assert found(night(1, 3), new) == [(kind, "law0", "k_diverges")]


@pytest.mark.parametrize(("origin", "prefix"), [("recipe", "law"), ("generated", "fresh")])
@pytest.mark.parametrize(("lost", "alarms"), [(3, 0), (20, 1)])
def test_many_lost_verdicts_are_a_regression_even_on_new_laws(origin, prefix, lost, alarms):
    old, new = night(1, 40, origin), night(2, 40, origin, prefix)
    for number in range(lost):
        turn(new, f"{prefix}{number}", "inconclusive")
    assert [kind for kind, _, _ in found(old, new)].count("regression") == alarms


def test_nothing_that_the_first_release_got_wrong_or_only_implied_is_a_regression():
    old, new = night(1, 40) | {"nights": None}, night(1, 40)
    implied = plain(read_run(STORED).distributions["lecture"].verdicts)
    for name, check in old["distributions"].items():
        check["verdicts"] = implied
        new["laws"][name] = new["laws"][name] | {"edition": "of another kind"}
        turn(new, name, "inconclusive")
    new["distributions"]["law1"]["ladder"][1]["excess"]["value"] += 0.1
    changes = compare(old, new)
    assert (len(changes.items), changes.edited) == (41, [])
    assert {item.kind for item in changes.items} == {"change"}
    assert changes.items[-1].before == "implied"


def test_a_fault_that_now_gets_through_is_a_regression():
    new = copy.deepcopy(REAL)
    name, fault = next(iter(new["faults"]["lecture"].items()))
    fault["caught"] = False
    assert found(REAL, new) == [("regression", "lecture", f"planted fault {name}")]
    summary = summarise(new | {"changes": plain(compare(REAL, new))})
    assert (summary["outcome"], summary["regressions"]) == ("fault missed", 1)


def test_a_contradiction_fails_the_run_and_a_control_does_not():
    assert REAL["laws"]["pure-noise"]["standing"] == "control"
    assert summarise(REAL)["outcome"] == "passed"
    lemma, law = copy.deepcopy(REAL), copy.deepcopy(REAL)
    lemma["lemmas"]["lecture"]["1"]["outcome"] = "contradicted"
    law["laws"]["lecture"]["standing"] = "contradicted"
    assert summarise(lemma)["outcome"] == summarise(law)["outcome"] == "contradicted"
