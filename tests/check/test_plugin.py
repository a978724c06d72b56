"""The pytest plugin, in a project of its own."""

import pytest

from verify import InputError, theorem_tests
from verify.starter import write_starter


@pytest.fixture
def run(pytester):
    def run(source, *options):
        pytester.makepyfile(test_laws=f"from verify import *\n{source}")
        # The plugin comes from its entry point. Hypothesis's would reset this run's seed.
        return pytester.runpytest("-p", "no:hypothesispytest", *options)

    return run


def test_one_line_gives_a_test_for_each_claim(run, pytester):
    write_starter(pytester.path / "mine")
    done = run(
        "test_theorem = theorem_tests('mine.py', 'pure-noise')", "--knn-effort", "quick", "-v"
    )
    done.assert_outcomes(passed=4, skipped=4)
    done.stdout.fnmatch_lines(
        [
            "*test_theorem?mine-k_diverges? PASSED*",
            "k_diverges: 1 supported, 1 inconclusive, 0 contradicted",
            "inconclusive: k_diverges on pure-noise. *",
        ]
    )


def test_strict_fails_on_inconclusive_and_the_seed_is_passed_on(run):
    source = "test_theorem = theorem_tests(catalogue['pure-noise'], up_to=1000, seed=1)"
    done = run(source, "--knn-strict", "--knn-seed", "7")
    done.assert_outcomes(failed=4)
    done.stdout.fnmatch_lines(["*seed 7*"])


def test_a_contradiction_fails(run):
    source = (
        "from verify.theorems.chen_wang.twins import Resubstitution\n"
        "test_theorem = theorem_tests('lecture', rule=Resubstitution(), up_to=1000)"
    )
    assert run(source).parseoutcomes()["failed"] == 3


def test_it_works_in_a_class_and_with_unnamed_laws_under_strict(run, pytester):
    pytester.makeini("[pytest]\nstrict = true")
    source = (
        "from scipy.stats import norm\n"
        "laws = [Distribution.from_classes([norm(), norm(gap)]) for gap in (1, 2)]\n"
        "class TestMine:\n"
        "    test_theorem = theorem_tests(*laws, up_to=1000)"
    )
    outcomes = run(source).parseoutcomes()
    assert outcomes.get("passed", 0) + outcomes.get("skipped", 0) == 8


def test_no_law_is_an_error():
    with pytest.raises(InputError, match="no law"):
        theorem_tests()
