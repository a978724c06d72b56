"""The constants B1 and B2 of Samworth's (2012) expansion, as integrals over the Bayes boundary.

With eta = P(Y = 1 | x), S = {eta = 1/2} and a_d the volume of the unit ball:

    B1 = integral over S of f / (4 |grad eta|)      B2 = integral over S of f a^2 / |grad eta|
    a = (grad eta . grad log f + laplacian(eta) / 2) / ((d + 2) (a_d f)^(2/d))
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, InputError, Rng, positive_number, stream
from verify.distributions.densities import log_sum
from verify.distributions.distribution import Distribution, require_distribution
from verify.exact.any_k import BallIntegral
from verify.exact.limits import quadrature_for
from verify.exact.lines import Lines, margin
from verify.exact.nodes import Nodes, Quadrature, middle_and_spread
from verify.neighbours.ball import Ball
from verify.statistics.estimate import Estimate, undrawn_chance

_REPLICATES, _SIZES = 16, (64, 512, 2048)  # lines in one replicate
_TOLERANCE = 1e-5  # the change of the posterior across a cell that holds the boundary
_STEP = 1e-4  # of the differences, in units of the spread of X
_LONG = 10**8  # a vote whose floor g(k) must be B1 / k
_DEEP = 30  # log f this far below its peak on S is in a tail

_INFINITE = Estimate(math.inf, math.inf, "exact", resolved=False)
_UNDEFINED = Estimate(math.nan, math.inf, "exact", resolved=False)
_ZERO = Estimate(0.0, 0.0, "exact")


@dataclass(frozen=True, repr=False)
class RegretConstants:
    """k-NN's risk above R* is about B1 / k + B2 (k / n)^(4/d), unless there is an `obstacle`."""

    b1: Estimate
    b2: Estimate
    obstacle: str = ""

    def __repr__(self) -> str:
        words = {"inf": "infinite", "nan": "undefined"}
        b1, b2 = (words.get(str(b.value), str(b)) for b in (self.b1, self.b2))
        return f"B1 = {b1}, B2 = {b2}. {self.obstacle}".strip()


VANISHES = "B2 is 0, so the bias is of a smaller order, and so is the best k's excess."


def regret_constants(law: Distribution, seed: int = 0, precision: float = 0.005) -> RegretConstants:
    """B1 and B2 in Samworth's expansion of the excess risk, B1 / k + B2 (k / n)^(4/d).

    Args:
        law: A `Distribution` with two classes.
        seed: The same seed gives the same result.
        precision: Work is added until each 99% error is this share of its value, or for some
            seconds.

    Returns:
        A result with `b1` and `b2` as Estimates, and any `obstacle` to the expansion.

    >>> from verify import catalogue, regret_constants
    >>> round(regret_constants(catalogue["triangle"]).b1.value, 2)
    0.25
    """
    positive_number("precision", precision, 1)
    if require_distribution(law).n_classes != 2:
        raise InputError(f"{law.name!r} has {law.n_classes} classes. The constants are for two.")
    rng, plain = stream(seed, "constants"), quadrature_for(law, seed)
    quadrature = plain.with_fringe(-2 * _DEEP, rng)
    lines = Lines.through(quadrature, rng)
    spread = np.linalg.norm(middle_and_spread(law.marginal.sample(4096, rng))[1], axis=1)
    spread *= lines.scale
    for size in _SIZES:
        found = _measured(lines, size * 8 // max(8, law.dim), spread, rng)
        if all(b.error <= precision * b.value for b in (found.b1, found.b2)):
            break
    if found.obstacle in ("", VANISHES) and _ties_far_out(quadrature, rng):
        return replace(found, obstacle="The classes tend to a tie in the tails.")
    if found.obstacle in ("", VANISHES):
        (floor,), *_ = BallIntegral(plain, None, [_LONG], rng).measure(64)
        if (floor * _LONG - 1.2 * found.b1).bounds(1e-6)[0] > 0:
            return replace(found, obstacle="The classes touch a tie away from the boundary.")
    return found


def _measured(lines: Lines, size: int, spread: Floats, rng: Rng) -> RegretConstants:
    law, parts = lines.quadrature.dist, []
    for replicate in range(_REPLICATES):
        nodes, _, _, change = lines.draw(1, size, _TOLERANCE, rng, least_crossing=_TOLERANCE / 1000)
        if (change > 1000 * _TOLERANCE).any():
            return RegretConstants(
                _UNDEFINED, _UNDEFINED, "The posterior jumps across the boundary."
            )
        rows = np.arange(len(change))
        # eta changes by half as much, and a cell's width over that is 1 / |grad eta|.
        parts.append((nodes.at(rows, -np.log(change / 2)), np.full(len(rows), replicate)))
    surface, own = Nodes.joined([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
    if not len(own):
        return RegretConstants(_ZERO, _ZERO, "No point was found where the best class changes.")
    log_f = law.log_density(surface.x)
    log_a, flat, kinked = _log_a(law, surface.x, spread)
    log_b1, log_b2 = surface.log_weight - math.log(4), surface.log_weight + 2 * log_a
    if log_sum(np.where(flat, log_b1, -np.inf)) > log_sum(log_b1) - 2:
        return RegretConstants(_INFINITE, _UNDEFINED, "The posterior is flat on the boundary.")

    def total(logs: Floats, left_out: float = 0.0) -> Estimate:
        terms = np.exp(logs.clip(max=300))
        bias = (
            terms.max() * undrawn_chance(_REPLICATES)
            + (_STEP + left_out) * terms.sum() / _REPLICATES
        )
        sums = np.bincount(own, terms, _REPLICATES).astype(np.float64)
        return Estimate.mean_of(sums, "exact", float(bias))

    b1, b2, depth = total(log_b1), total(log_b2, 2 * kinked.mean()), log_f.max() - log_f
    near, further = (log_sum(np.where(depth < d, log_b2, -np.inf)) for d in (_DEEP, 2 * _DEEP))
    if law.dim > 1 and further > near + math.log(1.5):
        return RegretConstants(b1, _INFINITE, "B2 is infinite: it grows without end in the tails.")
    steps = 0.01 * np.vstack([np.diag(spread), -np.diag(spread)])
    obstacles = {
        "The boundary runs into the tails, where f is not bounded below.": depth.max() > _DEEP,
        "The boundary meets the edge of X's support.": not all(
            np.isfinite(law.log_density(surface.x + step)).all() for step in steps
        ),
        "The law has a kink on the boundary.": kinked.any(),
    }
    obstacle = next((why for why, holds in obstacles.items() if holds), "")
    return RegretConstants(b1, b2, f"{VANISHES * (b2.value == 0)} {obstacle}".strip())


def _log_a(
    law: Distribution, x: Floats, spread: Floats
) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """log |a|, where eta is far flatter than it is nearby, and where it or f has a kink.

    On S, eta's first two derivatives are a quarter of those of the log odds, which are smoother.
    """

    def at(points: Floats) -> Floats:
        log_f, p = law.joint(points)
        return np.array([np.log(p[:, 1]) - np.log(p[:, 0]), log_f])

    def terms(step: float) -> tuple[Floats, Floats]:
        h, moves = step * spread[:, None, None], np.diag(step * spread)
        above, below = (np.array([at(x + side * move) for move in moves]) for side in (1, -1))
        first, second = (above - below) / (2 * h), (above - 2 * here + below) / h**2
        return np.vstack([first[:, 0] * first[:, 1], second[:, 0] / 2]) / 4, first[:, 0]

    with np.errstate(all="ignore"):
        here = at(x)
        (fine, gradient), (coarse, _) = terms(_STEP), terms(10 * _STEP)
        size = abs(fine).sum(axis=0) + (abs(gradient) / spread[:, None]).sum(axis=0)
        kinked = ~(abs(fine.sum(axis=0) - coarse.sum(axis=0)) < 0.01 * size)
        top = abs(fine.sum(axis=0))
        top[kinked | (top < 1e-5 * size)] = 0  # what is left of terms that cancel is rounding
        log_unit = Ball(law.dim, "euclidean").log_volume
        log_a = np.log(top / (law.dim + 2)) - 2 / law.dim * (log_unit + here[1])
        slope, nearby = (np.linalg.norm(g.T * spread, axis=1) for g in (gradient, terms(0.25)[1]))
    return log_a, slope < 0.02 * np.nan_to_num(nearby, posinf=0), kinked


def _ties_far_out(quadrature: Quadrature, rng: Rng) -> bool:
    nodes = quadrature.draw(4096, rng)
    log_f = quadrature.dist.log_density(nodes.x)
    return bool((margin(np.exp(nodes.log_posterior))[log_f < log_f.max() - _DEEP] < 0.01).any())
