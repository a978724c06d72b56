"""What changed between two runs, beyond Monte Carlo noise."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

from verify.distributions.loading import split_target
from verify.simulation.curves import FIXED_KS
from verify.simulation.plans import Plan
from verify.statistics.bounds import rejections
from verify.statistics.estimate import ERROR_BAR_LEVEL, Estimate, student
from verify.study.runs import Change, Changes, Findings, LastGood, StudiedLaw, Value
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.judgement import Judgement

FALSE_ALARMS = 1e-3  # for all the estimates together, and again for all the counts of verdicts
EXCESS_ON_EVERY_LADDER = "excess risk at n = 10^4"

# No error bar rests on fewer replicates than the point sets, so this t has the heaviest tails.
_DF = Plan.point_sets - 1


def compare(old: Findings, new: Findings) -> Changes:
    """An estimate that moves is a regression unless its law was edited: one run must be wrong.

    The first release had faults that are known, so a move away from its results is none either.
    """
    past = last_good(old)
    both = {name: past[name] for name in new.distributions if name in past}
    outdated = {name for name in both if not old.nights or both[name].run < old.nights.since}
    edited = [
        name
        for name, was in both.items()
        if was.check.recipe != new.distributions[name].recipe
        or (was.law.edition != new.laws[name].edition and name not in outdated)
    ]
    excused = outdated.union(edited)
    pairs = [
        Change("change" if name in excused else "regression", name, what, before[what], estimate)
        for name, was in both.items()
        for before in [dict(estimates(was.check))]
        for what, estimate in estimates(new.distributions[name])
        if what in before
    ]
    real = rejections(_p_values(pairs), FALSE_ALARMS)
    items = [pair for pair, moved in zip(pairs, real, strict=True) if moved]
    moved_laws = {item.law for item in items}
    for name, was in both.items():
        items += _verdicts(was.check, new.distributions[name], name in moved_laws)
    if old.nights:
        items += _counts(old, new, [name for name in both if name in old.distributions])
    items += _probes(old, new, excused)
    order, known = ["regression", "change", "noise"], _former_names(old, new)
    return Changes(
        since=old.run.number,
        laws=len(both),
        estimates=len(pairs),
        added=[name for name in _named(new) if name not in known],
        removed=[name for name in _named(old) if name not in known.values()],
        edited=edited,
        harness_changed=old.run.harness != new.run.harness,
        items=sorted(items, key=lambda item: order.index(item.kind)),
        earlier={name: was.run for name, was in both.items() if was.run != old.run.number},
    )


def edition(law: StudiedLaw, harness: str, was: LastGood | None) -> str:
    """A fingerprint also changes with the harness and the CPU, which must excuse no regression."""
    if was is None or not was.law.edition:
        return law.fingerprint
    alike = was.law.behaviour == law.behaviour or was.harness != harness
    unedited = was.law.fingerprint == law.fingerprint or (was.law.source == law.source and alike)
    return was.law.edition if unedited else law.fingerprint


def last_good(results: Findings) -> dict[str, LastGood]:
    """Each law's latest result, as of this run."""
    return results.last_good | {
        name: LastGood(results.run.number, results.run.harness, results.laws[name], check)
        for name, check in results.distributions.items()
    }


def estimates(check: Judgement, far: bool = True) -> Iterator[tuple[str, Value]]:
    """Those that are followed from run to run."""
    found: dict[str, Estimate | None] = {"R*": check.bayes_risk}
    found |= {f"g({g.k})": g for g in check.floors if g.k in FIXED_KS}
    for rung in (rung for rung in check.ladder if far or rung.tier != "far"):
        own = {"excess risk": rung.excess, "mean k*": rung.k_star, "L_n(k*)": rung.loo}
        found |= {f"{what} at n = {rung.n}": estimate for what, estimate in own.items()}
    for what, estimate in found.items():
        if estimate and estimate.resolved and math.isfinite(estimate.value + estimate.error):
            yield what, Value(estimate.value, estimate.error)


def _named(results: Findings) -> list[str]:
    return [name for name, law in results.laws.items() if law.named]


def _former_names(old: Findings, new: Findings) -> dict[str, str]:
    """A file that has never loaded stands in a run under its own name, for all its laws."""
    files = {name: str(split_target(law.target)[0]) for name, law in new.laws.items()}
    options = {name: (name, law.target, files[name]) for name, law in new.laws.items()}
    return {name: was for name in new.laws for was in options[name][::-1] if was in old.laws}


def _p_values(pairs: list[Change]) -> np.ndarray:
    def distance(a: Value, b: Value) -> float:
        rounding = 1e-9 * max(abs(a.value), abs(b.value), 1e-6)
        return abs(a.value - b.value) / math.hypot(a.error, b.error, rounding)

    bars = np.array([distance(pair.before, pair.after) for pair in pairs])  # type: ignore[arg-type]
    return np.asarray(2 * stats.t.sf(student(ERROR_BAR_LEVEL, _DF) * bars, _DF))


def _verdicts(old: Judgement, new: Judgement, moved: bool) -> Iterator[Change]:
    """A verdict near its threshold flips with the seed, so a flip alone proves nothing."""
    same_effort = old.settings.effort == new.settings.effort
    real = moved or old.ladder == new.ladder
    kind: Any
    for claim in CLAIMS:
        if old.verdicts[claim].outcome == (after := new.verdicts[claim].outcome):
            continue
        before = old.verdicts[claim].word
        if after == "contradicted" or (before == "supported" and real and same_effort):
            kind = "regression"
        else:
            by_chance = same_effort and not real and before in ("supported", "inconclusive")
            kind = "noise" if by_chance else "change"
        yield Change(kind, new.name, claim, before, after)
    for name, finding in new.conditions.items():
        if finding.status != (was := old.conditions[name].status):
            yield Change("change", new.name, name, was, finding.status)


def _counts(old: Findings, new: Findings, both: list[str]) -> Iterator[Change]:
    """Many verdicts lost at once are real even if none is alone, and even if the laws are new."""
    if old.run.study.effort != new.run.study.effort:
        return
    level = FALSE_ALARMS / (2 * len(CLAIMS))
    for claim in CLAIMS:
        was, now = (_supported(results, claim, both) for results in (old, new))
        lost, gained = int((was & ~now).sum()), int((now & ~was).sum())
        if stats.binom.sf(lost - 1, lost + gained, 0.5) <= level:
            yield _fewer(f"{claim} on the laws of both runs", was, now)
        was, now = (_supported(results, claim, _generated(results)) for results in (old, new))
        table = [[found.sum(), (~found).sum()] for found in (was, now)]
        if stats.fisher_exact(table, alternative="greater").pvalue <= level:
            yield _fewer(f"{claim} on generated laws", was, now)


def _generated(results: Findings) -> list[str]:
    return [n for n in results.distributions if results.laws[n].origin == "generated"]


def _supported(results: Findings, claim: str, names: list[str]) -> np.ndarray:
    outcomes = (results.distributions[name].verdicts[claim].outcome for name in names)
    return np.array([outcome == "supported" for outcome in outcomes], bool)


def _fewer(what: str, was: np.ndarray, now: np.ndarray) -> Change:
    before, after = (f"supported on {found.sum()} of {len(found)}" for found in (was, now))
    return Change("regression", None, what, before, after)


def _probes(old: Findings, new: Findings, excused: set[str]) -> Iterator[Change]:
    """Laws that stopped or began to run, lemmas and claims that turned, and faults now missed."""
    kind: Any
    for name, former in _former_names(old, new).items():
        before, after = old.outcome_of(former), new.outcome_of(name)
        if before != after and "failed" in (before, after) and "not run" not in (before, after):
            yield Change(
                "regression" if after == "failed" else "change", name, "run", before, after
            )
    for name, lemmas in new.lemmas.items():
        for number, lemma in lemmas.items():
            before = old.lemmas.get(name, {}).get(number, lemma).outcome
            if before != (after := lemma.outcome):
                healed = "change" if before == "contradicted" else "noise"
                kind = "regression" if after == "contradicted" else healed
                yield Change(kind, name, f"Lemma {number}", before, after)
    for key, claim in new.claims.items():
        earlier = old.claims.get(key, claim).verdicts
        for name, verdict in claim.verdicts.items():
            if (before := earlier.get(name, verdict).word) != (after := verdict.word):
                by_chance = {before, after} == {"supported", "inconclusive"}
                kind = (
                    "regression" if after == "contradicted" else "noise" if by_chance else "change"
                )
                yield Change(kind, name, key, before, after)
    same_seed = old.run.study.seed == new.run.study.seed
    for name, faults in new.faults.items():
        for fault, found in faults.items():
            was_caught = old.faults.get(name, {}).get(fault, found).caught
            if was_caught and found.changed and not found.caught:
                kind = "change" if name in excused else "regression" if same_seed else "noise"
                yield Change(kind, name, f"planted fault {fault}", "caught", "missed")
