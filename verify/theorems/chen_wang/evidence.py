"""Gather the evidence on one law: the exact tier, whole samples, and polls."""

from collections import ChainMap
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from verify.base import InputError, stream
from verify.distributions.audit import Finding, audit
from verify.distributions.distribution import Distribution
from verify.exact.limits import LARGEST_K, ExactTier, Limits
from verify.exact.nodes import Quadrature
from verify.rules.caps import Cap
from verify.rules.paper import Rule
from verify.simulation import far
from verify.simulation.curves import FIXED_KS, paired_ks
from verify.simulation.far_probes import FarProbes, far_probes
from verify.simulation.measurements import Cell
from verify.simulation.plans import Plan
from verify.simulation.probes import probed_curves
from verify.simulation.whole_samples import Draws, own_threads
from verify.statistics.estimate import Estimate
from verify.theorems.chen_wang import polling
from verify.theorems.chen_wang.exact_checks import ExactCheck, exact_checks
from verify.theorems.chen_wang.implied import Bounds, compared_ks, followed_k
from verify.theorems.chen_wang.polling import Polled, k_to_beat
from verify.theorems.claim import Experiment

_MOST_VOTES = 10**10  # n * C_n on one rung
_LONGEST_COMPARED = 200  # the largest cap at which whole samples are polled too


@dataclass(frozen=True)
class Evidence:
    """Everything that was measured on one law."""

    rule: Rule
    limits: Limits
    ladder: list[Cell]
    far: tuple[Bounds, ...] = ()
    deciding: Polled | None = None
    other_polls: tuple[Polled, ...] = ()
    probes: FarProbes = field(default_factory=FarProbes)
    conditions: Mapping[str, Finding] = field(default_factory=dict)
    jumps: bool = False  # whether the posterior is known not to be Lipschitz
    exact: ExactTier | None = field(default=None, compare=False)
    plan: Plan | None = None

    @property
    def floors(self) -> dict[int, Estimate]:
        """Those of both ladders."""
        far = (bounds.limits.floors for bounds in self.far)
        return dict(sorted(ChainMap(self.limits.floors, *far).items()))

    @property
    def polls(self) -> list[Polled]:
        return [found for found in (*self.other_polls, self.deciding) if found]

    @cached_property
    def exact_checks(self) -> dict[str, ExactCheck]:
        return exact_checks(self.rule, self.ladder, self.limits, self.polls, self.probes)


def gather(experiment: Experiment) -> Evidence:
    """Run the exact tier and both ladders side by side."""
    dist, rule, plan = experiment.dist, experiment.rule, experiment.plan
    if not plan.top_asked_for:  # the ladder then ends where the cap's function does
        plan = replace(plan, far=tuple(filter(rule.cap.takes, plan.far)))
    exact = _exact_tier(dist, rule.cap, plan, experiment.seed)
    conditions = audit(dist)
    jumps = conditions["lipschitz"].status == "violated" or "lipschitz" in dist.breaks

    with own_threads(experiment.threads) as pool:
        limits = _limits(exact, rule.cap, plan)
        coming = pool.map(lambda n: far_rung(experiment, exact, n, limits, jumps), plan.far)
        ladder, rungs = climb(experiment, exact.quadrature, pool), tuple(coming)
        probes = pool.submit(probe, replace(experiment, plan=plan))
        deciding = polling.deciding_poll(experiment, exact, rungs, limits, jumps, pool.map)
        experiment.progress(0.2)
        # Where the neighbours equal x the sampler does nothing, so it is polled where it does.
        drawn = [b.rung.n for b in rungs if b.rung.status == "simulated"]
        sizes = [plan.direct[-1], *(drawn[-1:] if deciding and not deciding.poll.drawn else [])]
        others = pool.map(
            lambda n: polling.polled(experiment, exact, n, polling.FEW_MEMBERS, limits, jumps),
            [n for n in sizes if deciding and rule.largest_k(n) <= _LONGEST_COMPARED],
        )
        polls = deciding, tuple(filter(None, others))
        return Evidence(
            rule, limits, ladder, rungs, *polls, probes.result(), conditions, jumps, exact, plan
        )


def probe(e: Experiment) -> FarProbes:
    sizes = (e.plan.direct[-1], *e.plan.far)
    return far_probes(e.rule, e.sampler, e.dist.marginal, sizes, stream(e.seed, "probes"))


def far_rung(e: Experiment, exact: ExactTier, n: int, limits: Limits, jumps: bool) -> Bounds:
    """The bias at n, with the floors that the inequalities need."""
    cap, rng = e.rule.cap(n), stream(e.seed, "far", n.bit_length())
    k, ks = max(followed_k(n, cap), *FIXED_KS), compared_ks(n, cap)
    rung = far.measure(exact.quadrature, n, k, e.rule.distance, e.plan.test_points, rng, e.sampler)
    limits = limits.with_floors(exact.floors(ks))
    return Bounds(rung, cap, e.dist.dim, replace(limits, drops=exact.drops(ks)), jumps)


def climb(
    experiment: Experiment, quadrature: Quadrature, pool: Executor | None = None
) -> list[Cell]:
    """The rule's curves on whole samples, with all that the exact checks compare."""
    rule, plan, top = experiment.rule, experiment.plan, experiment.plan.direct[-1]
    if top * rule.largest_k(top) > _MOST_VOTES:
        raise InputError(
            f"The cap {rule.cap.name} is {rule.largest_k(top):,} at n = {top:,}, and n * C_n may "
            f"be at most {_MOST_VOTES:.0e}. Use a smaller cap or a lower effort."
        )
    draws = Draws(quadrature, plan.direct, plan.labellings, plan.test_points, experiment.seed)
    return draws.measure(
        {"adaptive": rule},
        partial(probed_curves, top=top),
        range(plan.point_sets),
        pool,
        lambda share: experiment.progress(0.8 * share),
    )["adaptive"]


def exact_limits(dist: Distribution, cap: Cap, plan: Plan, seed: int) -> tuple[ExactTier, Limits]:
    """The exact tier's part alone."""
    exact = _exact_tier(dist, cap, plan, seed)
    return exact, _limits(exact, cap, plan)


def _exact_tier(dist: Distribution, cap: Cap, plan: Plan, seed: int) -> ExactTier:
    ks = [followed_k(n, cap(n)) // 2 for n in plan.direct + plan.far]  # a bad cap fails here
    return ExactTier(dist, seed, max(5, *ks))


def _limits(exact: ExactTier, cap: Cap, plan: Plan) -> Limits:
    """R*, and every floor that whole samples will be held against."""
    caps = [cap(n) for n in plan.direct]
    paired = paired_ks(max(caps), exact.dist.n_classes)
    limits = Limits(exact.risk(), exact.floors(range(1, paired + 1)))
    for k in {*FIXED_KS, *caps, k_to_beat(plan.direct[-1], cap)}:
        if paired < k <= LARGEST_K:
            limits = limits.with_floors(exact.floors([k]))
    return limits
