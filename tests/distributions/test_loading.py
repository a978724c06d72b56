"""Laws in users' files, and the messages for their usual mistakes."""

import subprocess
import sys

import cloudpickle
import pytest

from verify import InputError, catalogue, validate
from verify.distributions.catalogue import Catalogue
from verify.distributions.loading import load, load_one

HEAD = """\
import numpy as np
from scipy import stats
from verify import Distribution, catalogue
def flat(p, name=None):
    return Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), p), name)
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(text, name="mine.py", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEAD + text + "\n", **options)
        return str(path)

    return write


def share(law):
    return round(law.posterior([0])[0, 1], 6)


def shares(target):
    return {name: share(law) for name, law in load(target).items()}


def test_several_laws_in_a_file(write):
    file = write("a = flat(0.1)\nb = flat(0.2, 'second')\nalias = a\n_private = flat(0.3)")
    assert shares(file) == {"a": 0.1, "second": 0.2}
    assert shares(file + ":second") == shares(file + ":b") == {"second": 0.2}
    with pytest.raises(InputError, match=r"holds 2 laws: a, second\. Choose one"):
        load_one(file)
    with pytest.raises(InputError, match="Did you mean 'second'"):
        load(file + ":secnod")


def test_a_law_called_law_takes_the_name_of_its_file(write):
    file = write("law = flat(0.1)", "paper.py")
    assert shares(file) == shares(file + ":law") == shares(file + ":paper") == {"paper": 0.1}


def test_a_loaded_law_works_in_another_process(write):
    write("def p(x): return np.full(len(x), 0.3)", "near.py")
    law = load_one(write("import near\nlaw = Distribution.from_posterior(stats.t(3), near.p)"))
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).posterior([0])[0, 1])"
    printed = subprocess.check_output([sys.executable, "-c", code], input=cloudpickle.dumps(law))
    assert float(printed) == pytest.approx(0.3)


def test_laws_in_lists_and_dicts(write):
    file = write("sweep = [flat(p) for p in (0.1, 0.2)]\nby = {'key': flat(0.3), 'other': 1}")
    assert shares(file) == {"sweep-0": 0.1, "sweep-1": 0.2, "by-key": 0.3}


def test_a_relative_path_starts_from_the_given_folder(write, tmp_path):
    write("law = flat(0.1)", "sub/mine.py")
    assert list(load("sub/mine.py", tmp_path)) == ["mine"]


@pytest.mark.parametrize("options", [{"encoding": "utf-8-sig"}, {"newline": "\r\n"}])
def test_files_from_windows(write, options):
    assert shares(write("law = flat(0.1)", **options)) == {"mine": 0.1}


def test_borrowed_laws_do_not_get_in_the_way(write):
    write("theirs = flat(0.1, 'shared')", "near.py")
    file = write(
        "from near import theirs\nbase = catalogue['triangle']\nnoisy = base.with_label_noise(0.2)"
    )
    assert shares(file) == {"noisy": 0.2}
    assert load_one(file).name == "noisy"
    assert shares(file + ":theirs") == {"shared": 0.1}
    assert shares(write("from near import theirs")) == {"shared": 0.1}


def test_a_derived_law_never_passes_for_its_base(write):
    assert list(load(write("law = catalogue['triangle'].affine(2).affine(3)"))) == ["mine"]
    assert list(load(write("law = flat(0.1, 'kept').affine(2)"))) == ["kept"]


def test_a_base_of_the_files_own_is_kept_but_not_chosen(write):
    file = write("clean = flat(0, 'first')\nnoisy = clean.with_label_noise(0.2)")
    assert shares(file) == {"first": 0, "noisy": 0.2}
    assert load_one(file).name == "noisy"


@pytest.mark.parametrize(
    ("neighbour", "code"),
    [
        ("near.py", "from near import P\nlaw = flat(P)"),
        ("parts/near.py", "from parts import near\nlaw = flat(near.P)"),
    ],
)
def test_two_folders_may_have_neighbours_of_one_name(write, neighbour, code):
    laws = []
    for folder, p in (("a", 0.1), ("b", 0.2), ("a", 0.3)):  # the last is an edit
        write(f"P = {p}", f"{folder}/{neighbour}")
        laws.append(load_one(write(code, f"{folder}/mine.py")))
    assert [share(law) for law in laws] == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("table", ["dict", "frozendict"])
def test_a_table_of_laws_is_a_sweep(write, table):
    laws = load(write(f"p = {table}({{0.1: flat(0.1), 0.2: flat(0.2)}})"))
    assert [law.parameters for law in laws.values()] == [(("p", 0.1),), (("p", 0.2),)]


def test_a_lazy_import_gives_what_a_plain_one_does(write):
    """Left lazy, P would come from whichever folder is found first, and a law would be missed."""
    code = f"lazy from near import P\n{ON_NORMAL}lambda x: 0 * x + (P if len(x) == 3 else 0))"
    laws = []
    for folder, p in (("a", 0.1), ("b", 0.2)):
        write(f"P = {p}", f"{folder}/near.py")
        laws.append(load_one(write(code, f"{folder}/mine.py")))
    assert [law.posterior([1, 2, 3])[0, 1] for law in laws] == pytest.approx([0.1, 0.2])
    write("law = flat(0.3)", "c/held.py")
    assert share(load_one(write("lazy from held import law", "c/mine.py"))) == 0.3


def test_a_neighbour_that_a_function_imports_is_never_another_folders(write):
    code = (
        "def p(x):\n    import late\n    return np.full(len(x), late.P)\n"
        "law = Distribution.from_posterior(stats.norm(), p)"
    )
    for p in (0.1, 0.3):  # the second is an edit
        write(f"P = {p}", "a/late.py")
        law = load_one(write(code, "a/mine.py"))
        assert share(law) == p
    write("P = 0.2", "b/late.py")
    with pytest.raises(InputError, match="Import it at the top"):
        load_one(write(code, "b/mine.py"))
    assert share(law) == 0.3


ON_NORMAL = "law = Distribution.from_posterior(stats.norm(), "
MISTAKES = {
    "one point at a time": ON_NORMAL + "lambda x: 0.9 if x[0] > 0 else 0.1)",
    "one point at a time.*gave shape": ON_NORMAL + "lambda x: 1 / (1 + np.exp(x[0])))",
    "transposed": ON_NORMAL + "lambda x: [stats.norm.cdf(x[:, 0]), stats.norm.sf(x[:, 0])])",
    "priors .* sum to 0.9": "law = Distribution.from_classes([stats.norm()] * 2, [0.5, 0.4])",
    "different dimensions": "law = Distribution.from_classes([stats.norm(), [stats.norm()] * 2])",
    "is discrete": "law = Distribution.from_classes([stats.poisson(1), stats.poisson(2)])",
    "Did you mean 'ripley'": "law = catalogue['ripely']",
    "raised IndexError": "p = lambda x: x[:, 1]\n" + ON_NORMAL + "p)",
    "raised SyntaxError": "law = = 1",
    "raised ModuleNotFoundError": "import nowhere_to_be_found",
    "raised SystemExit": "raise SystemExit(0)",
    "disagrees with its density": (
        "def sample(self, n, rng): return rng.normal(0, 4, n)\n"
        "class Wide:\n"
        "    sample = sample\n"
        "    def log_density(self, x): return stats.norm(0, 2).logpdf(x)\n"
        "law = Distribution.from_classes([Wide(), stats.norm()])"
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_each_usual_mistake_is_named_with_its_line(write, message):
    file = write(MISTAKES[message])
    with pytest.raises(InputError, match=f"(?s){message}") as error:
        validate(load_one(file))
    line = f"{file}, line {len(HEAD.splitlines()) + 1}: {MISTAKES[message].splitlines()[0]}"
    assert str(error.value).count(line) == 1


def test_nothing_to_load(write):
    with pytest.raises(InputError, match="has no law in it"):
        load(write("law = stats.norm()"))
    with pytest.raises(InputError, match="There is no file"):
        load("absent.py")
    with pytest.raises(InputError, match="Did you mean 'two-gaussians'"):
        load("two_gausians")
    assert "two_gausians" not in catalogue


def test_one_new_file_extends_the_catalogue(write, tmp_path, monkeypatch):
    before, package = set(catalogue), sys.modules[Catalogue.__module__]
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    write("from .elementary import triangle\nblurred = triangle.with_label_noise(0.1)", "added.py")
    try:
        assert set(Catalogue()) == {*before, "blurred"}
    finally:
        del sys.modules[f"{package.__name__}.added"]
