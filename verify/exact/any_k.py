"""R_n(k) - R* as an integral whose cost depends on neither n nor k.

The ball that reaches the (k + 1)-th neighbour of x has a mass U that is Beta(k + 1, n - k). Given
U, the k labels are independent draws from the classes' shares of that ball.
"""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from verify.base import Floats, Rng, log_of
from verify.exact import long_vote
from verify.exact.ball_shares import ball_shares
from verify.exact.choice import Chooser
from verify.exact.nodes import Nodes, Quadrature, effective_count
from verify.neighbours.ball import Ball
from verify.statistics.estimate import Estimate, half_width, undrawn_chance

Allowed = Callable[[list[Estimate]], Floats]  # the error that each of these may have

_REPLICATES = 16
_PILOT = 64  # test points in one replicate
_MOST_WORK = 1.5e8  # in one pass: evaluations of the law, times their size
_PLENTY, _RESOLVED = 100, 10  # effective test points
_NEGLIGIBLE = 1e-4  # as a share of R* / k


class BallIntegral:
    """For rising ks. With no n it gives the limits g(k), and if `less_limit`, R_n(k) - R(k)."""

    def __init__(
        self,
        quadrature: Quadrature,
        n: int | None,
        ks: Sequence[int],
        rng: Rng,
        distance: str = "euclidean",
        less_limit: bool = False,
    ) -> None:
        self.dist, self.n, self.ks, self.rng = quadrature.dist, n, ks, rng
        self.ball, self.less_limit = Ball(self.dist.dim, distance), less_limit
        self.voters = [min(k, long_vote.MOST_VOTERS) for k in ks]
        self.shortened = np.array([k > long_vote.MOST_VOTERS for k in ks])
        self.fringe_left_out, log_masses = np.zeros(len(ks)), None
        if n:
            log_masses = np.array([math.log(k + 1) - math.log(n + 1) for k in ks])
            # The fringe, where neighbours are distant, has at most the mass of a Cauchy law's.
            fringe = np.exp(log_masses / 2)
            slight = fringe * self.voters < _NEGLIGIBLE * quadrature.draw(1024, rng).bayes_risk
            self.fringe_left_out = fringe * slight
            if not slight.all():
                quadrature = quadrature.with_fringe(log_masses[~slight][0], rng)
        self.chooser = Chooser(quadrature, self.ball, self.voters, log_masses, rng)

    def refined(self, allowed: Allowed, patience: float = 1) -> list[Estimate]:
        """Add test points, or make the balls finer, until the errors are allowed or too costly."""
        size = pilot = _PILOT if patience >= 1 and self.dist.dim <= 8 else _PILOT // 4
        if self.dist.dim == 1 and self.ks[0] > 10**4:  # it seldom suffices there, and only teaches
            size = pilot = min(pilot, _PILOT // 2)
        fineness, most = 2, patience * _MOST_WORK / (4 + self.dist.dim + self.dist.n_classes)
        while True:
            found, coarseness, work = self.measure(size, fineness)
            room, errors = allowed(found).clip(1e-300), np.array([e.error for e in found])
            room += self.shortened * np.array([e.value for e in found])
            if (errors <= room).all() or not any(e.value for e in found):
                return found
            finer = fineness * (1 + bool((coarseness > 0.6 * np.maximum(room, errors / 2)).any()))
            # What the pilot has taught is worth more than its own error suggests.
            short = min(float(((errors - coarseness) / room).max()), 3) / (1 + (size == pilot))
            larger = size << max(1, math.ceil(math.log2(max(1, 1.5 * short**2))))
            larger = min(larger, int(size * most / work * (fineness / finer) ** 2))
            if larger < max(pilot, size / 2) or (finer == fineness and larger < 2 * size):
                return found
            size, fineness = larger, finer

    def measure(self, size: int, fineness: int = 2) -> tuple[list[Estimate], Floats, float]:
        """From `size` test points a replicate; the part of each error due to the balls; the work.

        That part is judged by the change from balls of half the fineness.
        """
        tests = Nodes.joined(self.chooser.choose(_REPLICATES, size, self.rng))
        posterior, losses = np.exp(tests.log_posterior), tests.losses
        at_x = np.repeat(posterior[:, None], len(self.ks), axis=1)
        limit = self._votes(at_x, losses) if self.less_limit or not self.n else None
        work = self.chooser.work * len(losses)
        if self.n:
            log_masses = _log_masses(self.n, self.ks, len(losses), self.rng)
            (fine, lost, evaluations), (coarse, _, _) = (
                ball_shares(self.dist, self.ball, tests.x, log_masses, f, self.rng)
                for f in (fineness, fineness // 2)
            )
            work += int(evaluations.sum())
            whole = self._votes(fine, losses, at_x, limit)
            changes = whole - self._votes(coarse, losses, fine, whole)
            # Nearly the whole law may be tied. Then both balls err alike, but at different points.
            changes = np.where(log_masses > math.log(0.5), abs(changes), changes)
            change = abs(changes.sum(axis=0))
            if self.dist.dim > 2:  # there the error only halves, and the change is noisy
                change = 2 * (change + np.linalg.norm(changes, axis=0))
            coarseness = (change + losses.max(axis=1) @ lost) / _REPLICATES
        else:
            whole, coarseness = np.asarray(limit), np.zeros(len(self.ks))
        terms = whole - np.asarray(limit) if self.less_limit else whole
        self.chooser.learn(tests, terms)

        values, source, found = whole.sum(axis=0) / _REPLICATES, uuid.uuid4().hex, []
        bounds = coarseness + self.fringe_left_out + values * (self.shortened + long_vote.ACCURACY)
        for own, value, bound in zip(terms.T, values, bounds, strict=True):
            sums = own.reshape(_REPLICATES, -1).sum(axis=1)
            count = effective_count(log_of(abs(own)))
            # Every replicate may fall on the same side of a jump, and a few terms are skewed.
            bound += np.quantile(abs(own), 1 - 1 / size) * undrawn_chance(_REPLICATES)
            bound += half_width(sums) * max(0, 1 - count / _PLENTY)
            resolved = self.less_limit or count >= _RESOLVED
            bound += 0 if resolved else value + undrawn_chance(len(own) / 10)
            mean = Estimate.mean_of(sums, "far" if self.n else "exact", float(bound), source)
            found.append(mean if resolved else replace(mean, resolved=False))
        return found, coarseness, work

    def _votes(
        self, shares: Floats, losses: Floats, like: Floats | None = None, its: Floats | None = None
    ) -> Floats:
        """The loss at each point and k. Where the shares are `like` some others, it is `its`."""
        found = np.empty(shares.shape[:2]) if its is None else its.copy()
        for c, k in enumerate(self.voters):
            new = np.ones(len(shares), bool)
            if like is not None and its is not None:
                new = k * ((np.sqrt(shares[:, c]) - np.sqrt(like[:, c])) ** 2).sum(axis=1) > 1e-12
            found[new, c] = long_vote.expected_loss(shares[new, c], losses[new], k, self.rng)
        return found


def within(precision: float) -> Allowed:
    """Each error may be this share of its value."""
    return lambda found: precision * np.array([e.value for e in found])


def shortfall(found: list[Estimate], allowed: Allowed) -> float:
    """The largest error, in units of what is allowed."""
    return float((np.array([e.error for e in found]) / allowed(found).clip(1e-100)).max())


def _log_masses(n: int, ks: Sequence[int], points: int, rng: Rng) -> Floats:
    """log U for each point and k: the order statistics of n uniforms, as ratios of gamma sums."""
    unit = max(1, ks[-1] // 10**200)  # beyond floats the masses are certain anyway
    gaps = [(b - a) / unit for a, b in zip([-1, *ks[:-1]], ks, strict=True)]
    sums = rng.gamma(gaps, size=(points, len(ks))).cumsum(axis=1).clip(1e-300)
    if (n - ks[-1]) // unit > 10**300:
        return np.asarray(np.log(sums) + math.log(unit) - math.log(n))
    rest = rng.gamma((n - ks[-1]) / unit, size=(points, 1))
    return np.asarray(np.log(sums) - np.log(sums[:, -1:] + rest))
