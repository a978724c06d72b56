"""The pieces of work in a study. Each is stored under a key that covers all that decides it."""

import shlex
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import msgspec

from verify.base import InputError
from verify.exact.limits import quadrature_for
from verify.serial import plain
from verify.simulation.grid import Entry, Goal, measure_rules
from verify.statistics.verdicts import Decision
from verify.study import fingerprints
from verify.study.references import ClaimRef, LawRef, RuleRef, noting_reads
from verify.theorems.chen_wang.cap_comparison import CapComparison, compare_caps
from verify.theorems.chen_wang.faults import Planted, plant_faults
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.judging import judge
from verify.theorems.chen_wang.lemmas import Lemma, check_lemmas
from verify.theorems.chen_wang.pictures import Pictures, pictures
from verify.theorems.chen_wang.slow_laws import Search, slowest_laws

# Each kind of job: its work, the type of its result, and roughly its cost in checks.
_KINDS: dict[str, tuple[Any, Any, float]] = {
    "check": (judge, Judgement, 1),
    "pictures": (pictures, Pictures, 0.3),
    "lemmas": (check_lemmas, dict[str, Lemma], 0.5),
    "faults": (plant_faults, dict[str, Planted], 2),
    "caps": (compare_caps, CapComparison, 6),
    "search": (slowest_laws, Search, 3),
    "compare": (None, list[Entry], 1),
    "claim": (None, Decision, 1),
}
_COST_OF_A_TRY, _COST_OF_A_SECOND = 0.1, 0.005


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    """A job's arguments. Those that its kind does not take are None."""

    seed: int
    effort: str | None = None
    caps: tuple[str, ...] | None = None
    tries: int | None = None
    n: int | None = None
    precision: float | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Job:
    """Only a search has no law, only a comparison has rules, and only a claim has a claim."""

    kind: str
    law: LawRef | None
    options: Options
    rules: tuple[RuleRef, ...] = ()
    claim: ClaimRef | None = None
    harness: str = field(default_factory=fingerprints.harness)

    @property
    def name(self) -> str:
        return self.law.name if self.law else "the slowest laws"

    @property
    def code(self) -> tuple[RuleRef | ClaimRef, ...]:
        return (self.claim,) if self.claim else self.rules

    @property
    def identity(self) -> Any:
        law = self.law and [self.law.name, self.law.fingerprint or self.law.target]
        rules = [[rule.name, rule.target, rule.fingerprint] for rule in self.code]
        about = {"kind": self.kind, "law": law, "rules": rules}
        return about | {"options": plain(self.options), "harness": self.harness}

    @property
    def key(self) -> str:
        return fingerprints.digest(self.identity)

    @property
    def result_type(self) -> Any:
        return _KINDS[self.kind][1]

    @property
    def cost(self) -> float:
        """Roughly, in checks. It steers the default timeout and the estimate of the time left."""
        tries, seconds = self.options.tries or 0, self.options.seconds or 0
        return _KINDS[self.kind][2] + _COST_OF_A_TRY * tries + _COST_OF_A_SECOND * seconds

    @property
    def replay(self) -> str:
        """The command that does this job again, where one does."""
        if self.law is None or self.kind == "pictures":
            return ""
        if self.claim:
            return replay("claim", self.claim.target, self.law.target, seed=self.options.seed)
        rules = (r.target if r.name == r.target else f"{r.name}={r.target}" for r in self.rules)
        return replay(self.kind, self.law.target, rules=rules, **plain(self.options))

    def perform(self) -> tuple[Any, dict[str, str]]:
        """The result, and the digests of the files that it read beyond those in its key."""
        if self.harness != fingerprints.harness():
            raise InputError(
                f"The worker's harness is not the study's. It has {fingerprints.versions()}. "
                "Install the same source and versions everywhere, and edit none during a run."
            )
        with noting_reads(*filter(None, (self.law, *self.code))) as read:
            return self._result(), read

    def _result(self) -> Any:
        work, given = _KINDS[self.kind][0], plain(self.options)
        with ExitStack() as stack:
            rules = {rule.name: stack.enter_context(rule.opened()) for rule in self.rules}
            claim = self.claim and stack.enter_context(self.claim.opened())
            laws = [stack.enter_context(self.law.opened())] if self.law else []
            if claim:
                return claim(laws[0], self.options.seed)
            if not rules:
                return work(*laws, **given)
            n, seed = given.pop("n"), given.pop("seed")
            found = measure_rules(quadrature_for(laws[0], seed), rules, n, seed, Goal(**given))
            return [entry for entry, _ in found]


def replay(
    command: str, *targets: str, caps: Iterable[str] = (), rules: Iterable[str] = (), **options: Any
) -> str:
    """A shell command in which each of the user's texts stays one argument."""
    flags = [*options.items(), *(("cap", cap) for cap in caps), *(("rule", r) for r in rules)]
    words = [*map(_quoted, targets), *(f"--{f} {shlex.quote(str(value))}" for f, value in flags)]
    return f"knn-verify {command} {' '.join(words)}"


def _quoted(target: str) -> str:
    target = f"./{target}" if target.startswith("-") else target
    # Double quotes keep a generated law's code readable; it holds nothing that a shell expands.
    readable = "'" in target and not set(target) & set('"$`\\!')
    return f'"{target}"' if readable else shlex.quote(target)
