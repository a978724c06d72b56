"""Catch a mistake in a law before a long run is spent on it."""

import math
import time
import warnings
from collections.abc import Iterator

import numpy as np

from verify.base import Floats, InputError, stream
from verify.distributions.densities import Affine, Density, Independent, Mixture
from verify.distributions.distribution import Distribution, require_distribution
from verify.distributions.foreign import Foreign
from verify.distributions.goodness_of_fit import PILOT, disagreement

FALSE_ALARMS = 1e-6
_NEEDS_DENSITY = "The theorem needs X to have a density in R^d"
_COARSEST = 1e-3
_POINTS_IN_A_CHECK = 5e6  # roughly, for a law that offers no quantiles


def validate(dist: Distribution) -> None:
    """Look for a mistake in a law, such as a sampler that disagrees with its density.

    Args:
        dist: The law.

    Returns:
        Nothing. A mistake raises an `InputError` that names it.

    >>> from verify import catalogue, validate
    >>> validate(catalogue["triangle"])
    """
    _warn_if_slow(require_distribution(dist))
    parts = dict(_unproven(dist.marginal, ""))
    for density, place in parts.items():
        _check_sampler(density, f"{place} of {dist.name!r}", FALSE_ALARMS / len(parts))
    if (coarseness := grain(dist.marginal)) > _COARSEST:
        raise InputError(
            f"Floating point makes X discrete in {dist.name!r}: from one float to the next is "
            f"{min(coarseness, 1):.2g} of its spread. {_NEEDS_DENSITY}. Subtract the offset from "
            "X, which changes no risk."
        )
    x = dist.marginal.sample(2000, stream(0, "validation"))
    p = dist.posterior(x)
    if not np.allclose(p[:7], dist.posterior(x[:7]), rtol=0, atol=1e-4):
        raise InputError(
            f"The posterior of {dist.name!r} gave two answers for the same x. Make each row depend "
            "on its own point alone: no random numbers, and no sum or mean over axis 0."
        )


def grain(density: Density) -> float:
    """The step between floats as a share of the spread, in the coarsest part and direction."""
    coarsest = 0.0
    for _, part in density.strata():
        x = part.sample(101, stream(0, "grain"))
        steps = np.spacing(abs(x))
        low, high = np.quantile(x, [0.1, 0.9], axis=0)
        with np.errstate(all="ignore"):
            along_axes = (np.median(steps, axis=0) / (high - low)).max()
            # A law can also be thin along a diagonal, where only its density shows it.
            signs = stream(0, "grain").choice([-1, 1], x.shape)
            across = np.median(abs(part.log_density(x + signs * steps) - part.log_density(x)))
        coarsest = np.fmax(coarsest, np.fmax(along_axes, across))
    return float(coarsest)


def _warn_if_slow(dist: Distribution) -> None:
    """Time ever more points, until either they are seen to be cheap or they take a while."""
    for count in (1, 8, 64, 512, 4096):  # the first call may compile or import
        started = time.thread_time()
        x = dist.marginal.sample(count, stream(0, "timing"))
        dist.log_posterior(x, strict=False)
        seconds = time.thread_time() - started
        if count > 1 and seconds > 0.2:
            minutes = seconds / count * _POINTS_IN_A_CHECK / 60
            warnings.warn(
                f"{dist.name!r} takes {1000 * seconds / count:.2g} ms to draw and score one point, "
                f"and a check needs millions. Expect about {minutes:,.0f} minutes.",
                stacklevel=2,
            )
            return


def _unproven(density: Density, place: str) -> Iterator[tuple[Foreign, str]]:
    """The parts whose sampler and density are the user's own, and where each one is."""
    if isinstance(density, Affine):
        yield from _unproven(density.base, place)
    elif isinstance(density, Independent | Mixture):
        for index, part in enumerate(density.parts):
            yield from _unproven(part, f"{place}[{index}]")
    elif isinstance(density, Foreign):
        yield (
            density,
            f"{density.name} in part {place}" if place else f"{density.name} in the marginal",
        )


def _check_sampler(density: Foreign, place: str, level: float) -> None:
    title = f"The sampler {place}"
    first, again, other = (density.sample(50, stream(seed, "validation")) for seed in (1, 1, 2))
    if not np.array_equal(first, again) or np.array_equal(first, other):
        raise InputError(
            f"{title} ignores its seed. Draw every random number from the `rng` that it is "
            f"given, and pass random_state=rng to SciPy.{density.where}"
        )
    rng = stream(0, "agreement")
    x = density.sample(PILOT + min(30_000, 300_000 // density.dim + 3000), rng)
    fault = _no_density(x) or _ordered(x, level / 2)
    if fault:
        raise InputError(f"{title} {fault}{density.where}")
    with np.errstate(all="ignore"):
        outside = np.isneginf(density.log_density(x))
        how = (
            f"it drew x = {x[outside.argmax()].tolist()}, where the density is 0 or NaN. Give "
            "both the same support"
            if outside.mean() > 1e-3  # rounding can put the odd point on an edge
            else disagreement(density, x, level / 2, rng)
        )
    if how:
        raise InputError(f"{title} disagrees with its density: {how}.{density.where}")


def _no_density(x: Floats) -> str | None:
    for index, column in enumerate(x.T):
        values, counts = np.unique(column, return_counts=True)
        # A sampler that works in float32 repeats a few values by chance.
        if counts.max() > 20 or len(values) < 0.9 * len(x):
            return (
                f"is discrete: coordinate {index} took the value {values[counts.argmax()]:g} "
                f"{counts.max()} times in {len(x)} points. {_NEEDS_DENSITY}, since tied distances "
                "have no nearest neighbour. Use a continuous law, or add a little noise."
            )
    z = x[:PILOT] - x[PILOT : 2 * PILOT]
    z /= np.median(abs(z), axis=0)
    z /= np.linalg.norm(z, axis=1, keepdims=True)  # so that no far point rules the rank
    if (rank := np.linalg.matrix_rank(z, rtol=1e-10)) < x.shape[1]:
        return (
            f"gives points that fill only {rank} of their {x.shape[1]} dimensions. "
            f"{_NEEDS_DENSITY}. Drop the coordinates that the others determine."
        )
    return None


def _ordered(x: Floats, level: float) -> str | None:
    """Any leading part of a sample is used as a sample, so the rows must come in random order."""
    half = len(x) // 2
    rises = np.sign(x[half : 2 * half] - x[:half]).mean(axis=0)
    if abs(rises).max() > math.sqrt(2 * math.log(2 * x.shape[1] / level) / half):  # Hoeffding
        return "gives its points in order, not independently. Return rng.permutation(points)."
    return None
