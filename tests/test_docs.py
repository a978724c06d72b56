"""The manual's examples run as they stand, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def fences(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def without_numbers(text):
    """Their last digits may differ with the CPU."""
    return " ".join(re.sub(r"[\d-]+", "0", text).split())


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(python|console)", p.read_text())],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    pytest.importorskip("sklearn")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    scope = {"__name__": "example"}
    for language, text in fences(page):
        if file := re.match(r"# (\w+\.(py|toml))\n", text):
            Path(file[1]).write_text(text)
        elif language == "python":
            exec(compile(text, str(page), "exec"), scope)
        elif language == "console":
            command, *shown = text.splitlines()
            done = CliRunner().invoke(app, shlex.split(command)[2:])
            assert done.stdout.splitlines()[0] == shown[0], done.output
            if page.name == "README.md":
                assert {*map(without_numbers, shown)} <= {
                    *map(without_numbers, [*done.stdout.splitlines(), "..."])
                }
        elif language == "sh" and page.name == "tutorial.md":
            for line in text.splitlines():
                done = subprocess.run(shlex.split(line), capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
    sys.modules.pop("mine", None)
    assert page.name != "tutorial.md" or "wave" in Path("report/index.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_no_two_modules_share_a_name():
    names = [path.name for path in ROOT.glob("verify/**/[a-z]*.py")]
    assert len(names) == len(set(names))
