"""What a report says when something is wrong, which is when it is read."""

from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

from tests.study.conftest import known_check
from tests.study.support import HEAD, two_normals
from verify.statistics.verdicts import Decision, TierVerdict, Verdict
from verify.study import jobs
from verify.theorems.chen_wang.faults import Planted

TAIL = HEAD + (
    "import os\n"
    "def posterior(x):\n"
    "    return (x[:, 0] > 4.5) * float(os.environ['TAIL'])\n"
    "law = Distribution.from_posterior(stats.norm(), posterior)\n"
)


def as_if(outcome_of):
    """Checks that have the numbers of a real one, and the outcome that is given for their law."""

    def check(dist, seed, effort):
        real, outcome = known_check("two-gaussians", 0), outcome_of(dist)
        given = Verdict.of_tiers({"direct": TierVerdict(outcome, "As given.")})
        turned = {} if outcome == "supported" else {"k_diverges": given}
        verdicts = dict(real.verdicts) | turned
        return replace(real, name=dist.name, recipe=dist.recipe, outcome=outcome, verdicts=verdicts)

    return check


def test_a_study_whose_only_law_is_inconclusive_is_no_pass(nights):
    Path("mine.py").write_text(two_normals(7))  # whole samples hold too few of its errors
    ran = nights.run("mine.py")
    assert ran.results["laws"]["mine"]["standing"] == "inconclusive"
    assert (ran.exit_code, ran.results["summary"]["outcome"]) == (3, "inconclusive")
    assert ran.said.startswith("Inconclusive: every claim was observed on 0 of 1 law")
    assert nights.run("pure-noise").exit_code == 3
    assert nights.run("mine.py", "two-gaussians").exit_code == 0


@pytest.mark.parametrize(("changed", "code"), [(True, 1), (False, 0)])
def test_a_missed_fault_is_no_pass_even_in_a_first_run(nights, changed, code):
    found = {"sly": Planted("A sly fault", changed, caught=False, by="")}
    for kind, result in (("faults", found), ("lemmas", {})):
        work = (lambda *_, result=result, **__: result, *jobs._KINDS[kind][1:])
        nights.patch.setitem(jobs._KINDS, kind, work)
    ran = nights.run("two-gaussians", more='in_depth = ["two-gaussians"]\ncaps = []')
    assert ran.exit_code == code
    assert ran.said.startswith("The checks missed 1 planted fault") == changed


# Of 30, P(21 or fewer) is 0.002 and P(23 or fewer) is 0.026 at 90%. At 60%, 21 is above the mean.
@pytest.mark.parametrize(
    ("supported", "key", "code"), [(21, "", 3), (23, "", 0), (21, "supported_share = 0.6", 0)]
)
def test_too_few_generated_laws_supported_is_no_pass(nights, supported, key, code):
    nights.check = as_if(lambda _: ["inconclusive", "supported"][len(nights.checked) <= supported])
    ran = nights.run(more=f"generated = 30\n{key}")
    assert ran.exit_code == code
    assert (f"Only {supported} of the 30 generated laws" in ran.said) == bool(code)


def test_a_claim_of_ones_own_that_is_supported_nowhere_is_no_pass(nights):
    for outcome, code in (("inconclusive", 3), ("supported", 0)):
        Path("own.py").write_text(
            f"import verify\nfrom {Decision.__module__} import Decision\n"
            f"@verify.claim('It holds')\ndef own(law, seed):\n    return Decision({outcome!r}, '')"
        )
        assert nights.run("two-gaussians", more='claims = ["own.py"]').exit_code == code


@pytest.mark.parametrize(
    "broken",
    [
        two_normals(2).replace("stats.norm(2)", "stats.nrom(2)"),
        two_normals(2) + "object.__setattr__(law, '_log_posterior', lambda x, s: nrom(x))",
    ],
    ids=["when it loads", "when it runs"],
)
def test_a_law_that_breaks_is_a_regression_and_is_then_held_against_its_last_good_result(
    nights, broken
):
    def run_with(text, seed):
        Path("laws.py").write_text(text)
        ran = nights.run("laws.py", seed=seed)
        changes = ran.results["changes"] or {"added": [], "removed": [], "items": []}
        assert changes["added"] == changes["removed"] == []
        return ran, [(item["kind"], item["law"], item["what"]) for item in changes["items"]]

    run_with(two_normals(2), 0)
    ran, items = run_with(broken, 0)
    assert (ran.exit_code, items) == (1, [("regression", "mine", "run")])
    assert "noise" not in ran.said
    assert run_with(broken, 1)[1] == []
    ran, items = run_with(two_normals(2.5), 1)
    moved = ran.results["changes"]["items"][0]
    assert (ran.exit_code, items[0]) == (0, ("change", "mine", "R*"))
    assert {kind for kind, _, _ in items} == {"change"}
    assert moved["before"]["value"] == pytest.approx(stats.norm.cdf(-1), abs=1e-4)
    assert moved["after"]["value"] == pytest.approx(stats.norm.cdf(-1.25), abs=1e-4)
    assert "its last good result, from run 1." in ran.page


def test_a_file_that_loads_for_the_first_time_is_neither_added_nor_removed(nights):
    nights.check = as_if(lambda _: "supported")
    for text in ("nrom", two_normals(2)):
        Path("laws.py").write_text(text)
        changes = nights.run("laws.py").results["changes"]
    assert (changes["added"], changes["removed"]) == ([], [])
    assert [(item["before"], item["after"]) for item in changes["items"]] == [
        ("failed", "supported")
    ]


def test_of_five_laws_in_a_file_only_the_changed_one_is_computed_again(nights):
    nights.check = as_if(lambda _: "supported")
    for gaps in ((1, 2, 3, 4, 5), (1, 2, 3.5, 4, 5)):
        laws = (two_normals(gap, name, name) for gap, name in zip(gaps, "abcde", strict=True))
        Path("laws.py").write_text("".join(laws))
        ran = nights.run("laws.py")
    assert nights.checked == ran.results["changes"]["edited"] == ["c"]
    assert "1 law edited" in ran.said


def test_a_tail_from_the_environment_is_computed_again(nights):
    Path("tail.py").write_text(TAIL)
    for tail in (0.4, 0.1):
        nights.patch.setenv("TAIL", str(tail))
        risk = nights.run("tail.py").results["distributions"]["tail"]["bayes_risk"]
        assert risk["value"] == pytest.approx(tail * stats.norm.sf(4.5), rel=0.1)


def test_two_runs_with_no_law_in_common_have_nothing_to_compare(nights):
    nights.run("lecture")
    ran = nights.run("two-gaussians")
    assert "nothing to compare" in ran.said
    assert "There is nothing to compare" in ran.page
    assert "noise" not in ran.said


def test_a_run_whose_only_law_fails_has_no_results(nights):
    Path("laws.py").write_text("nrom")
    nights.plots = True
    ran = nights.run("laws.py")
    assert ran.said.startswith("1 job failed. No results")
    assert "No results" in Path("out/convergence.svg").read_text()
    for untrue in ("measurably", "No claim is contradicted"):
        assert untrue not in ran.page
