"""Laws that meet (i)-(iii), each with the constants that prove it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from verify.base import Floats, InputError, one_of
from verify.distributions.blocks import affine, mixture
from verify.distributions.densities import Spherical
from verify.distributions.distribution import Certificate, Distribution
from verify.distributions.families.parts import (
    Marginal,
    Posterior,
    coordinates_of,
    diameter,
    marginal_of,
    scatter,
    shares,
    softmax,
)
from verify.distributions.families.posteriors import SHAPES, TWISTS, rarity, twisted
from verify.distributions.families.recipe import Recipe


def _gaussian(recipe: Recipe) -> tuple[Marginal, Posterior]:
    """One normal law for each class, with a shared covariance."""
    return _clusters(recipe, [1] * recipe.n_classes)


def _gaussian_mixture(recipe: Recipe) -> tuple[Marginal, Posterior]:
    """Up to three clusters for each class, with a shared covariance."""
    counts = recipe.rng("counts").integers(1, 4, recipe.n_classes).tolist()
    return _clusters(recipe, [max(2, counts[0]), *counts[1:]])


def _clusters(recipe: Recipe, counts: list[int]) -> tuple[Marginal, Posterior]:
    rng, unit = recipe.rng("classes"), Spherical(recipe.dim)
    centres = scatter(sum(counts), recipe.dim, recipe.signal, rng)
    classes = [
        [affine(unit, 1, centre) for centre in own]
        for own in np.split(centres, np.cumsum(counts)[:-1])
    ]
    laws = [mixture(own, shares(len(own), rng)) if own[1:] else own[0] for own in classes]
    joint = mixture(laws, _priors(recipe))
    # The gradient of a log density ratio is a difference of two averages of centres.
    return Marginal(joint, 1, 2), softmax(joint.log_joint, diameter(centres))


def _student(recipe: Recipe) -> tuple[Marginal, Posterior]:
    """One multivariate t for each class, each with its own centre and scale."""
    rng, d, df = recipe.rng("classes"), recipe.dim, recipe.df
    centres = scatter(recipe.n_classes, d, recipe.signal, rng)
    scales = rng.uniform(0.7, 1.4, recipe.n_classes)
    laws = [affine(Spherical(d, df), *pair) for pair in zip(scales, centres, strict=True)]
    joint = mixture(laws, _priors(recipe))
    slopes = (df + d) / (2 * math.sqrt(df) * scales)  # of log f, at |z| = sqrt(df)
    return Marginal(joint, (df + d) / df, 0), softmax(joint.log_joint, np.sort(slopes)[-2:].sum())


def _priors(recipe: Recipe) -> Floats:
    rng = recipe.rng("priors")
    if recipe.twist is None:
        return shares(recipe.n_classes, rng)
    rare = rarity(rng)
    return np.append((1 - rare) * shares(recipe.n_classes - 1, rng), rare)


BY_CLASS = {"gaussian": _gaussian, "gaussian-mixture": _gaussian_mixture, "student": _student}
FAMILIES = (*BY_CLASS, *SHAPES)


def twists_of(family: str) -> tuple[str, ...]:
    return TWISTS if family in SHAPES and family != "constant" else ("rare",)


def valid_law(family: str, **choices: Any) -> Distribution:
    """One generated law that meets (i)-(iii).

    Args:
        family: One of `FAMILIES`.
        choices: Any of `dim`, `n_classes`, `marginal`, `coordinates`, `signal`, `df`, `twist` and
            `variant`. docs/distributions.md says what each does.

    Returns:
        A `Distribution`, with its `certificate`.

    >>> from verify import strategies
    >>> strategies.valid_law("gaussian", dim=3, n_classes=4).name
    'gaussian-d3m4-0'
    """
    recipe = Recipe(one_of("family", family, FAMILIES), **choices)
    d, m = recipe.dim, recipe.n_classes
    if recipe.twist is not None:
        one_of("twist", recipe.twist, twists_of(family))
    if family in BY_CLASS:
        if recipe.marginal != "normal":
            raise InputError(f"marginal is {recipe.marginal!r}, but the classes fix it. Omit it.")
        marginal, posterior = BY_CLASS[family](recipe)
    else:
        marginal = marginal_of(recipe.marginal, d, recipe.df, recipe.rng("marginal"))
        posterior = SHAPES[family](d, m, recipe.signal, recipe.rng("posterior"))
        if recipe.twist:
            posterior = twisted(posterior, recipe.twist, d, m, recipe.rng("twist"))
    law = Distribution(marginal.law, lambda x, strict: posterior.logs(x), m)
    centre, radius = _overlap(posterior, marginal.law.sample(64, recipe.rng("overlap")))
    matrix, shift = coordinates_of(recipe.coordinates, d, recipe.rng("coordinates"))
    stretches = np.linalg.svdvals(matrix)
    least, most = float(stretches.min()), float(stretches.max())
    certificate = Certificate(
        tail_exponent=1.1 * marginal.exponent * (most / least) ** marginal.power,
        lipschitz=float(posterior.lipschitz) / least,
        overlap_centre=tuple((matrix @ centre + shift).tolist()),
        overlap_radius=radius * least,
    )
    if recipe.coordinates != "plain":
        law = law.affine(matrix, shift)
    return recipe.label(replace(law, certificate=certificate), "valid_law")


def _overlap(posterior: Posterior, points: Floats) -> tuple[Floats, float]:
    """A ball in which the two likeliest classes at its centre can neither tie nor vanish."""
    points = np.vstack([points, 0 * points[0]])  # no twist reaches the origin
    second, first = np.sort(np.exp(posterior.logs(points)), axis=1).T[-2:]
    room = np.minimum(second, (first - second) / 2)
    best = room.argmax()
    return points[best], float(room[best] / (2 * posterior.lipschitz or room[best]))
