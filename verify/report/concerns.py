"""What went wrong in a run, or was not settled, with the worst first."""

from collections.abc import Iterator
from dataclasses import dataclass

from verify.report.text import with_error
from verify.study.jobs import replay
from verify.study.recording import shortfalls
from verify.study.runs import Change, Run

_MOST_LISTED = 10


@dataclass(frozen=True)
class Concern:
    word: str
    law: str | None
    what: str
    replay: str = ""

    @property
    def line(self) -> str:
        return f"{self.word.capitalize()}: {f'{self.law}. ' if self.law else ''}{self.what}"


def concerns(results: Run) -> list[Concern]:
    laws, changes = results.laws, results.changes.items if results.changes else []
    return [
        *_laws(results, "contradicted"),
        *(
            Concern("contradicted", name, f"Lemma {number}. {lemma.detail}", command)
            for name, lemmas in results.lemmas.items()
            for number, lemma in lemmas.items()
            if lemma.outcome == "contradicted"
            for command in [laws[name].replay["lemmas"]]
        ),
        *_own_claims(results, "contradicted"),
        *(Concern("failed", f.name, f"({f.job}) {f.error}", f.replay) for f in results.failures),
        *(
            Concern("missed", name, f"A planted fault: {fault.description}.", command)
            for name, faults in results.faults.items()
            for fault in faults.values()
            if fault.outcome == "missed"
            for command in [laws[name].replay["faults"]]
        ),
        *(Concern("regression", c.law, change(c)) for c in changes if c.kind == "regression"),
        *(Concern("inconclusive", None, said) for said in shortfalls(results)),
        *_laws(results, "inconclusive"),
        *_own_claims(results, "inconclusive"),
    ]


def first_lines(results: Run) -> list[str]:
    found = [concern.line for concern in concerns(results)]
    more = len(found) - _MOST_LISTED
    return found[:_MOST_LISTED] + [f"And {more:,} more, in index.html."] * (more > 0)


def change(item: Change) -> str:
    """One change, without its law's name."""
    before, after = (
        side if isinstance(side, str) else with_error(side) for side in (item.before, item.after)
    )
    return f"{'Its outcome' if item.what == 'run' else item.what}: was {before}, now {after}"


def _laws(results: Run, outcome: str) -> Iterator[Concern]:
    for name, law in results.laws.items():
        if law.outcome == outcome:
            verdicts = results.distributions[name].verdicts.values()
            reason = next((v.reason for v in verdicts if v.outcome == outcome), "")
            yield Concern(outcome, name, reason, law.replay["check"])


def _own_claims(results: Run, word: str) -> Iterator[Concern]:
    for claim in results.claims.values():
        for name, verdict in claim.verdicts.items():
            if verdict.word == word:
                law, seed = results.laws[name].target, results.run.study.seed
                command = replay("claim", claim.target, law, seed=seed)
                yield Concern(word, name, f"{claim.statement}. {verdict.reason}", command)
