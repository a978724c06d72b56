"""Which sample to poll and how many of its members, all chosen before any label is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from verify.base import Mapper, in_turn, stream
from verify.distributions.densities import log_sum
from verify.exact.limits import ExactTier, Limits
from verify.rules.caps import Cap
from verify.simulation.blind_spots import log_unpolled_mass
from verify.simulation.poll import Poll, log_closeness, poll
from verify.statistics.bounds import LEVEL
from verify.statistics.estimate import log_or_minus_infinity
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.claim import Experiment

# The tiers get half of the level each. In a poll a claim rests on two bounds and the exact tier's.
DIRECT_LEVEL, POLL_LEVEL = LEVEL / 2, LEVEL / 5
FEW_MEMBERS = 2**14  # for the polls that decide nothing

_LONGEST = 2500  # the largest cap that is polled
_VOTES = 600  # a longer vote gets fewer members
_MORE = 8  # times the usual work, for a law that needs it


def k_to_beat(n: int, cap: Cap) -> int:
    """K(n): a quarter of the cap or n^(1/4), and at least the cap on max(100, n^(1/5)) points.

    Beyond n^(1/4), g(K) would sink toward the noise of L_n, so that no n would show a true claim.
    """
    quarter = min(-(-cap(n) // 4), math.isqrt(math.isqrt(n)))
    return max(quarter, cap(10 ** max(2, int(math.log10(n) / 5))))


@dataclass(frozen=True)
class Polled:
    """A poll, with the floors that it is held against and a bound on what it cannot meet."""

    poll: Poll
    K: int
    limits: Limits
    log_missed: float

    @cached_property
    def k_star_above(self) -> int:
        """Every k up to this errs more than the cap. All must reject, so the level holds."""
        return leading(self.poll.above_cap.log_lower(POLL_LEVEL) > self.log_missed)

    def largest_floor_above(self, log_bound: float) -> int:
        """The largest k below the cap with g(k) above this bound, once what is missed is added."""
        log_bound = float(np.logaddexp(log_bound, self.log_missed))
        floors = {k: g for k, g in self.limits.floors.items() if k < self.poll.cap}
        return max((k for k, g in floors.items() if g.log_lower > log_bound), default=0)


def leading(holds: NDArray[np.bool_]) -> int:
    """For how many k in a row, from 1, something holds."""
    return int(np.append(holds, False).argmin())


def deciding_poll(
    experiment: Experiment,
    exact: ExactTier,
    far: Sequence[Bounds],
    limits: Limits,
    jumps: bool,
    mapper: Mapper = in_turn,
) -> Polled | None:
    """On the first rung, in the plan's order, at which the exact tier foresees a clear answer."""
    plan = experiment.plan
    short = (b for b in far if max(b.cap, experiment.rule.largest_k(b.rung.n)) <= _LONGEST)
    rungs = {b.rung.n: b for b in short if b.rung.status != "too costly"}
    order = sorted(rungs, key=lambda n: (n < plan.polled, abs(math.log(n) - math.log(plan.polled))))
    pool = exact.finer.draw(2**13, stream(experiment.seed, "foresight"))

    def members(n: int) -> float:
        b = rungs[n]
        K, log_drop = b.fixed_ks[0], b.log_drop(b.fixed_ks[0])
        if log_drop < log_unpolled_mass(n, b.cap, b.dim, jumps) + math.log(10):
            return math.inf
        # Each close vote is noise. Where even a close vote is rare, few members have one at each k.
        log_noise = float(log_sum(pool.log_weight + K * log_closeness(pool.log_posterior)))
        rare = b.limits.floors[K].log_value < b.limits.floors[1].log_value - 5
        close = 250 * b.cap * math.sqrt(K) * rare
        return max(close, 150 * math.exp(2 * min(log_noise - log_drop, 20)))

    needs = {n: members(n) for n in order}
    usual = {n: min(plan.members, _VOTES * plan.members // rungs[n].cap) for n in order}
    for n in sorted(order, key=lambda n: (needs[n] > _MORE * usual[n], needs[n] == math.inf)):
        wanted = np.clip(needs[n], usual[n], _MORE * usual[n]) if needs[n] < math.inf else usual[n]
        found = polled(experiment, exact, n, int(wanted), limits, jumps, mapper)
        if found:
            shares = (round(found.poll.cap * eighths / 8) for eighths in range(3, 8))
            floors = exact.floors(sorted({found.K, *shares} - {0, *limits.floors}))
            return Polled(found.poll, found.K, limits.with_floors(floors), found.log_missed)
    return None


def polled(
    experiment: Experiment,
    exact: ExactTier,
    n: int,
    members: int,
    limits: Limits,
    jumps: bool,
    mapper: Mapper = in_turn,
) -> Polled | None:
    rule, rng = experiment.rule, stream(experiment.seed, "poll", n.bit_length())
    if not (found := poll(exact.finer, rule, n, members, rng, experiment.sampler, mapper)):
        return None
    log_unpolled = log_unpolled_mass(n, found.cap, exact.dist.dim, jumps)
    log_missed = float(np.logaddexp(log_unpolled, log_or_minus_infinity(found.unfinished)))
    return Polled(found, k_to_beat(n, rule.cap), limits, log_missed)
