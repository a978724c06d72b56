"""The tables of a run, for the page and for LaTeX."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from verify.distributions.distribution import CONDITIONS
from verify.report import tables, text
from verify.report.slowness import power_needed, share_left, slowest
from verify.report.tables import Datum, Grid
from verify.statistics.estimate import Estimate
from verify.statistics.verdicts import OUTCOMES, Decision
from verify.strategies import family_of
from verify.study.history import EXCESS_ON_EVERY_LADDER
from verify.study.ledger import MOST_NIGHTS
from verify.study.runs import LawRecord, Run, StudiedLaw, Value
from verify.theorems.chen_wang.cap_comparison import CapComparison
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.slow_laws import POWER

WORST_FIRST = (
    "contradicted",
    "failed",
    "inconclusive",
    "not run",
    "control",
    "implied",
    "supported",
)
SIGNS = dict(zip(WORST_FIRST, "✗!?-o~✓", strict=True))
_NEEDED = "n for 1% of R*"
_NOTHING = Datum(text.MISSING)


def claims(results: Run) -> Grid:
    rows = [
        [Datum(claim.statement), *map(_count, (*claim.overall.values(), claim.direct["supported"]))]
        for claim in results.summary.claims.values()
    ]
    return _grid(["claim", results.support, *OUTCOMES[1:], "in whole samples alone"], rows)


def laws(results: Run) -> Grid:
    """Every law, with the worst first."""

    def row(name: str) -> list[Datum]:
        start = [
            Datum(name, "law"),
            _outcome(results.outcome_of(name)),
            _family(results.laws[name]),
        ]
        if not (check := results.distributions.get(name)):
            return start + [_NOTHING] * 5
        seen = check.verdicts["k_diverges"].observed
        k = Datum(f"> {seen.k:,} at 10^{seen.log10_n:.4g}", order=seen.k) if seen else _NOTHING
        sizes = map(_count, (check.dim, check.n_classes))
        return [*start, *sizes, _estimate(check.bayes_risk), k, _needed(check)]

    names = sorted(results.laws, key=lambda name: WORST_FIRST.index(results.outcome_of(name)))
    header = ["law", "outcome", "family", "d", "classes", "R*", "k* observed", _NEEDED]
    return _grid(header, map(row, names))


def named(results: Run) -> Grid:
    """The conditions and the claims on each named law."""
    rows = [
        [
            Datum(name, "law"),
            *(_outcome(finding.status) for finding in check.conditions.values()),
            *(_outcome(check.verdicts[claim].word) for claim in CLAIMS),
        ]
        for name, check in results.distributions.items()
        if results.laws[name].named
    ]
    conditions = (f"{number} {name}" for name, number in CONDITIONS.items())
    return _grid(["law", *conditions, *(claim.heading for claim in CLAIMS.values())], rows)


def families(results: Run) -> Grid:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for law in results.laws.values():
        if law.origin == "generated":
            counts[family_of(law.target)][law.outcome] += 1
    rows = [
        [Datum(family), _count(own.total()), *(_count(own[outcome]) for outcome in OUTCOMES)]
        for family, own in sorted(counts.items())
    ]
    return _grid(["family", "laws", results.support, *OUTCOMES[1:]], rows)


def slow(results: Run) -> Grid:
    rows = [
        [Datum(name, "law"), _needed(check), _estimate(share_left(check))]
        for name in slowest(results)[:5]
        for check in [results.distributions[name]]
    ]
    return _grid(["law", _NEEDED, f"excess risk / R* at 10^{POWER}"], rows if rows[1:] else [])


def other_claims(results: Run) -> Grid:
    def cell(found: Decision | None) -> Datum:
        return _outcome(found.outcome) if found is not None and found.applies else _NOTHING

    own = results.claims.values()
    names = [name for name, law in results.laws.items() if law.named and own]
    rows = [[Datum(name, "law"), *(cell(c.verdicts.get(name)) for c in own)] for name in names]
    return Grid([Datum(key.replace("_", " "), "words") for key in ("law", *results.claims)], rows)


def nights(results: Run) -> Grid:
    def row(name: str, record: LawRecord) -> list[Datum]:
        pooled = (_estimate(record.pooled.get(what)) for what in ("R*", EXCESS_ON_EVERY_LADDER))
        signs = " ".join(SIGNS[night.outcome] for night in record.nights)
        return [Datum(name, "law"), _count(record.seeds), *pooled, Datum(signs)]

    records = results.nights.laws if results.nights else {}
    header = ["law", "seeds", "R*", EXCESS_ON_EVERY_LADDER, "outcomes, oldest first"]
    return _grid(header, (row(name, record) for name, record in records.items()))


def lemmas(results: Run) -> Grid:
    found = results.lemmas
    rows = [
        [Datum(f"{number}. {lemma.statement}")]
        + [_outcome(own[number].outcome, own[number].detail) for own in found.values()]
        for number, lemma in next(iter(found.values()), {}).items()
    ]
    return Grid([Datum("lemma"), *(Datum(name, "words") for name in found)], rows)


def faults(results: Run) -> Grid:
    found = results.faults
    rows = [
        [Datum(fault.description), *(_outcome(f[key].outcome, f[key].by) for f in found.values())]
        for key, fault in next(iter(found.values()), {}).items()
    ]
    return Grid([Datum("fault"), *(Datum(name, "words") for name in found)], rows)


def runs(results: Run) -> Grid:
    others = ("inconclusive", "contradicted", "failed")
    rows = [
        [
            _count(past.number),
            Datum(past.finished[:16].replace("T", " ")),
            Datum(str(past.seed), order=past.seed),
            _outcome(past.outcome),
            _count(past.laws["supported"]) if past.observed else _implied(past.laws["supported"]),
            *map(_count, (*(past.laws[word] for word in others), past.regressions)),
            Datum(past.harness[:7]),
        ]
        for past in reversed(results.history[-MOST_NIGHTS:])
    ]
    header = ["run", "finished (UTC)", "seed", "outcome", "supported", *others]
    return _grid([*header, "regressions", "source"], rows)


OF_A_RUN: dict[str, Callable[[Run], Grid]] = {
    "claims": claims,
    "laws": laws,
    "named": named,
    "families": families,
    "slowest": slow,
    "other-claims": other_claims,
    "rules": lambda results: tables.grid(results.comparison),
    "nights": nights,
    "lemmas": lemmas,
    "faults": faults,
    "runs": runs,
}


def ladder(check: Judgement) -> Grid:
    rows = [
        [
            Datum(rung.n, order=rung.log10_n),
            Datum(text.cap(rung), order=rung.log10_cap),
            Datum(
                text.k_star(rung), order=rung.k_star.value if rung.k_star else rung.k_star_polled
            ),
            Datum(text.above(rung.k_star_above), order=rung.k_star_above),
            _estimate(rung.excess),
            Datum(text.floor(rung, check), order=rung.floor.value if rung.floor else None),
            _estimate(rung.loo),
            Datum(rung.tier if rung.excess else rung.status),
        ]
        for rung in check.ladder
    ]
    header = ["n", "C_n", "k* observed", "k* implied", "excess risk", "floor g(C_n)", "L_n(k*)"]
    return _grid([*header, "tier"], rows)


def pooled(record: LawRecord) -> Grid:
    rows = ([Datum(what), _estimate(value)] for what, value in record.pooled.items())
    return _grid(["estimate", f"pooled over {record.seeds:,} seeds"], rows)


def caps(compared: CapComparison) -> Grid:
    rows = [
        [
            Datum(cap.name, "words"),
            Datum(top.n, order=top.log10_n),
            Datum(text.cap(top), order=top.log10_cap),
            *map(_estimate, (top.k_star, top.excess, cap.rate)),
            Datum(cap.known_rate),
        ]
        for cap in compared.caps
        for top in cap.ladder[-1:]
    ]
    return _grid(["cap", "n", "C_n", "mean k*", "excess risk", "rate", "known rate"], rows)


def _grid(header: list[str], rows: Iterable[list[Datum]]) -> Grid:
    return Grid([Datum(title) for title in header], list(rows))


def _count(count: int) -> Datum:
    return Datum(f"{count:,}", order=count)


def _implied(count: int) -> Datum:
    return Datum(f"0 ({count:,} implied)", order=0)


def _estimate(found: Estimate | Value | None) -> Datum:
    return Datum(text.with_error(found), order=found.value if found else None)


def _outcome(word: str, note: str = "") -> Datum:
    return Datum(word, "outcome", WORST_FIRST.index(word) if word in WORST_FIRST else None, note)


def _needed(check: Judgement) -> Datum:
    return Datum(text.briefly(check.data_needed[-1]), order=power_needed(check))


def _family(law: StudiedLaw) -> Datum:
    return Datum(law.origin if law.origin in ("catalogue", "file") else family_of(law.target))
