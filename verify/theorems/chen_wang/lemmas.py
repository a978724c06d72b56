"""The paper's six lemmas, each in a finite form that its false twin fails."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify.base import Floats, Ints, stream
from verify.distributions.distribution import CONDITIONS, Distribution
from verify.exact import inequalities
from verify.exact.limits import ExactTier, quadrature_for
from verify.rules.paper import Rule
from verify.simulation import far
from verify.simulation.far import FarRung
from verify.simulation.plans import Plan, show_size
from verify.statistics.bounds import LEVEL, share_bounds
from verify.statistics.estimate import BARS_FOR_CERTAINTY, Estimate
from verify.statistics.verdicts import Outcome, Verdict, outcome_of
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.claims import k_diverges
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.implied import RARE
from verify.theorems.chen_wang.paired_risk import fixed_excess
from verify.theorems.claim import Claim, Experiment, verdicts_on

_SIZES = (100, 10_000)
_SMOOTH = ("density", "lipschitz")


@dataclass(frozen=True)
class Lemma:
    statement: str
    outcome: Outcome
    detail: str


def _floors(e: Experiment) -> tuple[int, dict[int, Estimate]]:
    exact, most = ExactTier(e.dist, e.seed), e.rule.largest_k(10**1000)
    voters = {k: min(k, most) for k in (1, 9, 101, 1001)}
    return e.dist.n_classes, {k: exact.floors([used])[used] for k, used in voters.items()}


def _floors_fall(measured: tuple[int, dict[int, Estimate]]) -> Verdict:
    """(18): g(k) never rises, and is at most (M - 1) / sqrt(k e)."""
    (classes, floors), ceiling, broken = measured, 1.0, False
    for k, g in floors.items():
        margin, bound = BARS_FOR_CERTAINTY * g.error, inequalities.gap_at_most(k, classes)
        broken |= g.value - margin > min(ceiling, bound)
        ceiling = g.value + margin
    detail = ", ".join(f"g({k}) = {g.value:.3g}" for k, g in floors.items())
    return Verdict(outcome_of(g.value + g.error <= bound, broken), detail)


def _biases(e: Experiment) -> list[FarRung]:
    """By n = 10^(6d + 2), most neighbourhoods are 10^-6 wide. Under Cauchy tails a mass of
    sqrt(k / n) still has distant neighbours, so the ladder may go on to 10^(10d + 2).
    """
    quadrature, rungs = quadrature_for(e.dist, e.seed), []
    for power in (2, 4, 6, 8, 10):
        n, rng = 10 ** (power * e.dist.dim + 2), stream(e.seed, "lemma 2", power)
        k = min(e.rule.largest_k(n), 5000)
        rungs.append(far.measure(quadrature, n, k, e.rule.distance, 2048, rng))
        if power >= 6 and _bias_vanishes(rungs).outcome == "supported":
            break
    return rungs


def _bias_vanishes(rungs: list[FarRung]) -> Verdict:
    """(21): the largest |R_n(k) - R(k)| over k <= C_n gets below 0.001, on a simulated rung.

    The bound shares its level among all k, which more than pays for three looks.
    """
    largest = {rung.n: min(1, math.exp(rung.log_largest_bias(LEVEL))) for rung in rungs}
    detail = ", ".join(f"at most {gap:.1g} at n = {show_size(n)}" for n, gap in largest.items())
    shown = rungs[-1].status == "simulated" and largest[rungs[-1].n] < 1e-3
    return Verdict(outcome_of(shown), detail)


def _crossings(e: Experiment) -> Floats:
    """How often a point and its C_n-th neighbour lie on two sides of a plane, in 32 samples."""
    rng, density = stream(e.seed, "lemma 3"), e.dist.marginal
    low, middle, high = np.quantile(density.sample(1000, rng), [0.25, 0.5, 0.75], axis=0)
    axis = np.argmax(high - low)  # the distance all but ignores a much narrower coordinate
    differs = np.empty((32, len(_SIZES)))
    for row in differs:
        x, tests = np.split(density.sample(_SIZES[-1] + 500, rng), [_SIZES[-1]])
        for column, n in enumerate(_SIZES):
            last = e.search(x[:n], rng=rng).neighbours(e.rule.largest_k(n), tests)[:, -1]
            row[column] = np.mean((x[last, axis] > middle[axis]) != (tests[:, axis] > middle[axis]))
    return differs


def _crossings_vanish(differs: Floats) -> Verdict:
    """(27): |mu(X) - mu(its C_n-th neighbour)| is smaller on average at n = 10^4 than at 100.

    mu is the indicator of a half-space. It jumps, so continuity cannot do the lemma's work.
    """
    fall = Estimate.mean_of(differs[:, 0] - differs[:, 1], "direct").bounds(LEVEL)[0]
    shares = zip(_SIZES, differs.mean(axis=0), strict=True)
    detail = "they differ by " + ", ".join(f"{s:.2g} at n = {show_size(n)}" for n, s in shares)
    return Verdict(outcome_of(fall > 0), detail)


def _group_counts(e: Experiment, k: int = 3) -> tuple[int, dict[int, int]]:
    """A set meets at most (k + 1) t others, where t bounds the in-degree, so q = (k + 1) t + 1."""
    rng, q = stream(e.seed, "lemma 4"), (k + 1) * inequalities.in_degree(k, e.dist.dim) + 1
    x = e.dist.marginal.sample(_SIZES[-1], rng)
    sets = {n: e.search(x[:n], rng=rng).neighbours(k) for n in (100, 1000, len(x))}
    return q, {n: int(disjoint_groups(near).max()) + 1 for n, near in sets.items()}


def _groups_are_few(measured: tuple[int, dict[int, int]]) -> Verdict:
    """(37): the sets {point and its k neighbours} fall into at most q groups of disjoint sets."""
    q, counts = measured
    detail = ", ".join(f"{count} at n = {show_size(n)}" for n, count in counts.items())
    # In many dimensions q exceeds n, and then even one group for each set would pass.
    detail += f"; the bound is {q:,}" + ("" if q < max(counts) else ", too large to test here")
    return Verdict(outcome_of(q < max(counts), max(counts.values()) > q), detail)


def _errors_concentrate(evidence: Evidence) -> Verdict:
    """(38): at n = 10^4, P(some L_n(k) is further than sqrt((6k + 1) / n) from R_n(k)) < 0.1."""
    (cell,), limits = evidence.ladder, evidence.limits
    ks = np.arange(1, cell["errors"].shape[-1] + 1)
    risks = [(limits.bayes_risk + fixed_excess(cell, int(k), limits)).value for k in ks]
    distance = abs(cell["errors"] / cell.n - risks)
    chance = share_bounds((distance > np.sqrt((6 * ks + 1) / cell.n)).any(axis=2))[1]
    detail = f"P(a stray) is at most {chance:.2g}; the furthest was {distance.max():.2g} away"
    return Verdict(outcome_of(chance < RARE), detail)


def _floors_and_k(evidence: Evidence) -> Verdict:
    """(48), (49): g(k) > 0 for every k computed, up to 1,061 at least, and k* diverges."""
    verdict, floors = k_diverges.CLAIM.verdict(evidence), evidence.limits.floors
    zero = [k for k, g in floors.items() if g.log_lower == -math.inf]
    detail = f"g({zero[0]}) may be 0." if zero else f"g(k) > 0 up to k = {max(floors)}."
    shown, broken = not zero and verdict.outcome == "supported", verdict.outcome == "contradicted"
    return Verdict(outcome_of(shown, broken), f"{detail} {verdict.reason}")


_HALF = twins.with_rule("The cap is half of n", Rule(lambda n: n // 2))
LEMMAS: tuple[Claim[Any], ...] = (
    Claim("1", "g(k) falls to 0", (), _floors, _floors_fall, (twins.cap_stuck_at(9),)),
    Claim(
        "2",
        "R_n(k) nears R(k), uniformly over k <= C_n",
        _SMOOTH,
        _biases,
        _bias_vanishes,
        (_HALF,),
    ),
    Claim(
        "3",
        "A bounded function at a point's neighbours nears its value at the point",
        _SMOOTH,
        _crossings,
        _crossings_vanish,
        (twins.NOT_NEAREST, _HALF),
    ),
    Claim(
        "4",
        "The neighbour sets split into a bounded number of disjoint groups",
        (),
        _group_counts,
        _groups_are_few,
        (twins.NOT_NEAREST,),
    ),
    Claim(
        "5",
        "L_n(k) concentrates, for all k <= C_n at once",
        _SMOOTH,
        lambda e: gather(replace(e, plan=Plan(_SIZES[-1:], far=()))),
        _errors_concentrate,
        (twins.RESUBSTITUTION,),
    ),
    Claim(
        "6",
        "g(k) > 0, and k* goes to infinity",
        tuple(CONDITIONS),
        gather,
        _floors_and_k,
        (twins.ALL_TIED, *twins.BOUNDED_K),
    ),
)
PLAN = Plan((100, 1000), far=(10**300, 10**1000))


def check_lemmas(dist: Distribution, seed: int = 0) -> dict[str, Lemma]:
    """All six, by their numbers in the paper."""
    found = verdicts_on(LEMMAS, Experiment(dist, PLAN, seed))
    return {number: Lemma(v.statement, v.outcome, v.reason) for number, v in found.items()}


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
