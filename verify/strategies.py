"""Hypothesis strategies for laws of (X, Y). The `repr` of each law is code that rebuilds it."""

import ast
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import hypothesis
from hypothesis import strategies as st

from verify.base import InputError, one_of, stream, whole_number
from verify.distributions.distribution import CONDITIONS, Distribution
from verify.distributions.families.parts import COORDINATES, MARGINALS
from verify.distributions.families.recipe import CLASSES, DIMENSIONS
from verify.distributions.families.valid import BY_CLASS, FAMILIES, twists_of, valid_law
from verify.distributions.families.violating import (
    IN_THE_PLANE,
    VIOLATIONS,
    has_marginal,
    violating_law,
)

__all__ = [
    "FAMILIES",
    "VIOLATIONS",
    "distributions",
    "from_recipe",
    "sample_laws",
    "valid_law",
    "violating_law",
    "violations",
]

T = TypeVar("T")
Span = int | tuple[int, int] | None

MOST_LAWS = 10_000

# Simplest first, as Hypothesis shrinks toward the start. Repeats are weights.
_DIMS = [1] * 5 + [2] * 6 + [3] * 4 + [4, 5, 6, 7, 8]
_CLASSES = [2] * 7 + [3] * 2 + [4, 5, 6]
_COORDINATES = [COORDINATES[0]] * 4 + list(COORDINATES)
_DFS = (30, 10, 5, 3, 2, 1)
_SIGNALS = (2, 1.5, 2.5, 1, 3, 0.75, 4, 0.5, 5)

# All of a law's choices are the digits of one string. Drawn one by one, they would come in runs
# of near-copies, as Hypothesis mutates each example, and integers (so `sampled_from` too) would
# depend on the literals in whichever modules are loaded. No literal is made of these characters.
_ZERO, _BASE = 0xE000, 240
_WORDS = st.text([chr(_ZERO + digit) for digit in range(_BASE)], min_size=10, max_size=10)


class _Choices:
    """Spends the digits of a word in turn."""

    def __init__(self, word: str) -> None:
        self._digits = (ord(character) - _ZERO for character in word)

    def pick(self, options: Sequence[T]) -> T:
        return options[next(self._digits) * len(options) // _BASE]

    def shared(self, free_marginal: bool, student: bool = False) -> dict[str, Any]:
        """The choices that every family has, without those that would have no effect."""
        marginal, df = self.pick(MARGINALS if free_marginal else MARGINALS[:1]), self.pick(_DFS)
        return {
            "marginal": marginal,
            **({"df": df} if student or marginal == "t" else {}),
            "coordinates": self.pick(_COORDINATES),
            "signal": self.pick(_SIGNALS),
            "variant": _BASE * self.pick(range(_BASE)) + self.pick(range(_BASE)),
        }


def distributions(
    *, dim: Span = None, n_classes: Span = None, family: str | Iterable[str] | None = None
) -> st.SearchStrategy[Distribution]:
    """Laws that meet (i)-(iii) by construction, each with its certificate.

    `dim` and `n_classes` are a number or an inclusive (low, high) pair, and `family` is one or
    several of FAMILIES.
    """
    dims = _within("dim", dim, _DIMS, DIMENSIONS)
    counts = _within("n_classes", n_classes, _CLASSES, CLASSES)
    families = _among("family", family, FAMILIES)

    def law(word: str) -> Distribution:
        choices = _Choices(word)
        name, d, m = choices.pick(families), choices.pick(dims), choices.pick(counts)
        twist = choices.pick([None] * 4 + list(twists_of(name)))
        shared = choices.shared(name not in BY_CLASS, name == "student")
        return valid_law(name, dim=d, n_classes=m, twist=twist, **shared)

    return _WORDS.map(law)


def violations(condition: str | None = None) -> st.SearchStrategy[Distribution]:
    """Laws that break exactly one of "density", "lipschitz" and "overlap", named in `breaks`."""
    conditions = _among("condition", condition, CONDITIONS)
    families = [name for name, broken in VIOLATIONS.items() if broken in conditions]

    def law(word: str) -> Distribution:
        choices = _Choices(word)
        name = choices.pick(families)
        d = choices.pick([d for d in _DIMS if d > 1 or name not in IN_THE_PLANE])
        m = choices.pick(_CLASSES)
        return violating_law(name, dim=d, n_classes=m, **choices.shared(has_marginal(name)))

    return _WORDS.map(law)


def from_recipe(text: str) -> Distribution:
    """The generated law whose `repr` is `text`. The text is parsed, and never run."""
    builders = {"valid_law": valid_law, "violating_law": violating_law}
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), given, named) if name in builders:
                choices = {str(item.arg): ast.literal_eval(item.value) for item in named}
                return builders[name](*map(ast.literal_eval, given), **choices)
    except InputError:
        raise
    except (AttributeError, RecursionError, SyntaxError, TypeError, ValueError):
        pass
    raise InputError(
        f"The recipe is {text!r}. Use the repr of a generated law: one call with literal "
        "arguments, as in \"valid_law('linear', dim=2)\"."
    )


def sample_laws(count: int, seed: int, **narrowing: Any) -> list[Distribution]:
    """The first `count` distinct laws of `distributions(**narrowing)` under this seed."""
    count = whole_number("count", count, 0, MOST_LAWS)
    draws = _draws(distributions(**narrowing), whole_number("seed", seed, 0))
    laws: dict[str, Distribution] = {}
    while len(laws) < count:
        law = next(draws)
        laws.setdefault(law.name, law)
    return list(laws.values())


def _draws(strategy: st.SearchStrategy[T], seed: int) -> Iterator[T]:
    """Examples without end. Hypothesis's draws depend on its budget, so that is always the same."""
    drawn: list[T] = []
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=33,
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    for batch in itertools.count():

        @hypothesis.seed(int(stream(seed, "laws", batch).integers(2**63)))
        @settings
        @hypothesis.given(strategy)
        def collect(example: T) -> None:
            drawn.append(example)

        collect()
        yield from drawn[1:]  # the first is the simplest example, whatever the seed
        drawn.clear()


def _within(name: str, span: Span, options: list[int], limits: tuple[int, int]) -> list[int]:
    if span is None:
        return options
    pair: Any = span if isinstance(span, tuple | list) and len(span) == 2 else (span, span)
    low = whole_number(name, pair[0], *limits)
    high = whole_number(f"The upper end of {name}", pair[1], low, limits[1])
    return [option for option in options if low <= option <= high]


def _among(name: str, wanted: str | Iterable[str] | None, options: Iterable[str]) -> list[str]:
    if wanted is None:
        return list(options)
    given: list[Any] = [wanted]
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        given = list(wanted) or given
    names = {one_of(name, one, options) for one in given}
    return [option for option in options if option in names]
