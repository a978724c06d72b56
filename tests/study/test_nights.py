"""Evidence adds up over the runs of a folder."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from tests.study.conftest import brief_check
from tests.study.support import STORED, two_normals
from tests.study.test_truth import as_if
from verify import Cap, Estimate, bayes_risk, catalogue
from verify.report.contents import Contents
from verify.report.page import page
from verify.serial import as_json
from verify.strategies import sample_laws
from verify.study import fingerprints, references
from verify.study.ledger import Ledger, _Mean
from verify.study.runs import Value
from verify.study.spec import Study
from verify.study.store import read_run


def test_a_fault_planted_on_the_sixth_of_ten_nights_is_flagged_then_and_not_before(nights, request):
    def faulty(dist, seed, effort):
        """The cap is one too small. That is a sound rule, so only the history can tell."""
        return brief_check(dist, seed, effort, cap=lambda n: Cap.log_power()(n) - 1)

    Path("mine.py").write_text(two_normals(2))
    outcomes = []
    for night in range(1, 11):
        nights.check = faulty if night >= 6 else brief_check
        if night == 6:  # a fault in the code changes its digest, and may change every law's
            nights.patch.setattr(fingerprints, "versions", lambda: {"knn-verify": "faulty"})
            nights.patch.setattr(references, "behaviour", lambda law: "as the new code sees it")
            fingerprints.harness.cache_clear()
            request.addfinalizer(fingerprints.harness.cache_clear)
        ran = nights.run("mine.py", seed=night)
        outcomes.append(ran.results["summary"]["outcome"])
        record = ran.results["nights"]["laws"]["mine"]
        assert record["seeds"] == (night if night < 6 else night - 5)
        pooled, tonight = record["pooled"]["R*"], ran.results["distributions"]["mine"]["bayes_risk"]
        assert abs(pooled["value"] - stats.norm.cdf(-1)) <= pooled["error"]
    assert outcomes == ["passed"] * 5 + ["regressed"] + ["passed"] * 4
    assert pooled["error"] < 0.7 * tonight["error"]
    assert [one["run"] for one in record["nights"]] == list(range(1, 11))


def test_a_law_is_counted_once_and_a_seed_is_pooled_once(nights):
    bad = sample_laws(1, 2)[0].name
    nights.check = as_if(lambda law: "contradicted" if law.name == bad else "supported")
    for seed, count in ((1, 10), (1, 10), (2, 5), (1, 12)):
        found = nights.run("lecture", seed=seed, more=f"generated = {count}").results["nights"]
    assert [found[key] for key in ("tried", "observed", "contradicted")] == [17, 16, 1]
    assert stats.binom.cdf(1, 17, found["share_at_most"]) == pytest.approx(0.01)
    assert (found["laws"]["lecture"]["seeds"], len(found["laws"]["lecture"]["nights"])) == (2, 3)


def test_an_edit_starts_a_new_pool_and_undoing_it_returns_to_the_old_one(nights):
    nights.check, seeds = as_if(lambda _: "supported"), []
    for seed, gap in enumerate((2, 2, 3, 2)):
        Path("mine.py").write_text(two_normals(gap))
        seeds.append(nights.run("mine.py", seed=seed).results["nights"]["laws"]["mine"]["seeds"])
    assert seeds == [1, 2, 1, 3]


def test_a_lost_ledger_is_rebuilt_from_the_runs_and_a_damaged_one_is_refused(nights):
    nights.check = as_if(lambda _: "supported")
    nights.run(seed=1, more="generated = 3")
    (ledger := Path("out/knn-verify-store/ledger.json.gz")).write_bytes(ledger.read_bytes()[:-5])
    assert "ledger.json.gz is damaged" in nights.run(seed=2, more="generated = 3").stderr
    ledger.unlink()
    assert nights.run(seed=2, more="generated = 3").results["nights"]["tried"] == 6


def test_a_pooled_bar_covers_and_shrinks_and_widens_for_seeds_that_disagree():
    def pooled(rng, shift=0.0):
        mean = _Mean()
        for night in range(25):
            found = Estimate.mean_of(rng.gamma(4, 0.25, 8) + shift * (night % 2), "direct")
            mean.add(Value(found.value, found.error))
        return mean.pooled()

    rng = np.random.default_rng(0)
    found = [pooled(rng) for _ in range(200)]
    assert sum(abs(one.value - 1) > one.error for one in found) <= 2
    assert max(one.error for one in found) < 0.25  # a single night's is about 0.95
    assert pooled(rng, shift=5).error > 1


@pytest.mark.nightly
@pytest.mark.parametrize(("name", "gap"), [("two-gaussians", 2), ("twonorm", 4)])
def test_a_year_of_seeds_pools_to_the_true_bayes_risk(name, gap):
    mean = _Mean()
    for seed in range(365):
        found = bayes_risk(catalogue[name], seed)
        mean.add(Value(found.value, found.error))
    assert abs(mean.pooled().value - stats.norm.cdf(-gap / 2)) <= mean.pooled().error


def test_a_year_of_nights_swells_neither_the_results_nor_the_page(nights):
    nights.run("lecture")
    results, ledger, sizes = read_run(Path("out")), Ledger(), []
    for night in range(1, 366):
        study = Study(seed=night, effort="quick")
        results = replace(results, run=replace(results.run, number=night, study=study))
        ledger.enter(results)
        ledger.tried |= set(range(500 * night, 500 * night + 500))
        if night in (30, 365):
            shown = replace(results, nights=ledger.nights(results), history=results.history * night)
            sizes.append((len(as_json(shown.nights)), len(page(Contents(shown), "docs"))))
    assert shown.nights.laws["lecture"].seeds == 365
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)


def test_a_folder_in_format_1_goes_on_and_nothing_in_it_counts_as_observed(nights):
    shutil.copytree(STORED, "out")
    old = json.loads(gzip.decompress(next(Path("out").glob("*/runs/*")).read_bytes()))
    ran = nights.run("lecture", "pure-noise", seed=1)
    results = ran.results
    assert (ran.exit_code, results["run"]["number"], results["changes"]["edited"]) == (0, 3, [])
    assert results["changes"]["estimates"] > 10
    assert "regression" not in {item["kind"] for item in results["changes"]["items"]}
    for was, now in zip(old["history"], results["history"][:-1], strict=True):
        assert was.items() <= now.items()
    assert [past["observed"] for past in results["history"]] == [False, False, True]
    record = results["nights"]["laws"]["lecture"]
    assert [night["outcome"] for night in record["nights"]] == ["implied", "supported"]
    assert (record["seeds"], results["nights"]["tried"], results["nights"]["since"]) == (1, 0, 3)
    assert "0 (3 implied)" in ran.page


def test_a_report_of_format_1_calls_nothing_observed(nights):
    ran = nights.command("--from", STORED, "--out", "out")
    said = " ".join(ran.stdout.split())
    assert said.startswith("Every claim was implied, and none observed, on 3 of 4 laws")
    assert "Every claim was observed on 0 laws." in said
    shown = Path("out/index.html").read_text()
    assert 'class="tag supported"' not in shown.partition('id="lemmas"')[0]
    assert ",supported," not in Path("out/results.csv").read_text().partition("lemma_")[0]
