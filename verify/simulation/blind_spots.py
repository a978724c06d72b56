"""What a simulation can miss altogether, so that no spread among its replicates shows it."""

import math

import numpy as np

from verify.statistics.estimate import undrawn_chance

_ENOUGH = 10  # test points that a region should expect


def untested_mass(n: int, k: int, dim: int, test_points: int) -> float:
    """The mass where k-NN may be far from its limit, if test points are too few to land there.

    That is a fringe of mass k / n, where the neighbours are distant, and a strip one neighbourhood
    wide along any jump of the posterior.
    """
    log_fringe = math.log(k) - math.log(n)
    masses = (math.exp(log_fringe), math.exp(log_fringe / dim))
    return max((mass for mass in masses if mass * test_points < _ENOUGH), default=0.0)


def rare_sample_risk(n: int, k: int, bayes_risk: float, point_sets: int) -> float:
    """The risk that rare samples may carry, when classes are so far apart that nothing else errs.

    It arises where a sample leaves a hole, and holes have a mass of about k / n.
    """
    return k / n * undrawn_chance(point_sets) if bayes_risk * max(n, 100) < 1 else 0.0


def log_strip_mass(n: int, k: int, dim: int, jumps: bool) -> float:
    """Of the strip along a jump of the posterior, even where the neighbours equal x as floats."""
    return (math.log(k) - math.log(n)) / dim if jumps else -math.inf


def log_unpolled_mass(n: int, k: int, dim: int, jumps: bool) -> float:
    """What a poll cannot meet: that strip, and sqrt(k / n).

    The root exceeds the fringe of k / n. It is the fringe of a Cauchy tail, and it covers the noise
    between the sample's own averages and the law's shares, by which the members are weighted back.
    """
    return float(np.logaddexp((math.log(k) - math.log(n)) / 2, log_strip_mass(n, k, dim, jumps)))
