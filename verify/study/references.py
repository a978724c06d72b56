"""References to laws and rules, from which any worker can rebuild them."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from verify.base import InputError
from verify.distributions.distribution import Distribution
from verify.distributions.loading import load, split_target
from verify.distributions.validation import validate
from verify.rules import Learner
from verify.rules.by_name import load_rule
from verify.strategies import resolve
from verify.study.fingerprints import behaviour, digest
from verify.study.makeup import makeup
from verify.study.watching import watching
from verify.theorems.conjecture import Conjecture, load_claims

_LARGEST_SENT = 20 * 2**20  # bytes in one file; a worker must have a larger one already
_read_late: dict[tuple[str, ...], dict[str, str]] = {}  # by the fingerprints of the code


@dataclass(frozen=True)
class UserFiles:
    """All that a user's code read while it loaded, and the folder that it ran in."""

    cwd: Path = Path()
    contents: Mapping[Path, bytes] = field(default_factory=dict, repr=False)
    digests: tuple[str, ...] = ()

    @classmethod
    def of(cls, read: set[Path]) -> UserFiles:
        contents = {path: path.read_bytes() for path in sorted(read)}
        sent = {path: data for path, data in contents.items() if len(data) <= _LARGEST_SENT}
        return cls(Path.cwd(), sent, tuple(sorted(map(digest, contents.values()))))

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the user's own folder if this machine has it unchanged, and else in a copy."""
        with TemporaryDirectory() as scratch, chdir(self._home(Path(scratch))):
            yield

    def _home(self, scratch: Path) -> Path:
        same = (
            path.is_file() and path.read_bytes() == data for path, data in self.contents.items()
        )
        if self.cwd.is_dir() and all(same):
            return self.cwd
        for path, data in self.contents.items():
            copy = scratch / path.relative_to(path.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        home = scratch / self.cwd.relative_to(self.cwd.anchor)
        home.mkdir(parents=True, exist_ok=True)
        return home


@dataclass(frozen=True)
class LawRef:
    """A law of the catalogue, a generated one, or one in a user's file."""

    name: str
    origin: str  # "catalogue", "file", "recipe", "generated" or "search"
    target: str  # as `knn-verify check` takes it
    fingerprint: str = ""  # a built-in law is covered by the harness's
    behaviour: str = ""
    files: UserFiles = field(default_factory=UserFiles)

    @contextmanager
    def opened(self) -> Iterator[Distribution]:
        """The law as it was when it was fingerprinted."""
        with self.files.entered():
            dist = resolve(self.target)
            if self.origin == "file":
                validate(dist)
                if behaviour(dist) != self.behaviour:
                    raise InputError(
                        f"{self.target} gave a different law when it was loaded again. Seed "
                        "whatever it draws at random, and leave its data unchanged during a run."
                    )
            yield dist


@dataclass(frozen=True)
class RuleRef:
    name: str
    target: str  # as `knn-verify compare` takes it
    fingerprint: str = ""
    files: UserFiles = field(default_factory=UserFiles)

    @contextmanager
    def opened(self) -> Iterator[Learner]:
        with self.files.entered():
            yield load_rule(self.target)


@dataclass(frozen=True)
class ClaimRef:
    name: str
    target: str  # as `knn-verify claim` takes it
    statement: str
    fingerprint: str
    files: UserFiles

    @contextmanager
    def opened(self) -> Iterator[Conjecture]:
        with self.files.entered():
            yield load_claims(self.target)[self.name]


def inspect_file(target: str, cwd: Path) -> list[LawRef]:
    """The laws in FILE.py[:NAME]. This runs the user's code, so give it a process of its own."""
    with chdir(cwd):
        with watching() as to_load:
            laws = load(target)
        behaviours, to_run = {}, dict[str, set[Path]]()
        for name, dist in laws.items():
            with watching() as to_run[name]:
                behaviours[name] = _tried(dist)
        files = UserFiles.of(to_load.union(*to_run.values()))

        def reference(name: str) -> LawRef:
            made_of, seen = makeup(laws[name]), behaviours[name]
            own = (
                [digest(made_of), UserFiles.of(to_run[name]).digests] if made_of else files.digests
            )
            place = f"{split_target(target)[0]}:{name}"
            return LawRef(name, "file", place, digest([own, seen]), seen, files)

        return [reference(name) for name in laws]


def inspect_rule(name: str, target: str, cwd: Path) -> RuleRef:
    """The same for a user's rule, which the versions of the libraries that it loads decide too."""
    rule, fingerprint, files = _loaded(load_rule, target, cwd)
    return RuleRef(name, target, digest([fingerprint, str(rule)]), files)


def inspect_claims(target: str, cwd: Path) -> list[ClaimRef]:
    """The same for the claims in a file."""
    claims, fingerprint, files = _loaded(load_claims, target, cwd)
    return [ClaimRef(c.name, c.target, c.statement, fingerprint, files) for c in claims.values()]


def _loaded[T](load: Callable[[str], T], target: str, cwd: Path) -> tuple[T, str, UserFiles]:
    with chdir(cwd):
        known = set(sys.modules)
        with watching() as read:
            found = load(target)
        files = UserFiles.of(read)
    loaded = sorted(module for module in set(sys.modules) - known if "." not in module)
    versions = [str(vars(sys.modules[module]).get("__version__")) for module in loaded]
    return found, digest([files.digests, versions]), files


@contextmanager
def noting_reads(*code: LawRef | RuleRef | ClaimRef) -> Iterator[dict[str, str]]:
    """The digest of each file that this code opens only as it works, and not as it loads.

    A process reads a module once, so what it read for earlier jobs of the same code counts too.
    """
    theirs = [part for part in code if part.fingerprint]
    late = _read_late.setdefault(tuple(part.fingerprint for part in theirs), {})
    with watching() if theirs else nullcontext(set[Path]()) as read:
        yield late
    loaded = {(p.name, digest(data)) for part in theirs for p, data in part.files.contents.items()}
    for path in read:
        if (path.name, found := digest(path.read_bytes())) not in loaded:
            late.setdefault(str(path), found)


def _tried(dist: Distribution) -> str:
    # One bad law must not take the file's others with it. Its own job meets the error again.
    with suppress(Exception):
        return behaviour(dist)
    return ""
