"""One run as plain data: what results.json holds. docs/reports.md describes it."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from verify.claims.verdicts import CLAIMS
from verify.study import fingerprints, history
from verify.study.jobs import replay
from verify.study.laws import LawRef
from verify.study.planning import Agenda
from verify.study.results import plain
from verify.study.running import Work
from verify.study.store import RUN_FORMAT, VERSION, Data

STANDINGS = ("supported", "control", "inconclusive", "contradicted", "failed", "not run")


def record(agenda: Agenda, work: Work, past: Iterable[Data], command: str, seconds: float) -> Data:
    """`past` is the folder's runs, newest first. One with the same jobs is this run, resumed."""
    identity = fingerprints.digest([[job.key for job in agenda.jobs], list(agenda.unloadable)])
    runs = iter(past)
    previous = next(runs, None)
    number = previous["run"]["number"] + 1 if previous else 1
    if previous and previous["run"]["id"] == identity:
        number, seconds = number - 1, seconds + previous["run"]["seconds"]
        previous = next(runs, None)
    run = {
        "number": number,
        "id": identity,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 1),
        "jobs": len(agenda.jobs),
        "reused": work.reused,
        "study": plain(agenda.study),
        "replay": command,
        "versions": fingerprints.versions(),
        "harness": fingerprints.harness(),
    }
    results = {"format": RUN_FORMAT, "version": VERSION, "run": run, **_findings(agenda, work)}
    results["changes"] = previous and plain(history.compare(previous, results))
    results["summary"] = summary = summarise(results)
    line = {key: run[key] for key in ("number", "finished", "harness")}
    line |= {key: summary[key] for key in ("outcome", "laws", "regressions")}
    earlier = previous["history"] if previous else []
    return results | {"history": [*earlier, line | {"seed": agenda.study.seed}]}


def summarise(results: Data) -> Data:
    """The counts that the first screen shows, and the outcome of the whole run."""
    laws, checks = results["laws"], results["distributions"]
    judged = [checks[name] for name in checks if laws[name]["standing"] != "control"]
    lemmas = [lemma["outcome"] for law in results["lemmas"].values() for lemma in law.values()]
    faults = [fault for law in results["faults"].values() for fault in law.values()]
    changes = results["changes"]["items"] if results["changes"] else []
    regressions = sum(change["kind"] == "regression" for change in changes)
    standings = _count((law["standing"] for law in laws.values()), STANDINGS)
    outcomes = {
        "contradicted": standings["contradicted"] or "contradicted" in lemmas,
        "failed": results["failures"],
        "regressed": regressions,
        "unfinished": results["not_run"],
        "passed": True,
    }
    return {
        "outcome": next(outcome for outcome, holds in outcomes.items() if holds),
        "laws": standings,
        "supported_directly": sum(
            all(v["tiers"]["direct"]["outcome"] == "supported" for v in check["verdicts"].values())
            for check in judged
        ),
        "claims": {claim: _claim(claim, judged) for claim in CLAIMS},
        "lemmas": _count(lemmas, ("supported", "inconclusive", "contradicted")),
        "faults": {
            "caught": sum(fault["caught"] for fault in faults),
            "missed": sum(fault["changed"] and not fault["caught"] for fault in faults),
        },
        "regressions": regressions,
        "median_data_needed": _median_need(judged),
    }


def _findings(agenda: Agenda, work: Work) -> Data:
    found: Data = {key: {} for key in ("laws", "distributions", "pictures", "lemmas", "caps")}
    found |= {"faults": {}, "search": None, "failures": [], "not_run": []}
    for target, reason in agenda.unloadable.items():
        command = replay("check", target, seed=agenda.study.seed, effort=agenda.study.effort)
        found["laws"][target] = _law(LawRef(target, "file", target), "failed", command)
        about = {"job": "load", "name": target, "replay": command}
        found["failures"].append(about | {"error": reason.error})
    for job in sorted(agenda.jobs, key=lambda job: job.law is None):
        result, failure = work.results.get(job.key), work.failures.get(job.key)
        about = {"job": job.kind, "name": job.name, "replay": job.replay}
        if failure:
            found["failures"].append(about | {"error": failure.error})
        elif result is None:
            found["not_run"].append(about)
        if job.law and job.kind == "check":
            standing = _standing(result) if result else "failed" if failure else "not run"
            found["laws"][job.name] = _law(job.law, standing, job.replay)
        elif job.replay:
            found["laws"][job.name]["replay"][job.kind] = job.replay
        if result is not None and job.law:
            found["distributions" if job.kind == "check" else job.kind][job.name] = result
        elif result is not None:
            found["search"] = result | {"slowest": [_slow(s, found) for s in result["slowest"]]}
    return found


def _slow(slow: Data, found: Data) -> Data:
    """Enter a law that the search found among the others, and return what points to it."""
    check = slow["check"]
    name = check["name"]
    if name in found["laws"]:  # a name leaves out some of a recipe's choices
        name = check["recipe"]
    settings = {key: check["settings"][key] for key in ("seed", "effort")}
    command = replay("check", check["recipe"], **settings)
    found["laws"][name] = _law(LawRef(name, "search", check["recipe"]), _standing(check), command)
    found["distributions"][name] = check
    return {"name": name, "share": slow["share"]}


def _law(law: LawRef, standing: str, command: str) -> Data:
    return {
        "origin": law.origin,
        "target": law.target,
        "named": law.origin not in ("generated", "search"),
        "fingerprint": law.fingerprint,
        "standing": standing,
        "replay": {"check": command},
    }


def _standing(check: Data) -> str:
    """A law that breaks (iii) has no floor to beat, so it is expected to settle nothing."""
    control = check["conditions"]["overlap"]["status"] == "violated"
    return "control" if control and check["outcome"] == "inconclusive" else str(check["outcome"])


def _claim(claim: str, checks: list[Data]) -> Data:
    verdicts = [check["verdicts"][claim] for check in checks]
    outcomes = ("supported", "inconclusive", "contradicted")
    direct = (verdict["tiers"]["direct"]["outcome"] for verdict in verdicts)
    return {
        "statement": CLAIMS[claim],
        "overall": _count((verdict["outcome"] for verdict in verdicts), outcomes),
        "direct": _count(direct, outcomes),
    }


def _median_need(checks: list[Data]) -> Data | None:
    """For the tightest tolerance. A law that never gets there counts as needing the most."""
    needs = [check["data_needed"][-1] for check in checks if check["outcome"] == "supported"]
    needs.sort(key=lambda need: need["log10_n"] or math.inf)
    return needs[len(needs) // 2] if needs else None


def _count(values: Iterable[Any], kinds: Iterable[str]) -> dict[str, int]:
    counts = Counter(values)
    return {kind: counts[kind] for kind in kinds}
