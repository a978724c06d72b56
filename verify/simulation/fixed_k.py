"""The risks of fixed ks on whole samples, for where a ball is too wide to integrate."""

import math
import uuid
from collections.abc import Sequence

import numpy as np

from verify.base import Floats, Rng
from verify.exact.any_k import Allowed, shortfall
from verify.exact.choice import Chooser
from verify.exact.nodes import Nodes, Quadrature
from verify.neighbours.ball import Ball
from verify.neighbours.search import Index
from verify.neighbours.votes import vote_losses
from verify.simulation.blind_spots import rare_sample_risk, untested_mass
from verify.simulation.pairing import paired_bias
from verify.statistics.estimate import Estimate, undrawn_chance

SMALL = 300  # up to this n, every ball is wide
LONGEST_PAIRED = 16  # vote that is measured against its limit

_LABELLINGS, _FIRST_SETS = 32, 16
_MOST_WORK = 2e7  # roughly in points drawn, or neighbours read


def on_whole_samples(
    quadrature: Quadrature,
    n: int,
    ks: Sequence[int],
    rng: Rng,
    distance: str,
    less_limit: bool,
    allowed: Allowed,
    patience: float = 1,
    to_beat: float = math.inf,
) -> list[Estimate]:
    """R_n(k) - R*, or R_n(k) - R(k) if `less_limit`, from samples that each have fresh tests.

    It gives nothing, and draws no sample, if no error could come out below `to_beat`.
    """
    dist, source, columns = quadrature.dist, uuid.uuid4().hex, np.subtract(ks, 1)
    size = int(np.clip(min(1, 4 * patience) * 2**21 // ks[-1], 32, np.clip(n // 4, 64, 2048)))
    search = ks[-1] + 20 * dist.dim + n * dist.dim / 200 * (dist.dim > 6)
    most_sets = patience * _MOST_WORK / (3000 + n * (2 + dist.dim / 2) + size * search)

    def one(tests: Nodes) -> tuple[Floats, float, float]:
        x, losses = dist.marginal.sample(n, rng), tests.losses
        voters = Index(x, distance, rng).neighbours(ks[-1], tests.x)
        if voters.size < n:
            rows, inverse = np.unique(voters, return_inverse=True)
            x, voters = x[rows], inverse.reshape(voters.shape)
        if less_limit:
            bias, slack = paired_bias(tests, dist.posterior(x)[voters], rng)
            return bias[columns], slack, 0.0
        labels = dist.draw_labels(dist.posterior(x), _LABELLINGS, rng)
        return vote_losses(voters, labels, losses).mean(axis=0)[columns], 0.0, losses.max()

    chooser = None
    if ks[-1] > LONGEST_PAIRED and n > SMALL and patience > 0.1:
        chooser = Chooser(quadrature, Ball(dist.dim, distance), ks, np.log(np.divide(ks, n)), rng)
    readings: list[tuple[Floats, float, float]] = []
    bayes_risk = quadrature.draw(4096, rng).bayes_risk
    more = int(np.clip(min(1, patience) * 400_000 / n, 8, 1000)) if less_limit else _FIRST_SETS
    while True:
        if chooser:
            tests = chooser.choose(more, size, rng)
        else:
            tests = quadrature.draw(2 ** math.ceil(math.log2(more * size)), rng).split(more, rng)
        if not (readings or less_limit):
            heaviest = np.mean([own.losses.max() for own in tests])
            if heaviest * undrawn_chance(max(more, most_sets) * _LABELLINGS) > to_beat:
                return []
        readings += map(one, tests)
        values, slacks, largest = map(np.array, zip(*readings, strict=True))
        sets, found = len(values), []
        for k, own in zip(ks, values.T, strict=True):
            missed = slacks.mean() + untested_mass(n, k, dist.dim, sets * size)
            missed += rare_sample_risk(n, k, bayes_risk, sets)
            missed += largest.mean() * undrawn_chance(sets * (_LABELLINGS if own.any() else 1))
            found.append(Estimate.mean_of(own, "direct", float(missed), source))
        wanted = 1.2 * min(shortfall(found, allowed), 3) ** 2
        more = int(min(sets * wanted, most_sets)) - sets
        if wanted <= 1.2 or more < sets / 5:
            return found
