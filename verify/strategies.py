"""Hypothesis strategies for laws of (X, Y). The `repr` of each law is code that rebuilds it."""

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from verify.base import InputError, one_of, stream, whole_number
from verify.distributions.distribution import CONDITIONS, Distribution, require_distribution
from verify.distributions.families.parts import COORDINATES, MARGINALS
from verify.distributions.families.recipe import CLASSES, DIMENSIONS
from verify.distributions.families.valid import BY_CLASS, FAMILIES, twists_of, valid_law
from verify.distributions.families.violating import (
    IN_THE_PLANE,
    VIOLATIONS,
    has_marginal,
    violating_law,
)
from verify.distributions.loading import load, load_one, split_target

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

Span = int | tuple[int, int] | None

MOST_LAWS = 10_000

# Simplest first, as Hypothesis shrinks toward the start. Repeats are weights.
_DIMS = [1] * 5 + [2] * 6 + [3] * 4 + [4, 5, 6, 7, 8]
_CLASSES = [2] * 7 + [3] * 2 + [4, 5, 6]
_COORDINATES = [COORDINATES[0]] * 4 + list(COORDINATES)
_DFS = (30, 10, 5, 3, 2, 1)
SIGNALS = (2, 1.5, 2.5, 1, 3, 0.75, 4, 0.5, 5)

# All of a law's choices are the digits of one string. Drawn one by one, they would come in runs
# of near-copies, as Hypothesis mutates each example, and integers (so `sampled_from` too) would
# depend on the literals in whichever modules are loaded. No literal is made of these characters.
_ZERO, _BASE = 0xE000, 240
_WORDS = st.text([chr(_ZERO + digit) for digit in range(_BASE)], min_size=10, max_size=10)


class Pick(Protocol):
    """Makes one of a law's choices, for Hypothesis or from a random generator."""

    def __call__[T](self, options: Sequence[T], /) -> T: ...


def build_law(
    pick: Pick,
    dims: Sequence[int] = _DIMS,
    counts: Sequence[int] = _CLASSES,
    families: Sequence[str] = tuple(FAMILIES),
    signals: Sequence[float] = SIGNALS,
) -> Distribution:
    """The one builder of generated laws, valid or violating."""
    name = pick(families)
    d, m = pick([d for d in dims if d > 1 or name not in IN_THE_PLANE]), pick(counts)
    valid = name in FAMILIES
    choices = {"twist": pick([None] * 4 + list(twists_of(name)))} if valid else dict[str, Any]()
    free_marginal = name not in BY_CLASS if valid else has_marginal(name)
    marginal, df = pick(MARGINALS if free_marginal else MARGINALS[:1]), pick(_DFS)
    return (valid_law if valid else violating_law)(
        name,
        dim=d,
        n_classes=m,
        marginal=marginal,
        coordinates=pick(_COORDINATES),
        signal=pick(signals),
        variant=_BASE * pick(range(_BASE)) + pick(range(_BASE)),
        **choices | ({"df": df} if name == "student" or marginal == "t" else {}),
    )


def distributions(
    *, dim: Span = None, n_classes: Span = None, family: str | Iterable[str] | None = None
) -> st.SearchStrategy[Distribution]:
    """Laws that meet (i)-(iii) by construction, each with its certificate.

    Args:
        dim: A number, or an inclusive (low, high) pair.
        n_classes: The same.
        family: One or several of `FAMILIES`.

    Returns:
        A Hypothesis strategy.

    >>> from hypothesis import given, settings
    >>> from verify import strategies
    >>> @settings(max_examples=3, deadline=None, database=None)
    ... @given(strategies.distributions(dim=3))
    ... def test_it(law):
    ...     assert law.dim == 3
    >>> test_it()
    """
    return _strategy(_narrowed(dim, n_classes, family))


def violations(condition: str | None = None) -> st.SearchStrategy[Distribution]:
    """Laws that break exactly one of the conditions, which each names in `breaks`.

    Args:
        condition: "density", "lipschitz" or "overlap". The default is any of them.

    Returns:
        A Hypothesis strategy.

    >>> from hypothesis import given, settings
    >>> from verify import strategies
    >>> @settings(max_examples=3, deadline=None, database=None)
    ... @given(strategies.violations("overlap"))
    ... def test_it(law):
    ...     assert law.breaks == ("overlap",)
    >>> test_it()
    """
    conditions = _among("condition", condition, CONDITIONS)
    families = [name for name, broken in VIOLATIONS.items() if broken in conditions]
    return _strategy(partial(build_law, families=families))


def from_recipe(text: str) -> Distribution:
    """Rebuild a generated law.

    Args:
        text: Its `repr`. The text is parsed, and never run.

    Returns:
        A `Distribution`.

    >>> from verify import strategies
    >>> strategies.from_recipe("valid_law('linear', dim=2)").dim
    2
    """
    builders = {"valid_law": valid_law, "violating_law": violating_law}
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), given, named) if name in builders:
                choices = {str(item.arg): ast.literal_eval(item.value) for item in named}
                return builders[name](*map(ast.literal_eval, given), **choices)
    except InputError:
        raise
    except AttributeError, RecursionError, SyntaxError, TypeError, ValueError:
        pass
    raise InputError(
        f"The recipe is {text!r}. Use the repr of a generated law: one call with literal "
        "arguments, as in \"valid_law('linear', dim=2)\"."
    )


def is_recipe(target: str) -> bool:
    return target.endswith(")") and split_target(target)[0] is None


def resolve(target: str) -> Distribution:
    """The law that a catalogue name, FILE.py[:NAME] or a generated law's code stands for."""
    return from_recipe(target) if is_recipe(target) else load_one(target)


def laws_of(law: Any, folder: Path = Path()) -> list[Distribution]:
    """A Distribution, or all the laws that a name, a file or a generated law's code stands for."""
    if not isinstance(law, str | Path):
        return [require_distribution(law)]
    return [from_recipe(str(law))] if is_recipe(str(law)) else [*load(str(law), folder).values()]


def searching(examples: int, then: Phase) -> settings:
    """Settings for a search of our own, which no profile of the user's may change."""
    return settings(
        settings.get_profile("default"),
        max_examples=examples,
        phases=[Phase.generate, then],
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


def family_of(recipe: str) -> str:
    """The first argument of a generated law's `repr`."""
    call: Any = ast.parse(recipe, mode="eval").body
    return str(ast.literal_eval(call.args[0]))


def sample_laws(count: int, seed: int, **narrowing: Any) -> list[Distribution]:
    """Distinct generated laws, without Hypothesis.

    Args:
        count: How many.
        seed: The same seed gives the same laws, in the same order.
        narrowing: As for `distributions`.

    Returns:
        A list of Distributions.

    >>> from verify import strategies
    >>> [law.dim for law in strategies.sample_laws(3, seed=0, dim=2)]
    [2, 2, 2]
    """
    count = whole_number("count", count, 0, MOST_LAWS)
    build, rng = _narrowed(**narrowing), stream(seed, "laws")
    laws: dict[str, Distribution] = {}
    while len(laws) < count:
        law = build(lambda options: options[int(rng.random() * len(options))])
        laws.setdefault(law.name, law)
    return list(laws.values())


def _narrowed(
    dim: Span = None, n_classes: Span = None, family: str | Iterable[str] | None = None
) -> Callable[[Pick], Distribution]:
    return partial(
        build_law,
        dims=_within("dim", dim, _DIMS, DIMENSIONS),
        counts=_within("n_classes", n_classes, _CLASSES, CLASSES),
        families=_among("family", family, FAMILIES),
    )


def _strategy(build: Callable[[Pick], Distribution]) -> st.SearchStrategy[Distribution]:
    def law(word: str) -> Distribution:
        digits = (ord(character) - _ZERO for character in word)
        return build(lambda options: options[next(digits) * len(options) // _BASE])

    return _WORDS.map(law)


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
