"""R_n(k) - R(k) at test points whose neighbours are known, with the labels averaged out."""

import numpy as np

from verify.base import Floats, Rng
from verify.distributions.labels import invert, uniform_bits
from verify.exact import mixed_vote
from verify.exact.nodes import Nodes
from verify.neighbours.votes import vote_losses

_NEGLIGIBLE = 1e-7
_LABELLINGS = 64


def excess_and_limit(tests: Nodes, neighbours: Floats) -> tuple[Floats, Floats]:
    """The excess risk for each k, given the neighbours' posteriors, and its limit at the same x."""
    losses, k = tests.losses, neighbours.shape[1]
    limit = mixed_vote.limit_loss(np.exp(tests.log_posterior), losses, k)
    return mixed_vote.expected_loss(neighbours, losses).sum(axis=0), limit.sum(axis=0)


def paired_bias(tests: Nodes, neighbours: Floats, rng: Rng) -> tuple[Floats, float]:
    """An estimate of R_n(k) - R(k) for each k, and a bound on what it may have left out.

    `neighbours` is (m, k, classes). The vote can differ from its limit only if a neighbour's
    label differs from the one drawn at x, so the summed total variation bounds the bias.
    """
    m, k, classes = neighbours.shape
    own, losses = np.exp(tests.log_posterior), tests.losses
    bound = float((np.abs(neighbours - own[:, None]).sum(axis=(1, 2)) / 2 * losses.max(1)).sum())
    if bound < _NEGLIGIBLE:
        return np.zeros(k), bound
    if mixed_vote.affordable(k, classes) == k:
        excess, limit = excess_and_limit(tests, neighbours)
        return excess - limit, 0.0
    # Too many tallies to enumerate: draw both votes from the same random numbers.
    bits, voters = uniform_bits(rng, m * k, _LABELLINGS), np.arange(m * k).reshape(m, k)
    excess, limit = (
        vote_losses(voters, invert(posteriors, bits), losses).mean(axis=0)
        for posteriors in (neighbours.reshape(-1, classes), np.repeat(own, k, axis=0))
    )
    return excess - limit, min(bound, float(losses.max()) / _LABELLINGS)
