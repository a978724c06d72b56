"""The paper's six lemmas, each in a finite form that its false twin fails."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from verify.base import Ints, stream
from verify.distributions.distribution import CONDITIONS, Distribution
from verify.exact import inequalities
from verify.exact.limits import ExactTier, Limits, quadrature_for
from verify.simulation import far
from verify.simulation.far import FarRung
from verify.simulation.neighbourhoods import usual_proposals
from verify.simulation.plans import Plan, show_size
from verify.simulation.poll import Poll, poll
from verify.statistics.bounds import LEVEL, share_bounds
from verify.statistics.estimate import BARS_FOR_CERTAINTY, Estimate
from verify.statistics.verdicts import Outcome, Verdict, outcome_of
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.claims import k_diverges
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.claim import Claim, Experiment, verdicts_on

_SMOOTH = ("density", "lipschitz")


@dataclass(frozen=True)
class Lemma:
    statement: str
    outcome: Outcome
    detail: str


def _floors(e: Experiment) -> tuple[int, Limits]:
    """At the k that the rule can reach by n = 10^1000."""
    exact, most = ExactTier(e.dist, e.seed, 1001), e.rule.largest_k(10**1000)
    floors = {k: exact.floors([min(k, most)])[min(k, most)] for k in (1, 9, 101, 1001)}
    drops = exact.drops([min(501, most), min(1001, most)])
    return e.dist.n_classes, Limits(exact.risk(), floors, drops)


def _floors_fall(measured: tuple[int, Limits]) -> Verdict:
    """(18): g(k) never rises, is at most (M - 1) / sqrt(k e), and still falls from 501 to 1,001."""
    (classes, limits), ceiling, broken = measured, 1.0, False
    for k, g in limits.floors.items():
        margin, bound = BARS_FOR_CERTAINTY * g.error, inequalities.gap_at_most(k, classes)
        broken |= g.value - margin > min(ceiling, bound)
        ceiling = g.value + margin
    (drop,) = limits.drops.values()
    falls = drop.log_lower > -math.inf or g.log_value == -math.inf
    detail = ", ".join(f"g({k}) = {g.value:.3g}" for k, g in limits.floors.items())
    detail += "" if falls else ", but it is not shown to fall beyond k = 501"
    return Verdict(outcome_of(falls and g.value + g.error <= bound, broken), detail)


def _biases(e: Experiment) -> list[FarRung]:
    """By n = 10^(6d + 2), most neighbourhoods are 10^-6 wide. Under Cauchy tails a mass of
    sqrt(k / n) still has distant neighbours, so the ladder may go on to 10^(10d + 2).
    """
    quadrature, rungs = quadrature_for(e.dist, e.seed), []
    for power in (2, 4, 6, 8, 10):
        n, rng = 10 ** (power * e.dist.dim + 2), stream(e.seed, "lemma 2", power)
        k = e.rule.largest_k(n)
        rungs.append(far.measure(quadrature, n, k, e.rule.distance, 2048, rng, e.sampler))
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


def _crossings(e: Experiment) -> dict[int, NDArray[np.bool_]]:
    """Whether a point and its min(C_n, 40)-th neighbour differ in mu, which marks stripes."""
    rng, density, found = stream(e.seed, "lemma 3"), e.dist.marginal, {}
    x = density.sample(2000, rng)
    low, high = np.quantile(x, [0.25, 0.75], axis=0)
    axis = np.argmax(high - low)  # the distance all but ignores a much narrower coordinate
    edges = np.quantile(x[:, axis], np.linspace(0, 1, 101)[1:-1])
    for n in (10 ** (power * density.dim + 4) for power in (2, 8)):
        k, x = min(e.rule.largest_k(n), 40), density.sample(1000, rng)
        budget = len(x) * usual_proposals(k, density.dim)
        near, done = e.sampler(density, x, math.log(n), k, e.rule.distance, rng, budget)
        stripes = np.searchsorted(edges, [x[:, axis], near[:, -1, axis]]) % 2
        found[n] = (stripes[0] != stripes[1]) | ~done
    return found


def _crossings_vanish(differs: dict[int, NDArray[np.bool_]]) -> Verdict:
    """(27): E |mu(X) - mu(its neighbour)| gets below 0.01.

    mu has 99 jumps, so continuity cannot do the lemma's work.
    """
    shares = (f"{found.mean():.2g} at n = {show_size(n)}" for n, found in differs.items())
    last = differs[max(differs)]
    shown = share_bounds(int(last.sum()), last.size)[1] < 0.01
    return Verdict(outcome_of(shown), "they differ by " + ", ".join(shares))


def _group_counts(e: Experiment, k: int = 3) -> tuple[int, dict[int, int], int]:
    """A set meets at most (k + 1) t others, where t bounds the in-degree, so q = (k + 1) t + 1."""
    rng, q = stream(e.seed, "lemma 4"), (k + 1) * inequalities.in_degree(k, e.dist.dim) + 1
    x = e.dist.marginal.sample(10_000, rng)
    sets = {n: e.search(x[:n], rng=rng).neighbours(k) for n in (100, 1000, len(x))}
    reach = np.linalg.norm(x[sets[len(x)][:200]] - x[:200, None], axis=2).max(axis=1)
    crowded = (cdist(x[:200], x) < (1 - 1e-9) * reach[:, None]).sum(axis=1) > k
    counts = {n: int(disjoint_groups(near).max()) + 1 for n, near in sets.items()}
    return q, counts, int(crowded.sum())


def _groups_are_few(measured: tuple[int, dict[int, int], int]) -> Verdict:
    """(37): the sets {point and its k neighbours} fall into at most q groups of disjoint sets.

    Random sets do too at any n that fits, but not at every n. So the geometry that bounds q is
    checked as well: no other point lies inside a set's ball.
    """
    q, counts, crowded = measured
    detail = ", ".join(f"{count} at n = {show_size(n)}" for n, count in counts.items())
    # In many dimensions q exceeds n, and then even one group for each set would pass.
    detail += f"; the bound is {q:,}" + ("" if q < max(counts) else ", too large to test here")
    detail += f"; {crowded} of 200 sets are not a point's nearest" * bool(crowded)
    return Verdict(outcome_of(q < max(counts), max(counts.values()) > q or crowded > 0), detail)


def _polled_errors(e: Experiment) -> tuple[Poll | None, dict[int, Estimate]]:
    exact, n = ExactTier(e.dist, e.seed, 133), 10 ** min(100, 6 * e.dist.dim + 4)
    found = poll(exact.finer, e.rule, n, 2**18, stream(e.seed, "lemma 5"), e.sampler)
    return found, exact.floors(range(1, found.cap + 1)) if found else {}


def _errors_near_limits(measured: tuple[Poll | None, dict[int, Estimate]]) -> Verdict:
    """(38): in a polled sample, every L_n(k) with k <= C_n is within 0.02 of the limit R(k)."""
    found, floors = measured
    if not found:
        return Verdict("inconclusive", "The neighbours cost too much to draw.")
    gaps = (found.above_bayes.at(k) - g for k, g in floors.items())
    furthest = max(abs(end) for gap in gaps for end in gap.bounds(LEVEL)) + found.unfinished
    detail = f"|L_n(k) - R(k)| is at most {furthest:.2g}, in a sample of {show_size(found.n)}"
    return Verdict(outcome_of(furthest < 0.02), detail)


def _floors_and_k(evidence: Evidence) -> Verdict:
    """(48), (49): g(k) > 0 for every k computed, up to 1,061 at least, and k* diverges."""
    verdict, floors = k_diverges.CLAIM.verdict(evidence), evidence.floors
    zero = [k for k, g in floors.items() if g.log_lower == -math.inf]
    detail = f"g({zero[0]}) may be 0." if zero else f"g(k) > 0 up to k = {max(floors)}."
    shown, broken = not zero and verdict.outcome == "supported", verdict.outcome == "contradicted"
    return Verdict(outcome_of(shown, broken), f"{detail} {verdict.reason}")


LEMMAS: tuple[Claim[Any], ...] = (
    Claim("1", "g(k) falls to 0", (), _floors, _floors_fall, (twins.cap_stuck_at(500),)),
    Claim(
        "2",
        "R_n(k) nears R(k), uniformly over k <= C_n",
        _SMOOTH,
        _biases,
        _bias_vanishes,
        (twins.RANDOM_NEIGHBOURS,),
    ),
    Claim(
        "3",
        "A bounded function at a point's neighbours nears its value at the point",
        _SMOOTH,
        _crossings,
        _crossings_vanish,
        (twins.NEVER_CLOSER,),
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
        "L_n(k) nears R(k), for all k <= C_n at once",
        _SMOOTH,
        _polled_errors,
        _errors_near_limits,
        (twins.RESUBSTITUTION, twins.RANDOM_NEIGHBOURS),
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
PLAN = Plan((100, 1000), far=(10**100, 10**300, 10**1000))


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
