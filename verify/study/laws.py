"""References to laws, from which any worker can rebuild them."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import source_from_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from verify.base import InputError
from verify.distributions.distribution import Distribution
from verify.distributions.loading import load, load_one, split_target
from verify.distributions.validation import validate
from verify.strategies import from_recipe
from verify.study.fingerprints import PACKAGE, behaviour, digest

_LARGEST_SENT = 20 * 2**20  # bytes in one file; a worker must have a larger one already
_NOT_THEIRS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    str(site.getusersitepackages()),
    str(PACKAGE),
    "/proc",
    "/sys",
)


@dataclass(frozen=True)
class LawRef:
    """A law of the catalogue, a generated one, or one in a user's file with all that it reads."""

    name: str
    origin: str  # "catalogue", "file", "recipe", "generated" or "search"
    target: str  # as `knn-verify check` takes it
    fingerprint: str = ""  # a built-in law is covered by the harness's
    behaviour: str = ""
    cwd: Path = Path()
    files: Mapping[Path, bytes] = field(default_factory=dict, repr=False)

    @contextmanager
    def opened(self) -> Iterator[Distribution]:
        """The law as it was when it was fingerprinted."""
        if self.origin != "file":
            yield resolve(self.target)
            return
        with TemporaryDirectory() as scratch, chdir(self._home(Path(scratch))):
            dist = load_one(self.target)
            validate(dist)
            if behaviour(dist) != self.behaviour:
                raise InputError(
                    f"{self.target} gave a different law when it was loaded again. Seed whatever "
                    "it draws at random, and leave its data unchanged during a run."
                )
            yield dist

    def _home(self, scratch: Path) -> Path:
        """The user's own folder if this machine has it unchanged, and otherwise a copy."""
        same = (path.is_file() and path.read_bytes() == data for path, data in self.files.items())
        if self.cwd.is_dir() and all(same):
            return self.cwd
        for path, data in self.files.items():
            copy = scratch / path.relative_to(path.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        home = scratch / self.cwd.relative_to(self.cwd.anchor)
        home.mkdir(parents=True, exist_ok=True)
        return home


def is_recipe(target: str) -> bool:
    return target.endswith(")") and split_target(target)[0] is None


def resolve(target: str) -> Distribution:
    """The law that a catalogue name, FILE.py[:NAME] or a generated law's code stands for."""
    return from_recipe(target) if is_recipe(target) else load_one(target)


def inspect_file(target: str, cwd: Path) -> list[LawRef]:
    """The laws in FILE.py[:NAME]. This runs the user's code, so give it a process of its own."""
    with chdir(cwd):
        with _watching() as read:
            behaviours = {name: _tried(dist) for name, dist in load(target).items()}
        contents = {path: path.read_bytes() for path in sorted(_users_files(read))}
    sources = sorted(map(digest, contents.values()))
    sent = {path: data for path, data in contents.items() if len(data) <= _LARGEST_SENT}
    file = split_target(target)[0]
    return [
        LawRef(name, "file", f"{file}:{name}", digest([sources, seen]), seen, cwd, sent)
        for name, seen in behaviours.items()
    ]


@contextmanager
def _watching() -> Iterator[list[Any]]:
    """Collect every file that Python opens to read, modules included."""
    read: list[Any] = []
    watching = True

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if watching and event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            read.append(arguments[0])

    sys.addaudithook(note)
    try:
        yield read
    finally:
        watching = False  # a hook cannot be removed


def _tried(dist: Distribution) -> str:
    # One bad law must not take the file's others with it. Its own job meets the error again.
    with suppress(Exception):
        return behaviour(dist)
    return ""


def _users_files(opened: list[Any]) -> set[Path]:
    names = {os.fsdecode(name) for name in opened if not isinstance(name, int)}
    for name in list(names):
        with suppress(ValueError):  # a module that was read from its bytecode
            names.add(source_from_cache(name))
    return {
        path
        for path in (Path(os.path.abspath(name)) for name in names)
        if path.is_file()
        and path.parent.name != "__pycache__"
        and not any(path.is_relative_to(folder) for folder in _NOT_THEIRS)
    }
