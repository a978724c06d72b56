"""Every public name is in the reference, and its docstring has an example that runs."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import verify

pytest.importorskip("sklearn")
PUBLIC = {name: getattr(verify, name) for name in verify.__all__}
for module in (PUBLIC.pop("rules"), PUBLIC.pop("strategies")):
    PUBLIC |= {name: getattr(module, name) for name in module.__all__}
PUBLIC |= {name: getattr(verify.Distribution, name) for name in ("from_classes", "from_posterior")}
DOCUMENTED = [name for name in PUBLIC if not name.isupper()]


def test_the_reference_has_them_all():
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text()
    assert [name for name in PUBLIC if not re.search(rf"`(\w+\.)?{name}\b", reference)] == []


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_docstring(name):
    words = inspect.getdoc(thing := PUBLIC[name])
    if inspect.isroutine(thing):
        assert "Returns:" in words
        assert [p for p in inspect.signature(thing).parameters if f"    {p}: " not in words] == []
    example = doctest.DocTestParser().get_doctest(words, {"__name__": name}, name, None, None)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, tried > 1) == (0, True)


def test_help_works_without_scikit_learn():
    code = "import sys, verify; sys.modules['sklearn'] = None; help(verify)"
    assert "bayes_risk(" in subprocess.check_output([sys.executable, "-c", code], text=True)
