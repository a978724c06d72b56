"""The strategies reach what they promise, shrink, and print code that rebuilds each law."""

import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import find, given, seed, settings

from verify import InputError, strategies
from verify.strategies import (
    FAMILIES,
    VIOLATIONS,
    distributions,
    from_recipe,
    sample_laws,
    valid_law,
    violations,
)

SHAPES = ["linear", "bump", "sinusoid", "network"]


def examples(strategy, count):
    laws = []

    @seed(0)
    @settings(max_examples=count)
    @given(strategy)
    def collect(law):
        laws.append(law)

    collect()
    return laws


def family(law):
    return repr(law).split("'")[1]


def posterior(law, n=2000):
    return law.posterior(law.sample(n, 0)[0])


@pytest.fixture(scope="module")
def laws():
    return examples(distributions(), 500)


def test_every_family_dimension_and_marginal_is_reached(laws):
    assert {family(law) for law in laws} == set(FAMILIES)
    assert all(law.name.startswith(family(law)) for law in laws)
    assert {law.dim for law in laws} == set(range(1, 9))
    assert {law.n_classes for law in laws} == set(range(2, 7))
    for shape in SHAPES:
        recipes = [repr(law) for law in laws if family(law) == shape]
        assert any("marginal" not in recipe for recipe in recipes)
        for marginal in ("mixture", "t", "laplace", "logistic"):
            assert any(f"marginal={marginal!r}" in recipe for recipe in recipes)


AWKWARD = {
    "touches 0 and 1": lambda x, p: p[:, 0].min() == 0 and p[:, 0].max() == 1,
    "constant": lambda x, p: np.ptp(p, axis=0).max() == 0,
    "ties on a region": lambda x, p: 0.1 < np.mean(np.diff(np.sort(p))[:, -1] == 0) < 0.9,
    "stays away from 1/2": lambda x, p: p[:, 0].min() > 0.55 and np.ptp(p[:, 0]) > 0.1,
    "rare class": lambda x, p: p.mean(axis=0).min() < 0.005,
    "stretched": lambda x, p: np.linalg.cond(x - x.mean(axis=0)) > 20,
    "tiny": lambda x, p: abs(x).max() < 0.1,
    "shifted": lambda x, p: (abs(x.mean(axis=0)) / x.std(axis=0)).max() > 1000,
    "cauchy": lambda x, p: abs(x).max() > 500 * np.median(abs(x)),
}


def test_every_awkward_case_is_reached(laws):
    points = [law.marginal.sample(500, np.random.default_rng(0)) for law in laws]
    drawn = [(x, law.posterior(x)) for law, x in zip(laws, points, strict=True)]
    assert [name for name, has in AWKWARD.items() if not any(has(*pair) for pair in drawn)] == []


@pytest.mark.parametrize("count", [60, 500])
def test_examples_really_differ_and_small_laws_are_common(laws, count):
    laws = laws if count == 500 else examples(distributions(), count)
    assert len({repr(law) for law in laws}) == count
    assert len({law.name.rpartition("-")[0] for law in laws}) > 0.7 * count  # the variant aside
    assert max(Counter(map(family, laws)).values()) < count / 3
    assert np.mean([law.dim <= 3 for law in laws]) > 0.5
    assert np.mean([law.n_classes == 2 for law in laws]) > 0.4


def test_violations_reach_every_family_and_can_be_narrowed():
    assert {family(law) for law in examples(violations(), 120)} == set(VIOLATIONS)
    for condition in ("density", "lipschitz", "overlap"):
        found = {(law.breaks, law.certificate) for law in examples(violations(condition), 10)}
        assert found == {((condition,), None)}


@pytest.mark.parametrize(
    ("fails", "simplest"),
    [
        (lambda law: True, "valid_law('gaussian')"),
        (lambda law: law.dim >= 3, "valid_law('gaussian', dim=3)"),
        (lambda law: "laplace" in law.name, "valid_law('linear', marginal='laplace')"),
    ],
)
def test_laws_shrink_to_simple_ones(fails, simplest):
    assert repr(find(distributions(), fails, settings=settings(database=None))) == simplest


def test_narrowing():
    laws = examples(distributions(dim=(4, 5), n_classes=3, family=["bump", "student"]), 40)
    assert {(family(law), law.dim, law.n_classes) for law in laws} == {
        (name, dim, 3) for name in ("bump", "student") for dim in (4, 5)
    }


@pytest.mark.parametrize(
    ("narrowing", "message"),
    [
        ({"dim": 9}, "dim is 9.*from 1 to 8"),
        ({"dim": (3, 2)}, "upper end of dim is 2"),
        ({"n_classes": 1}, "n_classes is 1"),
        ({"family": "studnet"}, "Did you mean 'student'"),
        ({"family": []}, r"family is \[\]"),
    ],
)
def test_bad_narrowing_is_refused_at_once(narrowing, message):
    with pytest.raises(InputError, match=message):
        distributions(**narrowing)


def test_a_repr_rebuilds_its_law_exactly(laws):
    for law in laws[:40] + examples(violations(), 30):
        x, y = law.sample(20, 1)
        for copy in (eval(repr(law), vars(strategies)), from_recipe(repr(law))):
            assert (copy.name, copy.certificate) == (law.name, law.certificate)
            assert all(map(np.array_equal, copy.sample(20, 1), (x, y), strict=True))
            assert np.array_equal(copy.posterior(x), law.posterior(x))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "lecture",
        "print('linear')",
        "valid_law('linear'",
        "valid_law('linear', dim=len('ab'))",
        "valid_law('linear').affine(2)",
        "valid_law('linear', colour=2)",
        "valid_law('linear', **{'dim': 2})",
        "valid_law('linear', dim=0)",
        "valid_law('linear', signal='big')",
        "valid_law('student', marginal='t')",
        "valid_law('constant', twist='tied')",
        "violating_law('crossed')",
        "violating_law('step', twist='rare')",
        None,
    ],
)
def test_only_a_literal_call_is_a_recipe(text):
    with pytest.raises(InputError):
        from_recipe(text)


def test_a_rare_class_is_rare_in_every_family():
    for name in FAMILIES:
        assert posterior(valid_law(name, n_classes=3, twist="rare"))[:, -1].mean() < 0.06


def test_samples_are_distinct_nested_and_seeded():
    many = [repr(law) for law in sample_laws(70, 3)]
    assert len(set(many)) == 70
    assert [repr(law) for law in sample_laws(5, 3)] == many[:5]
    assert not {repr(law) for law in sample_laws(20, 4)} & set(many)
    assert {law.dim for law in sample_laws(10, 3, dim=2)} == {2}


def test_samples_ignore_profiles_ci_and_the_literals_of_loaded_modules(tmp_path):
    literals = [*range(101, 3000), *(n / 7 for n in range(99)), "abcdefghij", b"abcdefghij"]
    (tmp_path / "literals.py").write_text(f"VALUES = {literals}")
    code = (
        "import literals, hypothesis as h, verify.strategies as s;"
        "loud = h.Verbosity.debug;"
        "h.settings.register_profile('odd', max_examples=1, phases=[], verbosity=loud);"
        "h.settings.load_profile('odd'); print(s.sample_laws(70, 3))"
    )
    env = os.environ | {"CI": "true", "PYTHONHASHSEED": "5"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    )
    assert printed.strip() == str(sample_laws(70, 3))
