"""Judge the theorem, or a user's rule, on one law."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from verify.base import InputError, positive_number, whole_number
from verify.distributions.audit import audit
from verify.distributions.distribution import Distribution, require_distribution
from verify.rules.caps import Cap, CapLike
from verify.rules.classifier import as_rule
from verify.rules.paper import Rule
from verify.simulation.curves import loo_at_chosen
from verify.simulation.finite import BRIEFLY, Risks
from verify.simulation.plans import plan_for, sample_size, show_size
from verify.simulation.whole_samples import Progress
from verify.statistics.verdicts import overall
from verify.theorems.chen_wang import other_rules
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.judgement import Floor, Judgement, Settings
from verify.theorems.chen_wang.ladder import Rung, direct_row, far_row
from verify.theorems.chen_wang.needed import Excess, data_needed
from verify.theorems.claim import Experiment

TOLERANCES = (0.1, 0.01)

_MOST_DIMENSIONS = 8  # in which a check measures between its two ladders


def judge(
    dist: Distribution,
    rule: Any = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    cap: CapLike = None,
    distance: str | None = None,
    up_to: int | str | None = None,
    tolerance: float = 0.01,
    shares: Sequence[float] = TOLERANCES,
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> Judgement:
    """Validate, audit, measure and judge. The result does not depend on `threads`.

    The data needed is found for each of these `shares` of R*.
    """
    plan = plan_for(effort, require_distribution(dist).dim, up_to)
    seed, tolerance = whole_number("seed", seed, 0), positive_number("tolerance", tolerance)
    if rule is None or (isinstance(rule, Cap) and cap is None):
        rule = Rule(rule or cap, distance or "euclidean")
    elif cap is not None or distance is not None:
        raise InputError("cap and distance belong to the paper's rule. Drop them, or drop `rule`.")
    rule, evidence, excess = as_rule(rule), None, None
    experiment = Experiment(dist, plan, seed, rule, threads, progress)
    if _can_be_polled(rule):
        evidence = gather(experiment)
        bayes_risk, rows = evidence.limits.bayes_risk, rows_of(evidence)
        verdicts = {name: claim.verdict(evidence) for name, claim in CLAIMS.items()}
        excess = _excess(evidence, rows)
    elif up_to is not None and plan.far:
        raise InputError(
            f"n is {show_size(plan.far[-1])}, but this rule is fitted on whole samples. "
            f"Use at most {show_size(plan_for('thorough', dist.dim).direct[-1])}."
        )
    else:
        found = other_rules.measure(experiment, tolerance)
        bayes_risk, verdicts = found.bayes_risk, found.verdicts()
        rows = tuple(map(found.row, found.ladder))
    polled = evidence.deciding.limits.floors if evidence and evidence.deciding else {}
    floors = sorted((polled | evidence.floors).items()) if evidence else []
    loo = (loo_at_chosen(cell)[:, :2].ravel() for cell in (evidence.ladder if evidence else ()))
    last = rows[-1].log10_n
    return Judgement(
        name=dist.name,
        source=dist.source,
        recipe=dist.recipe,
        dim=dist.dim,
        n_classes=dist.n_classes,
        settings=Settings(
            seed=seed,
            effort=effort,
            cap=evidence.rule.cap.name if evidence else None,
            distance=rule.distance if evidence else None,
            up_to=None if up_to is None else show_size(sample_size(up_to)),
            rule=None if type(rule) is Rule else str(rule),
            version=version("knn-verify"),
        ),
        outcome=overall(verdict.outcome for verdict in verdicts.values()),
        bayes_risk=bayes_risk,
        conditions=frozendict(evidence.conditions if evidence else audit(dist)),
        floors=tuple(Floor.of(k, g) for k, g in floors),
        ladder=rows,
        loo_paths=tuple(zip(*(errors.tolist() for errors in loo), strict=True)),
        exact_checks=frozendict(evidence.exact_checks if evidence else {}),
        verdicts=frozendict(verdicts),
        data_needed=tuple(data_needed(excess, rows, bayes_risk, t, last=last) for t in shares),
    )


def _excess(evidence: Evidence, rows: Sequence[Rung]) -> Excess | None:
    """A check reads briefly, and only between rungs that it could afford."""

    def reachable(log10_n: float) -> bool:
        after = [rung for rung in rows if rung.log10_n >= log10_n]
        before = rows[len(rows) - len(after) - 1]
        cheap = before.tier == "far" or bool(exact and exact.dist.dim <= _MOST_DIMENSIONS)
        return cheap and all(rung.status != "too costly" for rung in (before, *after[:1]))

    rule, exact = evidence.rule, evidence.exact
    return Excess(Risks(exact, rule.distance, BRIEFLY), rule, reachable) if exact else None


def _can_be_polled(rule: Any) -> bool:
    """A poll runs the three steps of a `Rule`, and would not see a change to anything else."""
    others = ("answer", "choose_k", "errors")
    return all(getattr(type(rule), name, None) is getattr(Rule, name) for name in others)


def rows_of(evidence: Evidence) -> tuple[Rung, ...]:
    rows = [direct_row(c, evidence.rule.cap(c.n), evidence.limits) for c in evidence.ladder]
    polled = {found.poll.n: found.k_star_above for found in evidence.polls}
    return (*rows, *(far_row(bounds, polled.get(bounds.rung.n)) for bounds in evidence.far))
