"""The pieces of work in a study. Each is stored under a key that covers all that decides it."""

import shlex
from dataclasses import dataclass, field
from typing import Any

from verify.base import InputError
from verify.study import caps, fingerprints
from verify.study.faults import plant_faults
from verify.study.judging import judge
from verify.study.laws import LawRef
from verify.study.lemmas import check_lemmas
from verify.study.pictures import pictures
from verify.study.results import plain
from verify.study.search import slowest_laws

_COSTS = {"check": 1.0, "pictures": 0.3, "lemmas": 0.5, "faults": 2.0, "caps": 6.0}
_COST_OF_A_TRY = 0.1


@dataclass(frozen=True)
class Job:
    """`kind` is "check", "pictures", "lemmas", "faults", "caps" or, with no law, "search"."""

    kind: str
    law: LawRef | None
    options: dict[str, Any]
    harness: str = field(default_factory=fingerprints.harness)

    @property
    def name(self) -> str:
        return self.law.name if self.law else "the slowest laws"

    @property
    def identity(self) -> dict[str, Any]:
        law = self.law and [self.law.name, self.law.fingerprint or self.law.target]
        return {"kind": self.kind, "law": law, "options": self.options, "harness": self.harness}

    @property
    def key(self) -> str:
        return fingerprints.digest(self.identity)

    @property
    def cost(self) -> float:
        """Roughly, in checks. It steers the default timeout and the estimate of the time left."""
        return _COSTS.get(self.kind) or 3 + _COST_OF_A_TRY * float(self.options["tries"])

    @property
    def replay(self) -> str:
        """The command that does this job again, where one does."""
        if self.law is None or self.kind == "pictures":
            return ""
        return replay(self.kind, self.law.target, **self.options)

    def perform(self) -> Any:
        """The result, as plain data."""
        if self.harness != fingerprints.harness():
            raise InputError(
                f"The worker's harness is not the study's. It has {fingerprints.versions()}. "
                "Install the same source and versions everywhere, and edit none during a run."
            )
        if self.law is None:
            return plain(slowest_laws(**self.options))
        work: dict[str, Any] = {
            "check": judge,
            "pictures": pictures,
            "lemmas": check_lemmas,
            "faults": plant_faults,
            "caps": caps.compare,
        }
        with self.law.opened() as dist:
            found = work[self.kind](dist, **self.options)
        return found.to_dict() if self.kind == "check" else plain(found)


def replay(command: str, target: str, caps: list[str] | None = None, **options: Any) -> str:
    """A shell command in which the user's text stays one argument."""
    target = f"./{target}" if target.startswith("-") else target
    # Double quotes keep a generated law's code readable; it holds nothing that a shell expands.
    readable = "'" in target and not set(target) & set('"$`\\!')
    flags = [*options.items(), *(("cap", cap) for cap in caps or ())]
    words = [f'"{target}"' if readable else shlex.quote(target)]
    words += [f"--{flag} {shlex.quote(str(value))}" for flag, value in flags]
    return f"knn-verify {command} {' '.join(words)}"
