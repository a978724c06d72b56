"""A changed law is never taken for the old one, and a law travels with the files that it reads."""

import pickle
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.study.support import HEAD, two_normals
from verify import InputError
from verify.strategies import resolve
from verify.study import fingerprints
from verify.study.jobs import Job, Options, replay
from verify.study.references import LawRef, inspect_file

READER = f"""{HEAD}
import os, pathlib
import settings_of_reader
gap = settings_of_reader.GAP + float(pathlib.Path(__file__).with_name("gap.txt").read_text())
gap += float(os.environ.get("MORE_GAP", 0))
law = Distribution.from_classes([stats.norm(), stats.norm(gap)])
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "laws"
    folder.mkdir()
    (folder / "reader.py").write_text(READER)
    (folder / "settings_of_reader.py").write_text("GAP = 1\n")
    (folder / "gap.txt").write_text("1")
    return folder


def fingerprint(folder):
    return inspect_file("reader.py", folder)[0].fingerprint


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("reader.py", READER.replace("norm(gap)", "norm(gap + 1e-15)")),
        ("settings_of_reader.py", "GAP = 2\n"),
        ("settings_of_reader.py", "GAP = 1 + 1e-15\n"),  # too small for any sample to show
        ("gap.txt", "1.000000000000001"),
    ],
)
def test_an_edit_to_anything_that_it_reads_changes_a_law(folder, file, text):
    before = fingerprint(folder)
    (folder / "unrelated.txt").write_text("1")
    assert fingerprint(folder) == before
    (folder / file).write_text(text)
    assert fingerprint(folder) != before


def test_a_change_that_is_in_no_file_is_seen_in_behaviour(folder, monkeypatch):
    (before,) = inspect_file("reader.py", folder)
    monkeypatch.setenv("MORE_GAP", "0.01")
    assert fingerprint(folder) != before.fingerprint
    with pytest.raises(InputError, match="different law"), before.opened():
        pass


HELD = f"""{HEAD}
import dataclasses, functools, os
import numpy as np
import helpers.inner
import beside

SHIFT = 1.0

def used(x):
    'Some words'
    return stats.norm.cdf(x[:, 0] - SHIFT)

@dataclasses.dataclass
class Step:
    at: float
    def __call__(self, x):
        return self.height * (x[:, 0] > self.at)
    @property
    def height(self):
        return 0.75

def late(x):
    import beside
    return beside.share(x)

normal = stats.norm()
classes = Distribution.from_classes([normal, stats.t(3.0)])
variable = Distribution.from_posterior(normal, used)
instance = Distribution.from_posterior(normal, Step(0.5))
module = Distribution.from_posterior(normal, lambda x: beside.share(x))
imports = Distribution.from_posterior(normal, late)
partial = Distribution.from_posterior(normal, functools.partial(lambda a, x: used(a * x), 2.0))
TABLE = {{"a": 0.125, 2: 0.375}}
a = Distribution.from_posterior(normal, lambda x: TABLE["a"] + 0 * x[:, 0])
b = Distribution.from_posterior(normal, lambda x: TABLE[2] + 0 * x[:, 0])
other = Distribution.from_posterior(normal, lambda x: beside.other(x))
folder = Distribution.from_posterior(normal, lambda x: helpers.inner.share(x))
passed = Distribution.from_posterior(normal, lambda x: (lambda held: held.inner.share(x))(helpers))
reads = Distribution.from_posterior(normal, lambda x: np.loadtxt("share.txt") + 0 * x[:, 0])
norm = Distribution.from_classes([normal, stats.norm(7.0)])
swept = {{gap: Distribution.from_classes([normal, stats.norm(gap)]) for gap in (5, 6)}}
"""


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("import beside\n\nSHIFT", "import beside\n\n# A comment\n\n\nSHIFT", ""),
        ("t(3.0)", "t(3.000000000000001)", "classes"),
        ("SHIFT = 1.0", "SHIFT = 1.000000000000001", "variable partial"),
        ("Step(0.5)", "Step(0.5000000001)", "instance"),
        ("return 0.75", "return 0.750000000000001", "instance"),
        ("> self.at", ">= self.at", "instance"),
        (", 2.0))", ", 2.000000000000001))", "partial"),
        ("0.25", "0.250000000000001", "module imports"),
        ("0.875", "0.875000000000001", "imports other"),
        ("0.625", "0.625000000000001", "folder passed"),
        ("0.375", "0.375000000000001", "b"),
        ("0.125", "0.125000000000001", "a"),
        ("0.0625", "0.062500000000001", "reads"),
        ("7.0", "7.000000000000001", "norm"),
        ("Some words", "Other words", ""),
    ],
)
def test_an_edit_too_small_for_any_sample_changes_only_the_laws_that_use_it(
    tmp_path_factory, old, new, changed
):
    tmp_path = tmp_path_factory.getbasetemp() / "held"
    (tmp_path / "helpers").mkdir(parents=True, exist_ok=True)
    flat = "def {}(x):\n    return {} + 0 * x[:, 0]\n".format
    files = {"held.py": HELD, "beside.py": flat("share", 0.25) + flat("other", 0.875)}
    files |= {"helpers/inner.py": flat("share", 0.625), "share.txt": "0.0625"}

    def fingerprints_of(edited):
        for name, text in files.items():
            (tmp_path / name).write_text(edited(text))
        return {law.name: law.fingerprint for law in inspect_file("held.py", tmp_path)}

    before, after = fingerprints_of(str), fingerprints_of(lambda text: text.replace(old, new))
    assert len(before) == 15
    assert [name for name in before if before[name] != after[name]] == changed.split()


@pytest.mark.parametrize("way", ["globals()['GAP']", "functools.cache(lambda: GAP)()", "cached()"])
def test_a_law_that_cannot_be_looked_into_changes_with_its_file(tmp_path, way):
    def fingerprint_with(gap):
        (tmp_path / "reader.py").write_text(
            f"{HEAD}import functools\nGAP = {gap}\ncached = functools.cache(lambda: GAP)\n"
            f"law = Distribution.from_posterior(stats.norm(), lambda x: 0.9 * (x[:, 0] > {way}))"
        )
        return fingerprint(tmp_path)

    assert fingerprint_with(1.0) == fingerprint_with(1.0) != fingerprint_with(1.0000000001)


def test_a_cached_function_in_another_folder_is_not_known_by_its_name_alone(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "reader.py").write_text(
        f"{HEAD}from far_tools import cut\n"
        "law = Distribution.from_posterior(stats.norm(), lambda x: 0.9 * (x[:, 0] > cut()))"
    )
    found = set()
    for cut in (2.5, 2.500001):
        text = f"import functools\n@functools.cache\ndef cut():\n    return {cut}"
        (tmp_path / "lib/far_tools.py").write_text(text)
        found.add(fingerprint(tmp_path))
        del sys.modules["far_tools"]
    assert len(found) == 2


@pytest.mark.parametrize(
    ("marginal", "edge"), [("norm()", 4.5), ("norm()", 20), ("t(2)", 1e4), ("expon()", 15)]
)
def test_a_tail_that_no_sample_reaches_is_probed(tmp_path, monkeypatch, marginal, edge):
    (tmp_path / "reader.py").write_text(
        f"{HEAD}import os\n"
        "def posterior(x):\n"
        f"    return (x[:, 0] > {edge}) * float(os.environ['tail'.upper()])\n"
        f"law = Distribution.from_posterior(stats.{marginal}, posterior)"
    )
    found = set()
    for tail in ("0.4", "0.4", "0.3"):
        monkeypatch.setenv("TAIL", tail)
        found.add(fingerprint(tmp_path))
    assert len(found) == 2


@pytest.mark.parametrize("meanwhile", [shutil.rmtree, lambda f: (f / "gap.txt").write_text("5")])
def test_a_law_opens_as_it_was_where_its_folder_is_missing_or_differs(folder, meanwhile):
    sent = pickle.dumps(inspect_file("reader.py", folder)[0])
    meanwhile(folder)
    with pickle.loads(sent).opened() as dist:
        assert dist.posterior([1.0])[0] == pytest.approx([0.5, 0.5])  # halfway from 0 to 2


def test_edited_harness_source_is_another_harness(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)

    def after_writing(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return fingerprints.harness.__wrapped__()

    first = after_writing("knn/rule.py", "k = 1")
    assert after_writing("report/page.py", "") == first
    assert after_writing("knn/rule.py", "k = 2") != first


def test_a_worker_with_another_harness_refuses_the_job():
    job = Job("check", LawRef("lecture", "catalogue", "lecture"), Options(0))
    with pytest.raises(InputError, match="not the study's"):
        replace(job, harness="another").perform()


def test_a_name_may_end_in_a_bracket(tmp_path):
    (tmp_path / "mine.py").write_text(two_normals(2, "N(0,1) and N(2,1)"))
    assert resolve(f"{tmp_path}/mine.py:N(0,1) and N(2,1)").n_classes == 2


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "target", ["valid_law('linear', dim=2)", "a b.py:<b>x</b>", "a.py:it's $HOME", "a.py:\"'"]
)
def test_a_replay_command_keeps_a_name_as_one_word(target):
    command = replay("check", target, seed=3).replace("knn-verify", shlex.join(["printf", "%s\n"]))
    words = subprocess.check_output(["sh", "-c", command], text=True).splitlines()
    assert words == ["check", target, "--seed", "3"]
