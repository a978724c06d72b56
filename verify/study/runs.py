"""One run of a study: what results.json holds. docs/reports.md describes it."""

from typing import Literal

import msgspec
from msgspec import Struct

from verify.base import one_of
from verify.simulation.grid import Entry
from verify.statistics.verdicts import OUTCOMES, Decision
from verify.study.spec import Study
from verify.theorems.chen_wang.cap_comparison import CapComparison
from verify.theorems.chen_wang.faults import Planted
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.lemmas import Lemma
from verify.theorems.chen_wang.needed import DataNeeded
from verify.theorems.chen_wang.pictures import Pictures
from verify.theorems.chen_wang.slow_laws import Search

VERSION = 1
RUN_FORMAT = "knn-verify run"
LAW_OUTCOMES = ("supported", "control", "inconclusive", "contradicted", "failed", "not run")
RUN_OUTCOMES = (  # a run has the first of these that holds
    "contradicted",
    "failed",
    "fault missed",
    "regressed",
    "unfinished",
    "inconclusive",
    "passed",
)

Counts = dict[str, int]


class About(Struct):
    number: int
    id: str
    finished: str
    seconds: float
    jobs: int
    reused: int
    study: Study
    replay: str
    versions: dict[str, str]
    harness: str


class StudiedLaw(Struct):
    origin: str
    target: str
    named: bool
    fingerprint: str
    outcome: str = msgspec.field(name="standing")
    replay: dict[str, str] = {}
    source: str = ""  # the digest of the user's files
    behaviour: str = ""
    edition: str = ""  # it changes when the user changes the law, and not with the harness


class StudiedClaim(Struct):
    """A claim of one's own. Its laws have shared the level of a contradiction."""

    statement: str
    target: str
    verdicts: dict[str, Decision] = {}

    @property
    def counts(self) -> Counts:
        words = [verdict.word for verdict in self.verdicts.values()]
        return {word: words.count(word) for word in (*OUTCOMES, "not applicable")}


class Undone(Struct, omit_defaults=True):
    """A job that failed, or for which there was no time."""

    job: str
    name: str
    replay: str
    error: str = ""


class Value(Struct):
    value: float
    error: float


class Change(Struct):
    """A "change" is real but no fault, and "noise" is not shown to be real."""

    kind: Literal["regression", "change", "noise"]
    law: str | None
    what: str
    before: Value | str
    after: Value | str


class Changes(Struct):
    since: int  # the number of the earlier run
    laws: int  # in both runs
    estimates: int  # compared
    added: list[str]
    removed: list[str]
    edited: list[str]
    harness_changed: bool
    items: list[Change]
    earlier: dict[str, int] = {}  # laws that are held against an older run, and its number


class LastGood(Struct):
    """The last result of a named law that has none in this run."""

    run: int
    harness: str
    law: StudiedLaw
    check: Judgement


class Night(Struct):
    run: int
    seed: int
    outcome: str
    excess: Value | None  # at n = 10^4


class LawRecord(Struct):
    seeds: int  # under which the law, the harness and the effort were as they are now
    pooled: dict[str, Value]
    nights: list[Night]


class Nights(Struct):
    """What has added up. The counts are of distinct generated laws."""

    since: int  # the number of the first run that is counted
    tried: int
    observed: int
    contradicted: int
    share_at_most: float | None  # that would contradict a claim, at 99%
    laws: dict[str, LawRecord]


class ClaimCounts(Struct):
    statement: str
    overall: Counts
    direct: Counts


class Summary(Struct):
    outcome: str
    laws: Counts
    supported_directly: int
    claims: dict[str, ClaimCounts]
    lemmas: Counts
    faults: Counts
    regressions: int
    median_data_needed: DataNeeded | None


class PastRun(Struct):
    number: int
    finished: str
    harness: str
    outcome: str
    laws: Counts
    regressions: int
    seed: int
    claims: dict[str, Counts] = {}  # of one's own
    observed: bool = False  # whether "supported" meant so, as it did not in the first release


class Findings(Struct, kw_only=True):
    """What the jobs of a run gave."""

    format: str = RUN_FORMAT
    version: int = VERSION
    run: About
    laws: dict[str, StudiedLaw] = {}
    distributions: dict[str, Judgement] = {}
    pictures: dict[str, Pictures] = {}
    lemmas: dict[str, dict[str, Lemma]] = {}
    caps: dict[str, CapComparison] = {}
    faults: dict[str, dict[str, Planted]] = {}
    comparison: list[Entry] = []
    claims: dict[str, StudiedClaim] = {}
    search: Search | None = None
    failures: list[Undone] = []
    not_run: list[Undone] = []
    changes: Changes | None = None
    last_good: dict[str, LastGood] = {}
    nights: Nights | None = None  # None in a run of the first release

    @property
    def support(self) -> str:
        """The word for it in this run's counts: "supported", or in the first release "implied"."""
        verdicts = (*check.verdicts.values() for check in self.distributions.values())
        return "implied" if any(v.word == "implied" for v in verdicts) else "supported"

    def outcome_of(self, name: str) -> str:
        """A law's outcome, or "implied" where its support was not observed."""
        outcome, check = self.laws[name].outcome, self.distributions.get(name)
        seen = check and all(verdict.was_observed for verdict in check.verdicts.values())
        return "implied" if outcome == "supported" and not seen else outcome


class Run(Findings, kw_only=True):
    summary: Summary
    history: list[PastRun]

    def __post_init__(self) -> None:
        one_of("The outcome", self.summary.outcome, RUN_OUTCOMES)
        judged = {name for name, law in self.laws.items() if law.outcome in LAW_OUTCOMES[:4]}
        parts = self.distributions, self.pictures, self.lemmas, self.caps, self.faults
        if lost := judged - set(self.distributions) or set[str]().union(*parts) - set(self.laws):
            raise ValueError(f"a part of the results of {min(lost)!r} is missing")
