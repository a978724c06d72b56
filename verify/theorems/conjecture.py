"""A claim of one's own: a statement, what it needs of a law, and a function to a verdict."""

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from hypothesis.strategies import SearchStrategy

from verify import strategies
from verify.base import InputError, one_of, whole_number
from verify.distributions.audit import audit
from verify.distributions.distribution import CONDITIONS, Distribution, require_distribution
from verify.distributions.loading import run_file, split_target
from verify.distributions.user_code import blame, defined_at
from verify.statistics.bounds import FALSE_ALARMS
from verify.statistics.verdicts import Decision, Verdict

Need = str | Callable[[Distribution], Any]


@dataclass(frozen=True)
class Conjecture:
    """What `claim` makes. Call it with a law, and a seed if you wish, for its verdict."""

    name: str
    statement: str
    function: Callable[..., Any]
    needs: tuple[Need, ...]
    laws: SearchStrategy[Distribution] = field(repr=False)
    home: str  # the file or theorem that holds it, as a command names it, if one can

    @property
    def target(self) -> str:
        return f"{self.home}:{self.name}"

    def __call__(self, law: Distribution, seed: int = 0) -> Decision:
        law, seed = require_distribution(law), whole_number("seed", seed, 0)
        seeded = {"seed": seed} if "seed" in inspect.signature(self.function).parameters else {}
        with blame(f"The claim {self.name!r}, on {law.name!r},", or_ours=True):
            if unmet := next(filter(None, (_unmet(need, law) for need in self.needs)), ""):
                return Decision("inconclusive", unmet, self.statement, applies=False)
            found = self.function(law, **seeded)
        if not isinstance(found, Verdict):
            raise InputError(
                f"The claim {self.name!r} returned {found!r}. Return a verdict, such as "
                f"(a - b).below(0), which allows for the errors.{defined_at(self.function)}"
            )
        if not isinstance(found, Decision):  # one of a check's
            p = FALSE_ALARMS if found.outcome == "contradicted" else 1.0
            found = Decision(found.outcome, found.reason, p_against=p)
        return replace(found, statement=self.statement)


def claim(
    statement: str,
    needs: Need | Iterable[Need] = (),
    laws: SearchStrategy[Distribution] | None = None,
) -> Callable[[Callable[..., Any]], Conjecture]:
    """Turn a function of a law, and of a `seed` if it takes one, into a claim.

    Args:
        statement: The claim in words.
        needs: Its conditions. Each is "density", "lipschitz" or "overlap", or a function that says
            whether a law qualifies.
        laws: A Hypothesis strategy for laws to try. The default is `strategies.distributions()`.

    Returns:
        A decorator. The claim that it makes can be called with a law, and gives a `Decision`.

    >>> from verify import bayes_risk, catalogue, claim, limit_risk
    >>> @claim("1-NN is at most twice as bad as the best")
    ... def cover_hart(law):
    ...     return limit_risk(law, 1).below(2 * bayes_risk(law))
    >>> cover_hart(catalogue["triangle"]).outcome
    'supported'
    """
    if not (isinstance(statement, str) and statement.strip()):
        raise InputError(f'statement is {statement!r}. Say it in words, as in @claim("...").')
    given = [needs] if isinstance(needs, str) or callable(needs) else list(needs)
    checked = tuple(n if callable(n) else one_of("A need", n, CONDITIONS) for n in given)
    if not isinstance(laws, SearchStrategy | None):
        raise InputError(f"laws is {laws!r}. Use a strategy, such as strategies.distributions().")

    def make(function: Callable[..., Any]) -> Conjecture:
        name = getattr(function, "__name__", "claim")
        generated = strategies.distributions() if laws is None else laws
        return Conjecture(name, statement, function, checked, generated, _home(function))

    return make


def _home(function: Callable[..., Any]) -> str:
    """Empty unless a command could load it, which rules out a notebook or a nested function."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if not (code and code.co_qualname.isidentifier() and os.path.isfile(code.co_filename)):
        return ""
    theorem = function.__module__.removeprefix(f"{__package__}.").removesuffix(".conjectures")
    return theorem if is_theorem(theorem) else os.path.relpath(code.co_filename)


def is_theorem(home: str) -> bool:
    """Whether the package has a theorem of this name that is written as such claims."""
    if not (home.isidentifier() and (found := find_spec(f"{__package__}.{home}"))):
        return False
    return bool(found.submodule_search_locations and find_spec(f"{found.name}.conjectures"))


def load_claims(target: str) -> dict[str, Conjecture]:
    """The claims that FILE.py, FILE.py:NAME, or a theorem's name such as samworth stands for."""
    path, wanted = split_target(target)
    if path:
        home, defined = str(path), run_file(path)
    else:
        home, _, wanted = target.partition(":")
        if not is_theorem(home):
            raise InputError(f"The claim is {target!r}. Use FILE.py, FILE.py:NAME or samworth.")
        defined = vars(import_module(f"{__package__}.{home}.conjectures"))
    found = {
        name: replace(value, name=name, home=home)
        for name, value in defined.items()
        if isinstance(value, Conjecture)
    }
    if not found:
        raise InputError(f'{home} has no claim in it. Put @claim("...") above a function.')
    return {wanted: found[one_of(f"The claim in {home}", wanted, found)]} if wanted else found


def _unmet(need: Need, law: Distribution) -> str:
    if callable(need):
        name = getattr(need, "__name__", "")
        words = (need.__doc__ or name.replace("_", " ")) if name.isidentifier() else "another law"
        return "" if need(law) else f"It needs: {words.strip().splitlines()[0].rstrip('.')}."
    finding = audit(law)[need]
    broken = finding.status == "violated" or need in law.breaks
    return (
        f"It needs {CONDITIONS[need]} {need}. {finding.detail * (need not in law.breaks)}" * broken
    )
