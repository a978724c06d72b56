"""Poll a sample that is too large to hold.

L_n(k) is an average over the sample's members. A poll draws some of them, each with its label and
the labels of its C_n neighbours, and the rule's own code votes. Members are over-sampled where a
vote is close, and weighted back. They come in groups, at sites that share a neighbourhood.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from verify.base import Floats, Ints, Mapper, Rng, in_turn
from verify.distributions.densities import log_sum
from verify.distributions.labels import draw
from verify.exact.limit_vote import log_rough_gap
from verify.exact.mixed_vote import regret
from verify.exact.nodes import Nodes, Quadrature, systematic_sample
from verify.neighbours.votes import draw_coins, vote_losses
from verify.rules.paper import Rule
from verify.simulation import close_votes, neighbourhoods, probes
from verify.simulation.far import MOST_UNFINISHED
from verify.statistics.weighted_sums import Curve, Sums

BATCHES = 16
_MOST_NEIGHBOURS = 2**20  # coordinates to draw in one poll
_CHUNK = 2**18  # labels at a time, so that they stay in the cache


@dataclass(frozen=True)
class Poll:
    """Each curve runs over k = 1, ..., C_n."""

    n: int
    cap: int
    members: int
    drawn: bool  # whether the neighbours differ from x in floating point
    above_cap: Curve  # L_n(k) - L_n(C_n)
    above_bayes: Curve  # L_n(k) less the Bayes classifier's errors on the same members
    excess: Curve  # the risk of k-NN above R*, from a second poll of test points
    unfinished: float  # the mass of the sites whose neighbours were not all found
    mismatches: int  # votes that differ from a brute-force count
    label_tally: Floats


class TooCostly(Exception):
    """The density varies too much across a neighbourhood to draw it."""


def poll(
    quadrature: Quadrature,
    rule: Rule,
    n: int,
    members: int,
    rng: Rng,
    sampler: neighbourhoods.Sampler,
    mapper: Mapper = in_turn,
) -> Poll | None:
    """About `members` members of one sample of n, or None if their neighbours cost too much."""
    k = rule.largest_k(n)
    batches = [
        _Batch(quadrature, rule, n, k, members // BATCHES, own, sampler)
        for own in rng.spawn(BATCHES)
    ]
    try:
        above_cap, above_bayes, excess = map(
            Curve.of, zip(*mapper(_Batch.run, batches), strict=True)
        )
    except TooCostly:
        return None
    return Poll(
        n=n,
        cap=k,
        members=sum(batch.polled for batch in batches),
        drawn=any(batch.drawn for batch in batches),
        above_cap=above_cap,
        above_bayes=above_bayes,
        excess=excess,
        unfinished=sum(batch.unfinished for batch in batches) / BATCHES,
        mismatches=sum(batch.mismatches for batch in batches),
        label_tally=np.vstack([batch.tallies for batch in batches]),
    )


def log_closeness(log_posterior: Floats) -> Floats:
    """k times this is the log of Chernoff's bound on the second class holding the first."""
    p = np.exp(np.sort(log_posterior, axis=1))
    return np.asarray(np.log(2 * np.sqrt(p[:, -1] * p[:, -2]) + p[:, :-2].sum(axis=1) + 1e-300))


def _shares(log_masses: Floats) -> Floats:
    """Each row sums to 1, unless it has no mass."""
    masses = np.exp(log_masses - log_masses.max(axis=-1, keepdims=True).clip(-1e300))
    return np.asarray(masses / masses.sum(axis=-1, keepdims=True).clip(1))


def _lengths(closeness: Floats, log_close: Floats) -> Floats:
    """A site is mostly given the lengths at which its own close votes weigh the most."""
    m = np.arange(1, len(log_close) + 1)
    usual = 1 / m / (1 / m).sum() + 1 / len(m)
    weighs = softmax(np.outer(closeness, m) - log_close + np.log(usual), axis=1)
    return np.asarray(0.8 * weighs + 0.1 * usual)


@dataclass(frozen=True)
class _Sites:
    log_weight: Floats
    own: Floats
    neighbours: Floats  # their posteriors: (sites, k, classes), or 1 for k if they equal x
    lengths: Floats  # how likely each site is to be given a close vote of each length


@dataclass
class _Batch:
    """One independent estimate of each curve, and what was noted on the way."""

    quadrature: Quadrature
    rule: Rule
    n: int
    k: int
    members: int
    rng: Rng
    sampler: neighbourhoods.Sampler
    drawn: bool = False
    polled: int = 0
    unfinished: float = 0.0
    mismatches: int = 0
    tallies: list[Floats] = field(default_factory=list)

    @property
    def sites(self) -> int:
        return int(np.clip(self.members // 32, 32, 128))

    def run(self) -> tuple[Sums, Sums, Sums]:
        k, pool = self.k, self.quadrature.draw(32 * self.sites, self.rng)
        above_cap, above_bayes, excess = (Sums(-math.log(self.n), k) for _ in range(3))
        # Most of g(k) can lie in another place for each k, and the noise is where votes are close.
        ks = np.geomspace(1, k, 2 + int(math.log2(k))).round().astype(int).tolist()
        wrong = np.array([log_rough_gap(pool.log_posterior, votes) for votes in ks])
        closeness = log_closeness(pool.log_posterior)
        close = np.outer(np.linspace(k / 8, k / 2, len(ks)), closeness)
        totals = log_sum((pool.log_weight + np.outer(ks, closeness)).T)
        log_close = np.interp(np.arange(1, k + 1), ks, totals)
        # Each score gets an equal share of the sites, and so does the law of X itself.
        of_wrong = _shares(pool.log_weight + wrong)
        mass = _shares(pool.log_weight) + of_wrong.sum(axis=0)
        of_close = _shares(pool.log_weight + close)
        sites = self._sites(pool, mass + of_close.sum(axis=0), close[-1], log_close)
        group = 32 * -(-self.members // (32 * len(sites.own)))  # whole vector steps
        for rows, labels, log_weight in self._groups(sites, group):
            own = draw(sites.own[rows], group, self.rng).ravel()
            errors = self._errors(own, labels, probed=not rows.start)
            bayes_errs = own != sites.own[rows].argmax(axis=1).repeat(group)
            above_cap.add(log_weight, errors, errors[:, -1].astype(float))
            above_bayes.add(log_weight, errors, bayes_errs.astype(float))
            self.polled += len(own)
        sites = self._sites(pool, mass + of_wrong[:3].sum(axis=0), wrong[-1], log_close)
        for rows, labels, log_weight in self._groups(sites, group // 2):
            losses = self._losses(sites.own[rows], labels, probed=not rows.start)
            excess.add(log_weight, losses, np.zeros(len(losses)))
        return above_cap, above_bayes, excess

    def _sites(self, pool: Nodes, mass: Floats, likeness: Floats, log_close: Floats) -> _Sites:
        """In proportion to `mass`. `log_close` is the log of the mass of close votes, at each k."""
        dist, k, log_n = self.quadrature.dist, self.k, math.log(self.n)
        distance, count = self.rule.distance, self.sites
        if drawn := not neighbourhoods.coincide(dist.marginal, pool.x, log_n, k, distance):
            count = int(np.clip(_MOST_NEIGHBOURS // (BATCHES * k * (2 + dist.dim)), 32, count))
        rows, log_factor = systematic_sample(np.log(mass + 1e-300), likeness, count, self.rng)
        log_weight, own = pool.log_weight[rows] + log_factor, np.exp(pool.log_posterior[rows])
        lengths = _lengths(log_closeness(pool.log_posterior[rows]), log_close)
        if not drawn:
            return _Sites(log_weight, own, own[:, None].copy(), lengths)
        budget = count * neighbourhoods.usual_proposals(k, dist.dim)
        near, done = self.sampler(dist.marginal, pool.x[rows], log_n, k, distance, self.rng, budget)
        if (lost := float(np.exp(log_weight[~done]).sum())) > BATCHES * MOST_UNFINISHED:
            raise TooCostly
        self.drawn, self.unfinished = True, self.unfinished + lost
        posteriors = dist.posterior(near.reshape(-1, dist.dim)).reshape(count, k, -1)
        return _Sites(log_weight, own, posteriors, lengths)

    def _groups(
        self, sites: _Sites, group: int
    ) -> Iterator[tuple[slice, NDArray[np.uint8], Floats]]:
        """A few sites at a time: the labels of each member's neighbours, and its log weight."""
        step = max(1, _CHUNK // (self.k * group))
        for rows in (slice(start, start + step) for start in range(0, len(sites.own), step)):
            own, neighbours, lengths = sites.own[rows], sites.neighbours[rows], sites.lengths[rows]
            labels, log_weight = close_votes.draw_labels(own, neighbours, lengths, group, self.rng)
            self.tallies.append(probes.weighted_label_tally(neighbours, labels, log_weight))
            yield rows, labels, log_weight + sites.log_weight[rows].repeat(group) - math.log(group)

    def _errors(self, own: NDArray[np.uint8], labels: NDArray[np.uint8], probed: bool) -> Ints:
        """The rule's count, with each member as one labelling of a point and its neighbours."""
        coins, classes = draw_coins(self.rng, (1, len(own))), self.quadrature.dist.n_classes
        row, near = np.array([self.k]), np.arange(self.k)[None]
        errors = self.rule.count_errors(row, near, np.vstack([labels, own]), classes, coins)
        if probed:
            few = slice(None, None, 1 + labels.size // 4000)
            right = probes.errors_by_brute_force(own[few], labels.T[few], coins[0, few])
            self.mismatches += int((errors[few] != right).sum())
        return errors

    def _losses(self, own: Floats, labels: NDArray[np.uint8], probed: bool) -> Floats:
        near, regrets = np.arange(self.k)[None], regret(own)
        groups = zip(np.split(labels, len(own), axis=1), regrets[:, None], strict=True)
        losses = np.vstack([vote_losses(near, group, loss) for group, loss in groups])
        if probed:
            right = probes.losses_by_brute_force(labels.T[:8], regrets[0])
            self.mismatches += int((abs(losses[:8] - right) > 1e-12).sum())
        return losses
