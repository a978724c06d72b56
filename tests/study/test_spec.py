"""A study is validated whole, and planned, before any work starts."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from tests.study.support import two_normals
from verify import InputError, catalogue
from verify.report.publishing import Places
from verify.study import spec
from verify.study.agenda import agenda_of
from verify.study.spec import Study
from verify.study_runner import run_study


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return spec.read(tmp_path / "study.toml")

    return read


def test_the_smallest_study_finds_files_beside_it(read, tmp_path):
    (tmp_path / "mine.py").touch()
    study = read('distributions = ["lecture", "mine.py"]\nseed = 1')
    assert study == Study(("lecture", "mine.py"), seed=1)


def test_a_study_saved_on_windows_is_the_same(read):
    text = 'distributions = ["lecture"]\r\nseed = 3\r\n'
    assert read(text.encode("utf-8-sig")) == Study(("lecture",), seed=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('distribution = ["lecture"]', "Did you mean 'distributions'"),
        ('distributions = ["lectur"]', "Did you mean 'lecture'"),
        ('distributions = "lecture"', "Use a list"),
        ('distributions = ["gone.py"]', "no file .*gone.py"),
        ("distributions = [\"valid_law('liner')\"]", "Did you mean 'linear'"),
        ("distributions = [lecture]", "not TOML.*line 1"),
        (b"# caf\xe9", "UTF-8"),
        ("generated = 1".encode("utf-16"), "UTF-16"),
        ("generated = 1".encode("utf-16-le"), "UTF-16"),
        ("seed = 1\ndistributions = [\u201clecture\u201d]", "Line 2 has a curly quote"),
        ("effort = \u2018quick\u2019", "Line 1 has a curly quote"),
        ("# \u201cmine\u201d\ngenerated =\u00a01", r"\)\. Line 2 has a no-break space"),
        ("generated\u200b = 1", "Line 1 has an invisible character"),
        ("", "names no law"),
        ("generated = 1\nsupported_share = 90", "supported_share is 90. Use a share from 0 to 1"),
        ("generated = -1", "generated is -1"),
        ("generated = 1000000", "to 10,000"),
        ("generated = 1\nseed = true", "seed is True"),
        ("generated = 1\nseed = 1.5", "seed is 1.5"),
        ('generated = 1\neffort = "quik"', "Did you mean 'quick'"),
        ('generated = 1\ncaps = ["cubic"]', "cap is 'cubic'"),
        ('generated = 1\nbudget_minutes = "1h"', "budget_minutes is '1h'"),
        ("generated = 1\ntimeout_minutes = nan", "timeout_minutes is nan"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_every_mistake_is_listed_at_once(read):
    with pytest.raises(InputError, match=r"(?s)'ripley'.*'lecture'.*'seed'"):
        read('distributions = ["riply", "lectur"]\nsead = 1')


def test_a_law_to_study_in_depth_must_be_in_the_study():
    with pytest.raises(InputError, match="Did you mean 'lecture'"):
        agenda_of(Study(("lecture",), in_depth=("lectur",)), Path(), 1)


@pytest.mark.parametrize(
    ("text", "mistakes"),
    [
        ('distributions = ["lecture"]\nsead = 1\nin_depth = ["lectur"]', ["sead", "lectur"]),
        ('distributions = ["riply"]\nin_depth = ["ripley", "nope"]', ["riply", "nope"]),
        ('distributions = ["lecture"]\nin_depth = ["one", "two"]', ["one", "two"]),
        ('distributions = ["a.py"]\nsead = 1\nin_depth = ["mine", "mien"]', ["sead", "mien"]),
    ],
)
def test_mistakes_in_depth_are_listed_with_the_others(text, mistakes, tmp_path):
    (tmp_path / "a.py").write_text(two_normals(1))
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError) as error:
        run_study(tmp_path / "study.toml", Places(tmp_path / "out"))
    assert re.findall(r" is '(\w+)'", str(error.value)) == mistakes


def test_the_nightly_study_takes_the_whole_catalogue():
    study = spec.read(Path(__file__).parents[2] / "reports" / "nightly.toml")
    assert study.generated >= 500
    jobs = agenda_of(replace(study, generated=0), Path(__file__).parents[2] / "reports", 1).jobs
    assert [job.name for job in jobs if job.kind == "check"] == [*catalogue, "disc", "egg"]
    assert {job.kind for job in jobs} == {
        "check",
        "pictures",
        "lemmas",
        "faults",
        "caps",
        "search",
        "claim",
    }


def test_a_new_seed_gives_new_laws_and_the_same_seed_the_same(monkeypatch):
    monkeypatch.setenv("CI", "true")

    def laws(seed):
        return [job.name for job in agenda_of(Study(generated=5, seed=seed), Path(), 1).jobs]

    assert laws(20270101) == laws(20270101)
    assert not set(laws(20270101)) & set(laws(20270102))


def test_a_job_keeps_its_key_only_while_nothing_that_decides_it_changes():
    def check(**changes):
        jobs = agenda_of(replace(Study(("lecture",)), **changes), Path(), 1).jobs
        return next(job for job in jobs if (job.kind, job.name) == ("check", "lecture"))

    assert check(distributions=("ripley", "lecture"), budget_minutes=1).key == check().key
    others = [check(seed=1), check(effort="quick"), replace(check(), harness="another")]
    assert len({job.key for job in [check(), *others]}) == 4
