"""What adds up over the runs of one folder. Entering a run twice changes nothing."""

import math

from msgspec import Struct, field

from verify.statistics.bounds import share_bounds
from verify.statistics.estimate import ERROR_BAR_LEVEL, student
from verify.study.fingerprints import digest
from verify.study.history import EXCESS_ON_EVERY_LADDER, estimates
from verify.study.runs import Findings, LawRecord, Night, Nights, Value

LEDGER_FORMAT = "knn-verify ledger"
MOST_NIGHTS = 30  # in a law's history
_MOST_POOLS = 5  # of one law, so that an edit that is undone loses nothing


class _Mean(Struct, array_like=True):
    """Of one estimate under independent seeds, by Welford's recursion."""

    count: int = 0
    mean: float = 0.0
    squared_deviations: float = 0.0
    squared_errors: float = 0.0

    def add(self, found: Value) -> None:
        self.count += 1
        step = found.value - self.mean
        self.mean += step / self.count
        self.squared_deviations += step * (found.value - self.mean)
        self.squared_errors += found.error**2

    def pooled(self) -> Value:
        """Seeds that disagree widen the bar, and no number of them averages out rounding."""
        claimed = math.sqrt(self.squared_errors) / self.count
        seen = student(ERROR_BAR_LEVEL, math.inf) * math.sqrt(self.squared_deviations) / self.count
        return Value(self.mean, max(claimed, seen, 1e-12 * abs(self.mean)))


class _Pool(Struct):
    seeds: list[int] = []
    means: dict[str, _Mean] = {}


class _Law(Struct):
    pools: dict[str, _Pool] = {}  # by the version of the law and the harness, the newest last
    nights: list[Night] = []


class Ledger(Struct):
    """A generated law stands as 48 bits of the digest of its code."""

    format: str = LEDGER_FORMAT
    version: int = 1
    since: int | None = None  # the first run that it counts
    tried: set[int] = field(default_factory=set)
    observed: set[int] = field(default_factory=set)
    contradicted: set[int] = field(default_factory=set)
    laws: dict[str, _Law] = {}

    def enter(self, found: Findings, counts: bool = True) -> None:
        """Unless it `counts`, a run only adds to the laws' histories."""
        if counts and self.since is None:
            self.since = found.run.number
        for name, law in found.laws.items():
            if law.named:
                self._remember(found, name)
            if not (counts and name in found.distributions):
                continue
            if law.named:
                self._pool(found, name)
            elif law.origin == "generated":
                self.tried.add(code := int(digest(law.target)[:12], 16))
                kept = {"supported": self.observed, "contradicted": self.contradicted}
                kept.get(law.outcome, self.tried).add(code)

    def nights(self, found: Findings) -> Nights:
        """All that a report shows of it, whose size does not grow with the nights."""
        tried, contradicted = len(self.tried), len(self.contradicted)
        return Nights(
            since=self.since or found.run.number,
            tried=tried,
            observed=len(self.observed - self.contradicted),
            contradicted=contradicted,
            share_at_most=share_bounds(contradicted, tried)[1] if tried else None,
            laws={name: self._record(found, name) for name, law in found.laws.items() if law.named},
        )

    def _remember(self, found: Findings, name: str) -> None:
        law, run = self.laws.setdefault(name, _Law()), found.run
        check = found.distributions.get(name)
        excess = dict(estimates(check)).get(EXCESS_ON_EVERY_LADDER) if check else None
        earlier = [night for night in law.nights if night.run < run.number]
        tonight = Night(run.number, run.study.seed, found.outcome_of(name), excess)
        law.nights = [*earlier, tonight][-MOST_NIGHTS:]

    def _pool(self, found: Findings, name: str) -> None:
        """The far tier is left out: its bars hold bounds on bias, which do not average out."""
        pools, version, seed = self.laws[name].pools, _version(found, name), found.run.study.seed
        pool = pools[version] = pools.pop(version, _Pool())
        if seed not in pool.seeds:
            pool.seeds.append(seed)
            for what, value in estimates(found.distributions[name], far=False):
                pool.means.setdefault(what, _Mean()).add(value)
        for old in list(pools)[:-_MOST_POOLS]:
            del pools[old]

    def _record(self, found: Findings, name: str) -> LawRecord:
        law = self.laws[name]
        pool = law.pools.get(_version(found, name), _Pool())
        pooled = {what: mean.pooled() for what, mean in pool.means.items()}
        return LawRecord(len(pool.seeds), pooled, law.nights)


def _version(found: Findings, name: str) -> str:
    law, run = found.laws[name], found.run
    return digest([law.edition or law.target, run.harness, run.study.effort])
