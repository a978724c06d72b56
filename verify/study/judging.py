"""Judge the theorem, or a user's rule, on one law."""

import math
from dataclasses import replace
from importlib.metadata import version
from itertools import takewhile
from typing import Any

from verify.base import FrozenMap, InputError, whole_number
from verify.claims import direct, far, ladder
from verify.claims.exact_checks import CHECKS, ExactCheck, exact_checks
from verify.claims.ladder import Rung
from verify.claims.needed import data_needed, floor_model
from verify.claims.verdicts import (
    ADAPTIVE_CLAIMS,
    CLAIMS,
    TierVerdict,
    Verdict,
    combine,
    overall,
    stalled,
)
from verify.distributions.audit import audit
from verify.distributions.distribution import Distribution, require_distribution
from verify.knn.caps import Cap, CapLike
from verify.knn.rule import Rule
from verify.simulation import estimators
from verify.simulation.direct import Progress
from verify.simulation.plans import Plan, plan_for, sample_size, show_size
from verify.study.evidence import Evidence, exact_limits, gather
from verify.study.results import Floor, Judgement, Settings
from verify.theory.limits import Limits

TOLERANCES = (0.1, 0.01)
_BENCHMARK_KS = (
    15,
    25,
    51,
    direct.SETTLED_K,
    201,
    501,
    1001,
)  # fixed k that a user's rule may also beat


def judge(
    dist: Distribution,
    rule: Any = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    cap: CapLike = None,
    distance: str | None = None,
    up_to: int | str | None = None,
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> Judgement:
    """Validate, audit, measure and judge. The result does not depend on `threads`."""
    plan = plan_for(effort, require_distribution(dist).dim, up_to)
    seed = whole_number("seed", seed, 0)
    if rule is None or (isinstance(rule, Cap) and cap is None):
        rule = Rule(rule or cap, distance or "euclidean")
    elif cap is not None or distance is not None:
        raise InputError("cap and distance belong to the paper's rule. Drop them, or drop `rule`.")
    own = isinstance(rule, Rule)
    if not own and up_to is not None and plan.far:
        raise InputError(
            f"n is {show_size(plan.far[-1])}, but a classifier is fitted on whole samples. "
            f"Use at most {show_size(plan_for('thorough', dist.dim).direct[-1])}."
        )
    checks: dict[str, ExactCheck] = {}
    paths: tuple[tuple[float, ...], ...] = ()
    if own:
        evidence = gather(dist, rule, plan, seed, threads, progress, needs_larger_n)
        limits, rows = evidence.limits, rows_of(evidence)
        checks, verdicts = verdicts_of(evidence)
        loo = [direct.loo_at_chosen(rung)[:, :2].ravel().tolist() for rung in evidence.direct.rungs]
        paths = tuple(zip(*loo, strict=True))
    else:
        limits, rows, verdicts = _judge_estimator(dist, rule, plan, seed, progress)
    stated = rule if own else Rule()
    model = floor_model(limits, rule.cap, dist.n_classes) if own else None
    return Judgement(
        name=dist.name,
        source=dist.source,
        recipe=dist.recipe,
        dim=dist.dim,
        n_classes=dist.n_classes,
        settings=Settings(
            seed=seed,
            effort=effort,
            cap=stated.cap.name,
            distance=stated.distance,
            up_to=None if up_to is None else show_size(sample_size(up_to)),
            rule=None if own else estimators.describe(rule),
            version=version("knn-verify"),
        ),
        outcome=overall(verdict.outcome for verdict in verdicts.values()),
        bayes_risk=limits.bayes_risk,
        conditions=FrozenMap(audit(dist)),
        floors=_floors(limits),
        ladder=rows,
        loo_paths=paths,
        exact_checks=FrozenMap(checks),
        verdicts=FrozenMap(verdicts),
        data_needed=tuple(data_needed(rows, limits, t, dist.dim, model) for t in TOLERANCES),
    )


def needs_larger_n(evidence: Evidence) -> bool:
    return far.needs_larger_n(evidence.far[-1])


def verdicts_of(evidence: Evidence) -> tuple[dict[str, ExactCheck], dict[str, Verdict]]:
    """The exact checks, and the four verdicts that rest on them."""
    rule, sizes = evidence.rule, evidence.plan.direct + evidence.plan.far
    checks = exact_checks(rule, sizes, evidence.direct, evidence.limits)
    tiers = {"direct": direct.judge(evidence.direct.rungs, rule.cap, evidence.limits)}
    if evidence.far:
        tiers["far"] = far.judge(evidence.far[-1])
        if stall := stalled(sizes, rule.cap):
            tiers["far"] |= dict.fromkeys(ADAPTIVE_CLAIMS, stall)
    for name, check in reversed(checks.items()):
        if not check.passed:
            reason = f"An exact check failed. {check.statement}: {check.detail}."
            tiers["direct"] |= dict.fromkeys(CHECKS[name][1], TierVerdict("contradicted", reason))
            if evidence.far:  # it describes the rule as defined, which this code is not
                tiers["far"] = dict.fromkeys(CLAIMS, TierVerdict("inconclusive", reason))
    return checks, {
        claim: combine(claim, {tier: found[claim] for tier, found in tiers.items()})
        for claim in CLAIMS
    }


def rows_of(evidence: Evidence) -> tuple[Rung, ...]:
    cap, limits = evidence.rule.cap, evidence.limits
    rows = [ladder.direct_row(rung, cap, limits) for rung in evidence.direct.rungs]
    return (*rows, *map(ladder.far_row, evidence.far))


def _judge_estimator(
    dist: Distribution, rule: Any, plan: Plan, seed: int, progress: Progress
) -> tuple[Limits, tuple[Rung, ...], dict[str, Verdict]]:
    """A classifier must beat what the paper's default cap asks of k-NN, on the direct ladder."""
    cap, plan = Cap.log_power(), replace(plan, far=())
    exact, limits = exact_limits(dist, cap, plan, seed, _BENCHMARK_KS)
    rungs = estimators.climb(exact.quadrature, rule, plan, seed, progress)
    # Only an unbroken run of rungs up to the top can show where the rule is going.
    fitted = list(takewhile(lambda rung: not rung.not_fitted, reversed(rungs)))[::-1]
    excesses = [direct.Excess(rung.n, rung.excess, rung.test_points) for rung in fitted]
    stall, found = stalled(plan.direct, cap), {}
    if len(fitted) < 2:
        refused = show_size(rungs[-1 - len(fitted)].n)
        reason = f"The rule was not fitted at n = {refused}, and the top two sizes are needed."
        stall = TierVerdict("inconclusive", reason)
    if any(rung.chosen is not None for rung in rungs):
        found["k_diverges"] = stall or direct.k_diverges(fitted, cap)
    risk = stall or direct.risk_converges(excesses, cap, limits)
    if risk.outcome == "supported":
        risk = direct.still_falls(excesses, limits) or risk
    reach = direct.beaten(excesses, limits) if fitted else None
    found["risk_converges"] = replace(risk, reach=reach)
    caveat = f"This is evidence up to n = {show_size(plan.direct[-1])} only."
    verdicts = {
        claim: combine(claim, {"direct": replace(tier, reason=f"{tier.reason} {caveat}")})
        for claim, tier in found.items()
    }
    return limits, tuple(ladder.estimator_row(rung, cap, limits) for rung in rungs), verdicts


def _floors(limits: Limits) -> tuple[Floor, ...]:
    return tuple(
        Floor(k, g.value, g.error, None if math.isinf(log10) else log10, g.resolved)
        for k, g in limits.floors.items()
        for log10 in [g.log_value / math.log(10)]
    )
