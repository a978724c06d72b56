"""Where to put the few test points at which a ball can be afforded.

Any choice leaves the integral unbiased, since each point is weighted by the chance of its choice.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from verify.base import Floats, Rng, log_of
from verify.distributions.densities import log_sum
from verify.exact import limit_vote
from verify.exact.ball_shares import glance
from verify.exact.lines import Lines, margin
from verify.exact.nodes import Nodes, Quadrature, middle_and_spread, systematic_sample
from verify.neighbours.ball import Ball
from verify.neighbours.search import Index

_AT_ONCE = 2**12  # test points, times the numbers that each holds
_THIN, _JUMP = 4, 30  # halvings of a line's cell


class Chooser:
    """For votes of rising `ks` in balls of `log_masses`, which are None in the limit."""

    def __init__(
        self,
        quadrature: Quadrature,
        ball: Ball,
        ks: Sequence[int],
        log_masses: Floats | None,
        rng: Rng,
    ) -> None:
        self.quadrature, self.ball, self.ks, self.log_masses = quadrature, ball, ks, log_masses
        self._place = middle_and_spread(quadrature.dist.marginal.sample(1024, rng))
        self._lesson: tuple[Index, Floats] | None = None
        # Lines are for a strip of close votes that ordinary nodes would seldom meet.
        lines = Lines.through(quadrature, rng)
        depth = lines.draw(1, 64, ks[-1] ** -0.5, rng).depth
        thin = (depth >= _THIN).sum() > (depth == 1).sum() / 2 or depth.max() > _JUMP
        self._lines = lines if thin else None
        self.work = len(depth) // 10 if thin else 200  # evaluations of the law for a test point

    def choose(self, replicates: int, size: int, rng: Rng) -> list[Nodes]:
        """For each independent replicate, `size` of many nodes."""
        step = max(1, _AT_ONCE // (size * (self.ball.dim + self.quadrature.dist.n_classes)))
        batches = (min(step, replicates - done) for done in range(0, replicates, step))
        return [*self._chosen(count, size, rng) for count in batches]

    def _chosen(self, count: int, size: int, rng: Rng) -> Iterator[Nodes]:
        if self._lines:
            lines = size // (2 if self.ball.dim > 1 else 4)  # in d = 1 they all but coincide
            nodes, own, *_ = self._lines.draw(count, lines, self.ks[-1] ** -0.5, rng)
        else:
            nodes, own = self.quadrature.replicates(count, 8 * size, rng)
        spanning = 1 + math.ceil(math.log(self.ks[-1] / self.ks[0], 50))
        columns = np.unique(np.linspace(0, len(self.ks) - 1, spanning).round().astype(int))
        chances, lead = _normalised(sum(self._guess(nodes, c, rng) for c in columns)), _lead(nodes)
        if self._lesson:
            index, wrong = self._lesson
            alike = np.sqrt((wrong[index.neighbours(6, self._traits(nodes))] ** 2).mean(axis=1))
            chances += 3 * _normalised(np.exp(nodes.log_weight) * abs(lead) * alike)
        chances += (chances.mean() or 1) / (8 if self._lesson else 4)  # the guesses may be wrong
        for i in (np.flatnonzero(own == replicate) for replicate in range(count)):
            rows, log_factor = systematic_sample(np.log(chances[i]), lead[i], size, rng)
            yield nodes.at(i[rows], log_factor)

    def learn(self, tests: Nodes, terms: Floats) -> None:
        """From each point's part in each k's integral: later points go where like ones erred."""
        parts = np.sqrt((_normalised(abs(terms)) ** 2).sum(axis=1))
        most = (np.exp(tests.log_weight) * abs(_lead(tests))).clip(1e-100)
        self._lesson = Index(self._traits(tests)), parts / most

    def _guess(self, nodes: Nodes, column: int, rng: Rng) -> Floats:
        """Each node's part in the excess: by chance votes, shifted shares and wide balls."""
        logs = [limit_vote.log_rough_gap(nodes.log_posterior, self.ks[column])]
        if self.log_masses is not None:
            dist, posterior = self.quadrature.dist, np.exp(nodes.log_posterior)
            log_volume = self.log_masses[column] - dist.log_density(nodes.x)
            shift, width = glance(dist, self.ball, nodes.x, posterior, log_volume, rng)
            lead = margin(posterior)
            logs.append(log_of(lead) - 2 * np.log1p((lead / (shift + 1e-100)) ** 2))
            logs.append(log_of(lead / 10) + 8 * log_of(width.clip(0, 3) / 3))
        parts = nodes.log_weight + np.array(logs)
        totals = log_sum(parts.T).clip(-1e300)[:, None]
        shares = np.exp(totals - totals.max()).clip(0.1, 1)
        shares[0] = max(shares[0], 0.5)
        return np.asarray((shares * np.exp(parts - totals)).sum(axis=0))

    def _traits(self, nodes: Nodes) -> Floats:
        middle, root = self._place
        place = np.arcsinh((nodes.x - middle)[:, :3] / np.linalg.norm(root, axis=1)[:3])
        closeness = np.arcsinh(_lead(nodes) * math.sqrt(self.ks[-1]))
        return np.column_stack([place, 2 * closeness, self.quadrature.dist.log_density(nodes.x)])


def _lead(nodes: Nodes) -> Floats:
    """The margin, with a sign that tells the two sides of most boundaries apart."""
    side = 2 * (nodes.log_posterior.argmax(axis=1) % 2) - 1
    return np.asarray(side * margin(np.exp(nodes.log_posterior)))


def _normalised(parts: Floats | int) -> Floats:
    return np.asarray(parts / np.sum(parts, axis=0).clip(1e-300))
