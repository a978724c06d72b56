"""R_n(k), the risk of k-NN on n points, by whichever tier suits n."""

import math

import numpy as np

from verify.base import InputError, Rng, one_of, stream, whole_number
from verify.distributions.distribution import Distribution
from verify.exact.limits import LARGEST_K, ExactTier
from verify.exact.nodes import Quadrature
from verify.neighbours.search import DISTANCES, Index
from verify.simulation import far
from verify.simulation.blind_spots import rare_sample_risk, untested_mass
from verify.simulation.pairing import paired_bias
from verify.simulation.plans import LARGEST_DIRECT, sample_size
from verify.statistics.estimate import Estimate

DIRECT_UP_TO = 10**6


def finite_risk(
    dist: Distribution,
    n: int | str,
    k: int,
    seed: int = 0,
    *,
    distance: str = "euclidean",
    tier: str | None = None,
) -> Estimate:
    """R_n(k), equation (7). Only its difference from the exact tier's R(k) is simulated.

    Samples of up to 10^6 points are drawn in full, and beyond that only neighbourhoods are.
    `tier`, "direct" or "far", overrides that choice.
    """
    n, k = sample_size(n), whole_number("k", k, 1, LARGEST_K)
    if k > n:
        raise InputError(f"k is {k}, but n is only {n}. Use k <= n.")
    one_of("distance", distance, DISTANCES)
    if tier is not None and one_of("tier", tier, ("direct", "far")) == "direct":
        whole_number("n, in the direct tier,", n, 1, LARGEST_DIRECT)
    exact, rng = ExactTier(dist, seed), stream(seed, "finite")
    bias = None
    if tier == "far" or (tier is None and n > DIRECT_UP_TO):
        bias = far_bias(exact.quadrature, n, k, distance, rng)
    if bias is None or (tier is None and not bias.resolved and n <= LARGEST_DIRECT):
        bias = direct_bias(exact.quadrature, n, k, distance, rng)
    return exact.risk(k) + bias


def far_bias(quadrature: Quadrature, n: int, k: int, distance: str, rng: Rng) -> Estimate:
    """R_n(k) - R(k) from neighbourhoods. Where they cost too much, it is unresolved."""
    rung = far.measure(quadrature, n, k, distance, 2**14, rng, patience=8)
    resolved = rung.status != "too costly"
    return Estimate(float(rung.bias[:, -1].mean()), rung.error(k), "far", resolved)


def direct_bias(quadrature: Quadrature, n: int, k: int, distance: str, rng: Rng) -> Estimate:
    """R_n(k) - R(k) from whole samples, each with fresh test points."""
    dist = quadrature.dist
    sets = int(np.clip(400_000 // n, 8, 1000))
    size = int(np.clip(2**19 // (sets * k), 16, 2048))
    nodes, results = quadrature.draw(2 ** math.ceil(math.log2(sets * size)), rng), []
    for tests in nodes.split(sets, rng):
        x = dist.marginal.sample(n, rng)
        voters = Index(x, distance, rng).neighbours(k, tests.x)
        if voters.size < n:
            posteriors = dist.posterior(x[voters.ravel()]).reshape(*voters.shape, -1)
        else:
            posteriors = dist.posterior(x)[voters]
        bias, slack = paired_bias(tests, posteriors, rng)
        results.append((bias[-1], slack))
    biases, slacks = np.array(results).T
    missed = untested_mass(n, k, dist.dim, len(nodes.x)) + rare_sample_risk(
        n, k, nodes.bayes_risk, sets
    )
    return Estimate.mean_of(biases, "direct", float(slacks.mean()) + missed)
