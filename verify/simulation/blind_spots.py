"""What a simulation can miss altogether, so that no spread among its replicates shows it."""

import math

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
