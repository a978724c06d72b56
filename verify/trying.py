"""`try_claim`: a claim of one's own on named and generated laws, with a result that prints."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from verify.base import InputError, printable
from verify.distributions.catalogue import catalogue
from verify.distributions.distribution import Distribution
from verify.serial import plain
from verify.simulation.whole_samples import Progress
from verify.strategies import laws_of
from verify.study.jobs import replay
from verify.theorems import counterexamples
from verify.theorems.conjecture import Conjecture
from verify.theorems.counterexamples import Trials, Tried

USUAL_LAWS = 20


@dataclass(frozen=True, repr=False)
class ClaimResult(Trials):
    """Each law's verdict, the simplest counterexample if there is one, and how to replay it."""

    seed: int
    command: str  # that repeats all of it

    @property
    def counterexample(self) -> Tried | None:
        broken = (one for one in self.tried if one.verdict.outcome == "contradicted")
        return self.simplest or next(broken, None)

    @property
    def replay(self) -> str:
        """The command for the counterexample alone, where a command can name its law."""
        found = self.counterexample
        if found and found.law.recipe and self.claim.home:
            return replay("claim", self.claim.target, found.law.recipe, seed=self.seed)
        return self.command

    def to_dict(self) -> Any:
        """What `knn-verify claim --json` prints for one claim."""
        found = self.counterexample
        return plain(
            {
                "statement": self.claim.statement,
                "outcome": self.outcome,
                "laws": [{"law": one.law.name, "verdict": one.verdict} for one in self.tried],
                "counterexample": found and found.description,
                "replay": self.replay,
            }
        )

    def __repr__(self) -> str:
        counts = Counter(one.verdict.word for one in self.tried)
        lines = [
            f"{self.claim.statement}: {self.outcome}.",
            "Laws tried: " + ", ".join(f"{count} {word}" for word, count in counts.items()) + ".",
        ]
        if found := self.counterexample:
            shrunk = "The simplest counterexample found" if self.simplest else "Counterexample"
            lines += [f"{shrunk}: {found.description}", found.verdict.reason]
            lines += [f"Replay: {self.replay}"] * bool(self.replay)
        else:
            shown = [
                one
                for one in self.tried
                if len(self.tried) <= 5 or one.verdict.outcome != "supported"
            ]
            lines += [f"{o.law.name}: {o.verdict.word}. {o.verdict.why}" for o in shown[:10]]
        return printable("\n".join(lines))


def try_claim(
    claim: Conjecture,
    laws: Any = (),
    generated: int | None = None,
    seed: int = 0,
    *,
    progress: Progress = lambda share: None,
) -> ClaimResult:
    """Judge a claim on many laws, and shrink a generated law that contradicts it.

    However many laws are tried, a true claim is contradicted at its stated level alone.

    Args:
        claim: A function decorated with `claim`.
        laws: Distributions, catalogue names or files.
        generated: How many generated laws to try: by default 20 if no law is named, and else none.
        seed: The same seed gives the same result.
        progress: Is called with each share of the work as it is done.

    Returns:
        A result with the `outcome`, each law's verdict and any `counterexample`.

    >>> from verify import bayes_risk, claim, try_claim
    >>> easy = claim("R* is below 0.3")(lambda law: bayes_risk(law).below(0.3))
    >>> try_claim(easy, ["triangle", "pure-noise"]).outcome
    'contradicted'
    """
    if not isinstance(claim, Conjecture):
        raise InputError(f'claim is {claim!r}. Put @claim("...") above the function.')
    if isinstance(laws, Mapping):
        laws = [replace(one, name=str(name)) for name in laws for one in laws_of(laws[name])]
    given = [laws] if isinstance(laws, str | Path | Distribution) else list(laws)
    generated = USUAL_LAWS * (not given) if generated is None else generated
    dists = [*laws_of(law) for law in given]
    if not (dists or generated):
        raise InputError("No law is named and none is generated, so nothing would be checked.")
    found = counterexamples.try_claim(claim, dists, generated, seed, progress)
    names = [*map(_target, given)]
    command = replay("claim", claim.target, *names, generated=generated, seed=seed)
    return ClaimResult(**vars(found), seed=seed, command=command * all([claim.home, *names]))


def _target(law: Any) -> str:
    """As a command names it, if one can."""
    if not isinstance(law, Distribution):
        return str(law)
    return law.name if any(law is own for own in catalogue.values()) else law.recipe
