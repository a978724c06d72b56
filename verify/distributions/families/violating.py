"""Laws that break exactly one of (i)-(iii)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special, stats

from verify.base import Floats, InputError, log_of, one_of, whole_number
from verify.distributions.adapters import as_density
from verify.distributions.blocks import affine, mixture
from verify.distributions.densities import Density, Laplace, Spherical
from verify.distributions.distribution import Distribution
from verify.distributions.families.parts import (
    coordinates_of,
    direction,
    marginal_of,
    rotation,
    shares,
)
from verify.distributions.families.posteriors import linear
from verify.distributions.families.recipe import DIMENSIONS, Recipe

VIOLATIONS = {
    "bounded": "density",  # X is uniform on a box
    "one-sided": "density",  # one coordinate is log-normal, exponential or gamma
    "pinched": "density",  # f is 0 on a hyperplane
    "ledge": "density",  # f jumps
    "uneven-tails": "density",  # normal coordinates beside a Laplace or t one
    "step": "lipschitz",
    "cusp": "lipschitz",  # P is continuous, with an infinite slope
    "chirp": "lipschitz",  # P oscillates ever faster
    "crossed": "lipschitz",  # Gaussians, each wider than the other in some direction
    "all-tied": "overlap",
    "one-class": "overlap",
}
IN_THE_PLANE = ("uneven-tails", "crossed")  # these need d >= 2


def has_marginal(family: str) -> bool:
    """Whether the family can take any of the marginals that meet (i)."""
    return VIOLATIONS[family] != "density" and family != "crossed"


def violating_law(family: str, **choices: Any) -> Distribution:
    """One generated law that breaks one of the conditions.

    Args:
        family: One of `VIOLATIONS`.
        choices: Any of `dim`, `n_classes`, `marginal`, `coordinates`, `signal`, `df` and `variant`.
            docs/distributions.md says what each does.

    Returns:
        A `Distribution`, which names that condition in `breaks`.

    >>> from verify import strategies
    >>> family, condition = next(iter(strategies.VIOLATIONS.items()))
    >>> strategies.violating_law(family).breaks == (condition,)
    True
    """
    recipe = Recipe(one_of("family", family, VIOLATIONS), **choices)
    d, m, broken = recipe.dim, recipe.n_classes, VIOLATIONS[family]
    whole_number(f"dim, for {family},", d, 1 + (family in IN_THE_PLANE), DIMENSIONS[1])
    if recipe.twist or not (has_marginal(family) or recipe.marginal == "normal"):
        raise InputError(f"{family} takes no {'twist' if recipe.twist else 'marginal'}. Omit it.")
    marginal = marginal_of(recipe.marginal, d, recipe.df, recipe.rng("marginal")).law
    if family == "crossed":
        law = _crossed(recipe)
    elif broken == "density":
        logs = linear(d, m, recipe.signal, recipe.rng("posterior")).logs
        law = Distribution(_bad_marginal(recipe), lambda x, strict: logs(x), m)
    else:
        p = _rough(recipe) if broken == "lipschitz" else _flat(recipe)
        law = Distribution(marginal, lambda x, strict: log_of(p(x)), m)
    if recipe.coordinates != "plain":
        law = law.affine(*coordinates_of(recipe.coordinates, d, recipe.rng("coordinates")))
    return recipe.label(replace(law, breaks=(broken,)), "violating_law")


def _bad_marginal(recipe: Recipe) -> Density:
    rng, d = recipe.rng("marginal"), recipe.dim
    if recipe.family == "bounded":
        return as_density([stats.uniform(-half, 2 * half) for half in rng.uniform(0.5, 3, d)])
    if recipe.family == "uneven-tails":
        heavy = Laplace(1) if rng.random() < 0.5 else Spherical(1, rng.uniform(1, 10))
        return as_density([heavy, Spherical(d - 1)])
    if recipe.family == "one-sided":
        shape = rng.uniform(0.3, 1)
        first = (stats.lognorm(shape), stats.expon(), stats.gamma(5 * shape))[rng.integers(3)]
    elif recipe.family == "pinched":
        first = stats.dgamma(rng.uniform(1.5, 4))
    else:
        box, weight = stats.uniform(rng.uniform(-2, 1), rng.uniform(0.5, 2)), rng.uniform(0.1, 0.5)
        first = mixture([Laplace(1), box], [1 - weight, weight])
    return as_density([first, Laplace(d - 1)] if d > 1 else first)


def _rough(recipe: Recipe) -> Callable[[Floats], Floats]:
    """P_0 has the fault along one direction, and the other classes share the rest."""
    rng = recipe.rng("posterior")
    across, at, power = direction(recipe.dim, rng), rng.uniform(-1, 1), rng.uniform(0.3, 0.7)
    others = shares(recipe.n_classes - 1, rng)
    shapes: dict[str, Callable[[Floats], Floats]] = {
        "step": lambda t: (t > 0) - 0.4 + t / 2,
        "cusp": lambda t: np.sign(t) * abs(t) ** power,
        "chirp": lambda t: np.sin(power * t**2),
    }

    def posterior(x: Floats) -> Floats:
        p = special.expit(recipe.signal * shapes[recipe.family](np.dot(x, across) - at))
        return np.column_stack([p, np.outer(1 - p, others)])

    return posterior


def _crossed(recipe: Recipe) -> Distribution:
    """Where the first two classes meet, far out, the log odds have a slope of order |x|."""
    rng, d = recipe.rng("classes"), recipe.dim
    scales, axes = np.ones((recipe.n_classes, d)), rotation(d, rng)
    scales[[0, 1], [0, 1]] = rng.uniform(1.3, 3, 2)
    centres = rng.normal(0, 0.5, scales.shape)
    classes = [affine(Spherical(d), axes * s, c) for s, c in zip(scales, centres, strict=True)]
    return Distribution.from_classes(classes, shares(recipe.n_classes, rng))


def _flat(recipe: Recipe) -> Callable[[Floats], Floats]:
    """The classes that occur at all are equally likely everywhere."""
    m = recipe.n_classes
    present = 1 if recipe.family == "one-class" else recipe.rng("posterior").integers(2, m + 1)
    return lambda x: np.tile((np.arange(m) < present) / present, (len(x), 1))
