"""The exact tier: the Bayes risk R*, the limit R(k) of k-NN's risk, and g(k) = R(k) - R*."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from verify.base import Floats, Rng, stream, whole_number
from verify.compiled import kernel
from verify.distributions.densities import log_sum
from verify.distributions.distribution import Distribution
from verify.distributions.validation import grain, validate
from verify.exact import limit_vote
from verify.exact.any_k import BallIntegral, within
from verify.exact.nodes import LogIntegrand, Nodes, Quadrature, systematic_sample
from verify.statistics.estimate import Estimate, half_width, undrawn_chance

LARGEST_K = 2000  # whose g(k) is computed in logs, on ordinary nodes

_REPLICATES = 16
_FIRST_SIZE, _LAST_SIZE = 2**12, 2**18  # nodes in one replicate
_RESOLVED = 50  # effective nodes
_NANOSECONDS = 1000  # what the exact vote may cost, on average over the nodes


@dataclass(frozen=True)
class Limits:
    """What the exact tier knows of one law."""

    bayes_risk: Estimate
    floors: dict[int, Estimate]  # g(k)
    drops: dict[tuple[int, int], Estimate] = field(default_factory=dict)  # g(k) - g(larger k)

    def with_floors(self, more: dict[int, Estimate]) -> Limits:
        return replace(self, floors=dict(sorted((more | self.floors).items())))

    def floor_at_least(self, k: int) -> float:
        """The least that g(k) can be, which is 0 where it was not computed."""
        g = self.floors.get(k)
        return max(0.0, g.value - g.error) if g else 0.0


class ExactTier:
    """Integrals over X for one law, from independent replicates of one quadrature."""

    def __init__(self, dist: Distribution, seed: int, large_k: int = 5) -> None:
        """The nodes are refined for R* and g(5), and `finer` for every g(k) up to `large_k`."""
        self.dist, self.seed, self.quadrature = dist, seed, quadrature_for(dist, seed)
        self._first = self._for_floors = list(self._replicates(self.quadrature, _FIRST_SIZE))
        # The place where g(k) lies moves with k, so it is followed in steps.
        steps = np.geomspace(5, large_k, 1 + math.ceil(math.log(max(1, large_k / 5), 2.5)))[1:]
        rough: list[LogIntegrand] = [partial(limit_vote.log_rough_gap, k=round(k)) for k in steps]
        self.finer = self.quadrature.refined(rough, stream(seed, "refine", "floors"))
        if self.finer is not self.quadrature:
            self._for_floors = list(self._replicates(self.finer, _FIRST_SIZE))
        self._terms = lru_cache(maxsize=4)(self._gap_terms)  # floors and drops share them

    def risk(self, k: int | None = None, target: float | None = None) -> Estimate:
        """R(k), or R* for no k. Nodes are added until the error meets its target."""
        target = target or (1e-5 if self.dist.dim <= 2 else 5e-4)
        rng = stream(self.seed, "risk")

        def terms(nodes: Nodes) -> list[Floats]:
            bayes = nodes.log_terms(_log_bayes)
            return [bayes] if k is None else [bayes, _gap_terms(nodes, [k], rng)[:, 0]]

        size, risk = _FIRST_SIZE, _total(map(terms, self._first), _FIRST_SIZE)
        while risk.error > target and size < _LAST_SIZE:
            growth = (risk.error / target) ** (1.2 if self.dist.dim <= 2 else 2)
            size = min(_LAST_SIZE, size << min(4, math.ceil(math.log2(growth))))
            risk = _total(map(terms, self._replicates(self.quadrature, size)), size)
        rounding = self.dist.marginal.misplaced + risk.value * grain(self.dist.marginal)
        error = max(risk.error + rounding, sys.float_info.min)
        return Estimate(risk.value, error, "exact", risk.resolved)

    def floors(self, ks: Sequence[int]) -> dict[int, Estimate]:
        """g(k) for each k, from the same nodes."""
        terms = self._terms(tuple(ks)) if ks else []
        return {k: _total(([t[c]] for t in terms), _FIRST_SIZE) for c, k in enumerate(ks)}

    def floor(self, k: int, precision: float = 0.02) -> Estimate:
        """g(k) for any k. Beyond LARGEST_K it lies in a strip too thin for the ordinary nodes."""
        if k <= LARGEST_K:
            return self.floors([k])[k]
        integral = BallIntegral(self.finer, None, [k], stream(self.seed, "floor"))
        (found,) = integral.refined(within(precision))
        if found.resolved:
            return found
        above = self.floor(LARGEST_K)  # g(k) never rises
        return Estimate(found.value, min(found.error, above.value + above.error), "exact", False)

    def drops(self, ks: Sequence[int]) -> dict[tuple[int, int], Estimate]:
        """g(k) - g(the last k) for each other k, as integrals of their own."""
        terms = self._terms(tuple(ks))
        return {
            (k, ks[-1]): _total(([_drop(t[c], t[-1])] for t in terms), _FIRST_SIZE)
            for c, k in enumerate(ks[:-1])
        }

    def _gap_terms(self, ks: tuple[int, ...]) -> list[Floats]:
        rng = stream(self.seed, "floors", *ks)
        return [_gap_terms(nodes, ks, rng).T.copy() for nodes in self._for_floors]

    def _replicates(self, quadrature: Quadrature, size: int) -> Iterable[Nodes]:
        rng = stream(self.seed, "nodes", size)
        return (quadrature.draw(size, rng) for _ in range(_REPLICATES))


def quadrature_for(dist: Distribution, seed: int) -> Quadrature:
    """Nodes that are refined for R* and g(5). Every result starts here, so it validates the law."""
    validate(dist)
    integrands: list[LogIntegrand] = [_log_bayes, partial(limit_vote.log_rough_gap, k=5)]
    return Quadrature(dist).refined(integrands, stream(seed, "refine"))


def bayes_risk(dist: Distribution, seed: int = 0) -> Estimate:
    """R* = 1 - E max_j P_j(X), the least risk of any classifier: equation (19).

    Args:
        dist: The law.
        seed: The same seed gives the same result.

    Returns:
        An `Estimate`.

    >>> from verify import bayes_risk, catalogue
    >>> round(bayes_risk(catalogue["triangle"]).value, 3)
    0.25
    """
    return ExactTier(dist, seed).risk()


def limit_risk(dist: Distribution, k: int, seed: int = 0) -> Estimate:
    """R(k), equation (17): the risk of k-NN as n grows while k stays fixed.

    Args:
        dist: The law.
        k: The number of neighbours.
        seed: The same seed gives the same result.

    Returns:
        An `Estimate`.

    >>> from verify import catalogue, limit_risk
    >>> round(limit_risk(catalogue["triangle"], 1).value, 3)
    0.333
    """
    if (k := whole_number("k", k, 1)) > LARGEST_K:
        return bayes_risk(dist, seed) + limit_gap(dist, k, seed)
    return ExactTier(dist, seed).risk(k)


def limit_gap(dist: Distribution, k: int, seed: int = 0) -> Estimate:
    """g(k) = R(k) - R*, computed directly and in logs, so that it survives being tiny.

    Args:
        dist: The law.
        k: The number of neighbours.
        seed: The same seed gives the same result.

    Returns:
        An `Estimate`, whose `log_value` holds a value that is too small for a float.

    >>> from verify import catalogue, limit_gap
    >>> round(limit_gap(catalogue["triangle"], 1).value, 3)  # 1/3 - 1/4
    0.083
    """
    k = whole_number("k", k, 1)
    return ExactTier(dist, seed, min(k, LARGEST_K)).floor(k)


@kernel
def _log_bayes(log_posterior: Floats) -> Floats:
    """log(1 - max P). Where that could round to 0, it is the sum of the others."""
    out = np.empty(len(log_posterior))
    for i in range(len(out)):
        best = 0
        for j in range(log_posterior.shape[1]):
            best = j if log_posterior[i, j] > log_posterior[i, best] else best
        if log_posterior[i, best] < -1e-3:
            out[i] = math.log(1 - math.exp(log_posterior[i, best]))
            continue
        out[i] = -np.inf
        for j in range(log_posterior.shape[1]):
            if j != best and not log_posterior[i, j] < out[i] - 40:
                out[i] = np.logaddexp(out[i], log_posterior[i, j])
    return out


def _gap_terms(nodes: Nodes, ks: Sequence[int], rng: Rng) -> Floats:
    """Log terms whose columns sum to g(k). A costly vote runs on a weighted choice of nodes."""
    log_weight, log_posterior = nodes.log_weight, nodes.log_posterior
    cost = limit_vote.nanoseconds(ks, log_posterior.shape[1])
    if cost > _NANOSECONDS:
        count = max(8, int(len(log_weight) * _NANOSECONDS / cost))
        rough = limit_vote.log_rough_gap(log_posterior, min(ks))
        if rough.max() == -np.inf:
            return np.full((1, len(ks)), -np.inf)
        rows, log_factor = systematic_sample(log_weight + rough, rough, count, rng)
        rows, first, times = np.unique(rows, return_index=True, return_counts=True)
        log_weight = log_weight[rows] + log_factor[first] + np.log(times)
        log_posterior = log_posterior[rows]
    return log_weight[:, None] + limit_vote.log_gaps(log_posterior, ks)


def _drop(larger: Floats, smaller: Floats) -> Floats:
    """Log terms of a difference, less what rounding could account for."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = -np.expm1(smaller - larger) - 2 * limit_vote.ACCURACY
        return np.where(share > 0, larger + np.log(share), -np.inf)


def _total(replicates: Iterable[list[Floats]], size: int) -> Estimate:
    """The mean over replicates of the sum of exp(log terms), with its error."""
    sums, squares, steps = np.array([_summary(parts, size) for parts in replicates]).T
    log_all = float(log_sum(sums))
    log_value = log_all - math.log(len(sums))
    if log_all > -math.inf and 2 * log_all - log_sum(squares) >= math.log(_RESOLVED):
        # A jump lies within one Sobol cell, and every replicate may land on the same side of it.
        one_cell = math.exp(steps.max() - log_value) * undrawn_chance(len(sums))
        spread = max(float(half_width(np.exp(sums - log_value))), one_cell)
        return Estimate.from_logs(
            log_value, log_value + math.log(spread + limit_vote.ACCURACY), True
        )
    # Chernoff's bound for a mean of terms in [0, 1], allowing for unequal strata.
    log_missed = math.log(20 / (size * len(sums)))
    return Estimate.from_logs(log_value, float(np.logaddexp(log_value, log_missed)), resolved=False)


def _summary(parts: list[Floats], size: int) -> Floats:
    """The logs of the terms' sum, of their squares' sum, and of the most that one cell holds."""
    terms = np.concatenate(parts)
    # A weighted choice of the nodes is random in its own right, and has no cells.
    steps = [part.max() for part in parts if 2 * len(part) > size]
    return np.array([log_sum(terms), log_sum(2 * terms), max(steps, default=-np.inf)])
