"""From the jobs' results to the record of a run."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from msgspec.structs import asdict

from verify.distributions.loading import split_target
from verify.statistics.bounds import share_bounds
from verify.statistics.verdicts import OUTCOMES
from verify.study import fingerprints, history
from verify.study.agenda import Agenda
from verify.study.jobs import replay
from verify.study.ledger import Ledger
from verify.study.references import LawRef
from verify.study.running import Work
from verify.study.runs import (
    LAW_OUTCOMES,
    RUN_OUTCOMES,
    About,
    ClaimCounts,
    Findings,
    PastRun,
    Run,
    StudiedClaim,
    StudiedLaw,
    Summary,
    Undone,
)
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.needed import DataNeeded
from verify.theorems.chen_wang.slow_laws import Slow


def record(
    agenda: Agenda, work: Work, past: Iterable[Run], ledger: Ledger, command: str, seconds: float
) -> Run:
    """`past` is the folder's runs, newest first. One with the same jobs is this run, resumed.

    The run is entered in the `ledger`.
    """
    unloaded = [undone.name for undone in agenda.unloadable]
    identity = fingerprints.digest([[job.key for job in agenda.jobs], unloaded, agenda.study.seed])
    runs = iter(past)
    previous = next(runs, None)
    number = previous.run.number + 1 if previous else 1
    if previous and previous.run.id == identity:
        number, seconds = number - 1, seconds + previous.run.seconds
        previous = next(runs, None)
    about = About(
        number=number,
        id=identity,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 1),
        jobs=len(agenda.jobs),
        reused=work.reused,
        study=agenda.study,
        replay=command,
        versions=fingerprints.versions(),
        harness=fingerprints.harness(),
    )
    found = _findings(about, agenda, work, previous.laws if previous else {})
    known = history.last_good(previous) if previous else {}
    for name, law in found.laws.items():
        law.edition = history.edition(law, about.harness, known.get(name))
        if law.named and name in known and name not in found.distributions:
            found.last_good[name] = known[name]
    found.changes = history.compare(previous, found) if previous else None
    ledger.enter(found)
    found.nights = ledger.nights(found)
    total, earlier = summarise(found), previous.history if previous else []
    counts = total.outcome, total.laws, total.regressions
    own = {name: claim.counts for name, claim in found.claims.items()}
    line = PastRun(number, about.finished, about.harness, *counts, agenda.study.seed, own, True)
    return Run(**asdict(found), summary=total, history=[*earlier, line])


def summarise(found: Findings) -> Summary:
    """The counts that the first screen shows, and the outcome of the whole run."""
    checks = found.distributions
    judged = [checks[name] for name in checks if found.laws[name].outcome != "control"]
    lemmas = [lemma.outcome for law in found.lemmas.values() for lemma in law.values()]
    faults = [fault.outcome for law in found.faults.values() for fault in law.values()]
    own = [v.outcome for claim in found.claims.values() for v in claim.verdicts.values()]
    changes = found.changes.items if found.changes else []
    regressions = sum(change.kind == "regression" for change in changes)
    laws = _count((law.outcome for law in found.laws.values()), LAW_OUTCOMES)
    outcomes = {
        "contradicted": laws["contradicted"] or "contradicted" in lemmas + own,
        "failed": found.failures,
        "fault missed": "missed" in faults,
        "regressed": regressions,
        "unfinished": found.not_run,
        "inconclusive": shortfalls(found),
        "passed": True,
    }
    return Summary(
        outcome=next(outcome for outcome in RUN_OUTCOMES if outcomes[outcome]),
        laws=laws,
        supported_directly=sum(
            all(v.tiers["direct"].outcome == "supported" for v in check.verdicts.values())
            for check in judged
        ),
        claims={
            name: ClaimCounts(
                claim.statement,
                _count((check.verdicts[name].outcome for check in judged), OUTCOMES),
                _count((c.verdicts[name].tiers["direct"].outcome for c in judged), OUTCOMES),
            )
            for name, claim in CLAIMS.items()
        },
        lemmas=_count(lemmas, OUTCOMES),
        faults=_count(faults, ("caught", "missed")),
        regressions=regressions,
        median_data_needed=_median_need(judged),
    )


def shortfalls(found: Findings) -> list[str]:
    """Why a run in which nothing went wrong has still shown too little to pass."""
    laws, wanted = found.laws.values(), found.run.study.supported_share
    drawn = [law.outcome for law in laws if law.origin == "generated" and law.outcome in OUTCOMES]
    supported, said = drawn.count("supported"), []
    if found.distributions and not any(law.outcome == "supported" for law in laws):
        said.append("On no law is every claim supported.")
    if drawn and share_bounds(supported, len(drawn))[1] < wanted:
        said.append(
            f"Only {supported:,} of the {len(drawn):,} generated laws are supported, which is "
            f"significantly fewer than the {100 * wanted:g}% that the study asks for."
        )
    tried = (claim for claim in found.claims.values() if claim.counts["inconclusive"])
    idle = (claim for claim in tried if not claim.counts["supported"])
    return said + [f"Supported on no law: {claim.statement}." for claim in idle]


def _findings(about: About, agenda: Agenda, work: Work, before: dict[str, StudiedLaw]) -> Findings:
    found = Findings(run=about, failures=list(agenda.unloadable))
    loaded = {job.name for job in agenda.jobs}
    for undone in (undone for undone in agenda.unloadable if undone.job == "load"):
        # A file that no longer loads fails in the names of the laws that it held.
        held = {n: law.target for n, law in before.items() if _came_from(n, law, undone.name)}
        targets = {name: target for name, target in held.items() if name not in loaded}
        for name, target in (targets or {undone.name: undone.name}).items():
            found.laws[name] = _studied(LawRef(name, "file", target), "failed", undone.replay)
    tries = Counter(job.claim.name for job in agenda.jobs if job.claim)
    for job in sorted(agenda.jobs, key=lambda job: job.law is None):
        result, failure = work.results.get(job.key), work.failures.get(job.key)
        if failure:
            found.failures.append(Undone(job.kind, job.name, job.replay, failure.error))
        elif result is None:
            found.not_run.append(Undone(job.kind, job.name, job.replay))
        if job.law and job.kind == "check":
            outcome = _outcome(result) if result else "failed" if failure else "not run"
            found.laws[job.name] = _studied(job.law, outcome, job.replay)
        elif job.replay and not job.claim:
            found.laws[job.name].replay[job.kind + f" {job.options.n}" * bool(job.rules)] = (
                job.replay
            )
        if result is None:
            continue
        if claim := job.claim:
            studied = StudiedClaim(claim.statement, claim.target)
            verdict = result.among(tries[claim.name])
            found.claims.setdefault(claim.name, studied).verdicts[job.name] = verdict
        elif job.rules:
            found.comparison += result
        elif job.law:
            getattr(found, "distributions" if job.kind == "check" else job.kind)[job.name] = result
        else:
            found.search = replace(result, slowest=[_enter(s, found) for s in result.slowest])
    return found


def _came_from(name: str, law: StudiedLaw, target: str) -> bool:
    """Paths start from the working folder, which may differ between runs, so names are compared."""
    (had, _), (file, part) = split_target(law.target), split_target(target)
    return bool(had and file and had.name == file.name and part in ("", name))


def _enter(slow: Slow, found: Findings) -> Slow:
    """Enter a law that the search found among the others, and return what points to it."""
    if not (check := slow.check):
        return slow
    name = check.recipe if slow.name in found.laws else slow.name  # a name leaves out some choices
    command = replay("check", check.recipe, seed=check.settings.seed, effort=check.settings.effort)
    found.laws[name] = _studied(LawRef(name, "search", check.recipe), _outcome(check), command)
    found.distributions[name] = check
    return Slow(slow.share, name)


def _studied(law: LawRef, outcome: str, command: str) -> StudiedLaw:
    named = law.origin not in ("generated", "search")
    source = fingerprints.digest(law.files.digests) if law.files.digests else ""
    about = law.origin, law.target, named, law.fingerprint, outcome
    return StudiedLaw(*about, {"check": command}, source, law.behaviour)


def _outcome(check: Judgement) -> str:
    """A law that breaks (iii) has no floor to beat, so it is expected to settle nothing."""
    control = check.conditions["overlap"].status == "violated"
    return "control" if control and check.outcome == "inconclusive" else check.outcome


def _median_need(checks: list[Judgement]) -> DataNeeded | None:
    """For the tightest tolerance. A law that never gets there counts as needing the most."""
    needs = [check.data_needed[-1] for check in checks if check.outcome == "supported"]
    needs.sort(key=lambda need: need.log10_n or need.high or math.inf)
    return needs[len(needs) // 2] if needs else None


def _count(values: Iterable[str], kinds: Iterable[str]) -> dict[str, int]:
    counts = Counter(values)
    return {kind: counts[kind] for kind in kinds}
