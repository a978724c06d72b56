"""`simulate`: a paper's table of rules x laws x n, in one call."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from joblib import cpu_count
lazy from matplotlib.figure import Figure
lazy from pandas import DataFrame

from verify.base import InputError, one_of, printable, whole_number
from verify.distributions.distribution import UNNAMED, Distribution
from verify.distributions.sweeps import with_parameters
from verify.exact.limits import quadrature_for
from verify.report import progress as bars
from verify.report import tables
from verify.rules import Learner
from verify.rules.by_name import load_rule, split_label
from verify.rules.classifier import as_rule
from verify.serial import plain
from verify.simulation.grid import Entry, Goal, measure_rules, whole_sample_size
from verify.simulation.measurements import COLUMNS, Cell
from verify.simulation.whole_samples import Progress
from verify.statistics.estimate import Estimate, power_law
from verify.strategies import laws_of
lazy from verify.report.study_plots import comparison


@dataclass(frozen=True, repr=False)
class Results:
    """What `simulate` measured. It prints as a table, and its methods give each estimate.

    Attributes:
        entries: One for each law, rule and sample size.
        seed: As it was given.
        precision: As it was given.

    >>> from verify import rules, simulate
    >>> results = simulate("triangle", {"1-NN": rules.knn(1)}, 20, precision=0.5)
    >>> results.table().split()[:3]
    ['law', 'n', '1-NN']
    """

    entries: tuple[Entry, ...]
    seed: int
    precision: float
    cells: tuple[Cell, ...] = field(compare=False)

    def excess(self, law: str, rule: str, n: int) -> Estimate:
        """The risk above R*. Arithmetic pairs it with other estimates from the same samples."""
        entry = self._entry(law, rule, n)
        if entry.excess is None:
            raise InputError(f"{rule} was not fitted on {law} at n = {n}. {entry.not_fitted}")
        return entry.excess

    def rate(self, law: str, rule: str) -> Estimate:
        """The slope of log excess against log n, over the sizes at which the rule was fitted."""
        found = power_law({e.n: e.excess for e in self._ladder(law, rule) if e.excess})
        if found is None:
            raise InputError(
                f"A rate needs two or more sizes, each with an excess that is shown to be above 0. "
                f"{rule} on {law} does not have them."
            )
        return found

    def chosen_k(self, law: str, rule: str, n: int) -> dict[int, float]:
        """The share of the samples in which the rule chose each k. It is empty for a fixed k."""
        counts = self._entry(law, rule, n).chosen_k or {}
        total = sum(counts.values())
        return {k: count / total for k, count in counts.items()}

    @property
    def stopped_short(self) -> list[tuple[str, str, int]]:
        """Each (law, rule, n) whose time ran out before it had the precision."""
        return [(e.law, e.rule, e.n) for e in self.entries if e.stopped_short]

    def to_frame(self) -> DataFrame:
        """The replicates: `excess` for each point set, and any chosen `k` for each labelling."""
        rows = (
            row
            for entry, cell in zip(self.entries, self.cells, strict=True)
            if entry.excess
            for row in cell.rows("excess", *["k"] * bool(entry.chosen_k))
        )
        frame = DataFrame(rows, columns=COLUMNS)
        parameters = DataFrame.from_dict({e.law: e.parameters for e in self.entries}, "index")
        return frame.join(parameters.rename(columns={c: f"{c}_of_law" for c in COLUMNS}), on="law")

    def table(self, style: str = "text") -> str:
        """As "text", "markdown" or "latex"."""
        return tables.table(self.entries, style)

    def plot(self) -> Figure:
        """The excess risk against n, with a panel for each law."""
        return comparison(self.entries)

    def to_dict(self) -> Any:
        """What `knn-verify compare --json` prints."""
        return plain({"seed": self.seed, "precision": self.precision, "entries": self.entries})

    def __repr__(self) -> str:
        return printable(self.table())

    def _ladder(self, law: str, rule: str) -> list[Entry]:
        law = one_of("law", getattr(law, "name", law), dict.fromkeys(e.law for e in self.entries))
        one_of("rule", rule, dict.fromkeys(e.rule for e in self.entries))
        return [e for e in self.entries if (e.law, e.rule) == (law, rule)]

    def _entry(self, law: str, rule: str, n: int) -> Entry:
        by_size = {str(entry.n): entry for entry in self._ladder(law, rule)}
        return by_size[one_of("n", str(whole_sample_size(n)), by_size)]


def simulate(
    laws: Any,
    rules: Any,
    sizes: Any,
    seed: int = 0,
    precision: float = 0.05,
    *,
    seconds: float = 60,
    progress: Progress | None = None,
) -> Results:
    """Each rule's risk above R*, on each law at each size. All the rules meet the same samples.

    Args:
        laws: Distributions, catalogue names or files.
        rules: Rules or scikit-learn classifiers, in a list or by name in a dict.
        sizes: The sample sizes, from 2 to 10^7.
        seed: The same seed gives the same result.
        precision: The 99% error wanted of each excess risk, as a share of it.
        seconds: The time allowed for one law at one size.
        progress: Is called with each share of the work as it is done. The default shows a bar.

    Returns:
        `Results`.

    >>> from verify import rules, simulate
    >>> found = simulate("triangle", {"a": rules.knn(1), "b": rules.knn(9)}, 50, precision=0.2)
    >>> found.excess("triangle", "b", 50).below(found.excess("triangle", "a", 50)).outcome
    'supported'
    """
    goal, seed = Goal(precision, seconds), whole_number("seed", seed, 0)
    ns = list(dict.fromkeys(map(whole_sample_size, _listed("sizes", sizes))))
    dists, learners = _laws(laws), _rules(rules)
    found: list[tuple[Entry, Cell]] = []
    with nullcontext(progress) if progress else bars.bar("Simulating") as advance:

        def step(share: float) -> None:
            advance(share / len(dists) / len(ns))

        for quadrature in [quadrature_for(dist, seed) for dist in dists]:  # a bad law fails first
            for n in ns:
                found += measure_rules(quadrature, learners, n, seed, goal, cpu_count(), step)
    entries, cells = zip(*found, strict=True)
    if all(entry.not_fitted for entry in entries):
        raise InputError(f"No rule could be fitted. {entries[-1].rule}: {entries[-1].not_fitted}")
    return Results(entries, seed, goal.precision, cells)


def _listed(name: str, given: Any) -> list[Any]:
    alone = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
    if not (items := [given] if alone else list(given)):
        raise InputError(f"{name} is empty. Give at least one.")
    return items


def _laws(given: Any) -> list[Distribution]:
    laws = []
    for place, item in enumerate(items := _listed("laws", given), start=1):
        for law in laws_of(given[item] if isinstance(given, Mapping) else item):
            if isinstance(given, Mapping):
                law = with_parameters(law, {"parameter": item}) if isinstance(item, Real) else law
                law = replace(law, name=str(item))
            elif law.name == UNNAMED and len(items) > 1:
                law = replace(law, name=f"law {place}")
            laws.append(law)
    _require_distinct("laws", [law.name for law in laws])
    return laws


def _rules(given: Any) -> dict[str, Learner]:
    pairs = []
    for item in _listed("rules", given):
        if isinstance(given, Mapping):
            name, rule = str(item), given[item]
        else:
            name, rule = split_label(item) if isinstance(item, str) else (str(as_rule(item)), item)
        pairs.append((name, load_rule(rule) if isinstance(rule, str) else as_rule(rule)))
    _require_distinct("rules", [name for name, _ in pairs])
    return dict(pairs)


def _require_distinct(what: str, names: list[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two {what} are named {twice[0]!r}. Give each a name of its own.")
