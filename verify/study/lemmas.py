"""The paper's six lemmas, each in a finite form that a wrong harness or law would fail."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from verify.base import Ints, stream
from verify.claims import direct as direct_claims
from verify.claims.statistics import LEVEL, mean_bounds, share_bounds
from verify.claims.verdicts import RARE, Outcome
from verify.distributions.distribution import Distribution
from verify.knn.rule import Rule
from verify.knn.search import Index
from verify.simulation import far
from verify.simulation.plans import Plan, show_size
from verify.study.evidence import gather
from verify.study.judging import needs_larger_n, verdicts_of
from verify.theory import bounds
from verify.theory.estimates import SURE
from verify.theory.limits import ExactTier

_KS = (1, 9, 101, 1001)
_RULE = Rule()


@dataclass(frozen=True)
class Lemma:
    statement: str
    outcome: Outcome
    detail: str


def lemma_1(dist: Distribution, seed: int = 0) -> Lemma:
    """(18): g(k) never rises, and is at most (M - 1) / sqrt(k e)."""
    exact = ExactTier(dist, seed)
    floors = {k: exact.floors([k])[k] for k in _KS}
    ceiling, broken = 1.0, False
    for k, g in floors.items():
        broken |= g.value - SURE * g.error > min(ceiling, bounds.gap_at_most(k, dist.n_classes))
        ceiling = g.value + SURE * g.error
    last = floors[_KS[-1]]
    falls = last.value + last.error <= bounds.gap_at_most(_KS[-1], dist.n_classes)
    detail = ", ".join(f"g({k}) = {g.value:.3g}" for k, g in floors.items())
    return Lemma("g(k) falls to 0", _outcome(falls, broken), detail)


def lemma_2(dist: Distribution, seed: int = 0) -> Lemma:
    """(21): the largest |R_n(k) - R(k)| over k <= C_n gets below 0.001, on a simulated rung.

    By n = 10^(6d + 2), most neighbourhoods are 10^-6 wide. Under Cauchy tails a mass of
    sqrt(k / n) still has distant neighbours, so the ladder may go on to 10^(10d + 2). The bound
    shares its level among all k, which more than pays for those three looks.
    """
    quadrature, largest = ExactTier(dist, seed).quadrature, {}
    for power in (2, 4, 6, 8, 10):
        n, rng = 10 ** (power * dist.dim + 2), stream(seed, "lemma 2", power)
        rung = far.measure(quadrature, n, _RULE.cap(n), _RULE.distance, 2048, rng)
        largest[n] = min(1, math.exp(rung.log_largest_bias(LEVEL)))
        if shown := power >= 6 and rung.status == "simulated" and largest[n] < 1e-3:
            break
    detail = ", ".join(f"at most {gap:.1g} at n = {show_size(n)}" for n, gap in largest.items())
    return Lemma("R_n(k) nears R(k), uniformly over k <= C_n", _outcome(shown), detail)


def lemma_3(dist: Distribution, seed: int = 0) -> Lemma:
    """(27): |mu(X) - mu(its C_n-th neighbour)| is smaller on average at n = 10^4 than at 100.

    mu is the indicator of a half-space. It jumps, so continuity cannot do the lemma's work.
    """
    rng, sizes, points = stream(seed, "lemma 3"), (100, 10_000), 500
    low, middle, high = np.quantile(dist.marginal.sample(1000, rng), [0.25, 0.5, 0.75], axis=0)
    axis = np.argmax(high - low)  # the distance all but ignores a much narrower coordinate
    differs = np.empty((32, len(sizes)))
    for row in differs:
        x, tests = np.split(dist.marginal.sample(sizes[-1] + points, rng), [sizes[-1]])
        for column, n in enumerate(sizes):
            last = Index(x[:n], rng=rng).neighbours(_RULE.cap(n), tests)[:, -1]
            row[column] = np.mean((x[last, axis] > middle[axis]) != (tests[:, axis] > middle[axis]))
    fall = mean_bounds(differs[:, 0] - differs[:, 1], differs.size * points)[0]
    shares = zip(sizes, differs.mean(axis=0), strict=True)
    detail = "they differ by " + ", ".join(f"{s:.2g} at n = {show_size(n)}" for n, s in shares)
    statement = "A bounded function at a point's neighbours nears its value at the point"
    return Lemma(statement, _outcome(fall > 0), detail)


def lemma_4(dist: Distribution, seed: int = 0, k: int = 3) -> Lemma:
    """(37): the sets {point and its k neighbours} fall into at most q groups of disjoint sets.

    A set meets at most (k + 1) t others, where t bounds the in-degree, so q = (k + 1) t + 1.
    """
    rng, q = stream(seed, "lemma 4"), (k + 1) * bounds.in_degree(k, dist.dim) + 1
    x = dist.marginal.sample(10_000, rng)
    counts = {
        n: int(disjoint_groups(Index(x[:n], rng=rng).neighbours(k)).max()) + 1
        for n in (100, 1000, len(x))
    }
    detail = ", ".join(f"{count} at n = {show_size(n)}" for n, count in counts.items())
    # In many dimensions q exceeds n, and then even one group for each set would pass.
    detail += f"; the bound is {q:,}" + ("" if q < len(x) else ", too large to test here")
    statement = "The neighbour sets split into a bounded number of disjoint groups"
    return Lemma(statement, _outcome(q < len(x), max(counts.values()) > q), detail)


def lemma_5(dist: Distribution, seed: int = 0, rule: Rule = _RULE) -> Lemma:
    """(38): at n = 10^4, P(some L_n(k) is further than sqrt((6k + 1) / n) from R_n(k)) < 0.1."""
    evidence = gather(dist, rule, Plan((10_000,), far=()), seed)
    (rung,), bayes = evidence.direct.rungs, evidence.limits.bayes_risk
    ks = np.arange(1, rung.cap + 1)
    excess = [direct_claims.fixed_excess(rung, int(k), evidence.limits).by_set.mean() for k in ks]
    distance = abs(rung.errors / rung.n - bayes.value - np.array(excess))
    chance = share_bounds((distance > np.sqrt((6 * ks + 1) / rung.n)).any(axis=2))[1]
    detail = f"P(a stray) is at most {chance:.2g}; the furthest was {distance.max():.2g} away"
    return Lemma("L_n(k) concentrates, for all k <= C_n at once", _outcome(chance < RARE), detail)


def lemma_6(dist: Distribution, seed: int = 0, rule: Rule = _RULE) -> Lemma:
    """(48), (49): g(k) > 0 for every k computed, up to 1,061 at least, and k* diverges."""
    plan = Plan((100, 1000))
    evidence = gather(dist, rule, replace(plan, far=plan.far[-2:]), seed, unsettled=needs_larger_n)
    verdict, floors = verdicts_of(evidence)[1]["k_diverges"], evidence.limits.floors
    zero = [k for k, g in floors.items() if g.log_lower == -math.inf]
    detail = f"g({zero[0]}) may be 0." if zero else f"g(k) > 0 up to k = {max(floors)}."
    outcome = _outcome(
        not zero and verdict.outcome == "supported", verdict.outcome == "contradicted"
    )
    return Lemma("g(k) > 0, and k* goes to infinity", outcome, f"{detail} {verdict.reason}")


LEMMAS: dict[str, Callable[[Distribution, int], Lemma]] = {
    "1": lemma_1,
    "2": lemma_2,
    "3": lemma_3,
    "4": lemma_4,
    "5": lemma_5,
    "6": lemma_6,
}


def check_lemmas(dist: Distribution, seed: int = 0) -> dict[str, Lemma]:
    """All six, by their numbers in the paper."""
    return {number: lemma(dist, seed) for number, lemma in LEMMAS.items()}


def disjoint_groups(neighbours: Ints) -> Ints:
    """A group number for each set {i} + neighbours[i], such that no two in a group meet."""
    used = [0] * len(neighbours)  # for each point, the groups that hold it, as bits
    groups = []
    for point, others in enumerate(neighbours.tolist()):
        taken = used[point]
        for other in others:
            taken |= used[other]
        first_free = ~taken & (taken + 1)
        for member in (point, *others):
            used[member] |= first_free
        groups.append(first_free.bit_length() - 1)
    return np.array(groups)


def _outcome(shown: bool, broken: bool = False) -> Outcome:
    return "contradicted" if broken else "supported" if shown else "inconclusive"
