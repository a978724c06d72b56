"""The functions that run a whole experiment, and results that know how to show themselves."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from joblib import cpu_count
from rich.console import RenderableType
lazy from matplotlib.figure import Figure

from verify.base import InputError, one_of, positive_number, printable
from verify.distributions.distribution import Distribution, require_distribution
from verify.exact.limits import LARGEST_K, ExactTier
from verify.report import terminal, text
from verify.rules.caps import CapLike
from verify.rules.paper import Rule
from verify.serial import plain
from verify.simulation.best import Best, best_fixed_k
from verify.simulation.finite import Risks
from verify.simulation.plans import sample_size, show_size, size_at
from verify.simulation.whole_samples import Progress, own_threads
from verify.theorems.chen_wang import cap_comparison, needed
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.judging import judge
from verify.theorems.chen_wang.ladder import mean_k
from verify.theorems.chen_wang.needed import DataNeeded
from verify.theorems.chen_wang.pictures import BestOnRung, best_on_a_rung, pictures
lazy from verify.report.plots import OF_CHECK, OF_PICTURES, best_on_rung, risk_against_k
lazy from verify.report.study_plots import caps

_PATIENCE = {"quick": 0.1, "standard": 0.5, "thorough": 10.0}


class _Shown:
    """Gives the terminal, `print` and a notebook the same view."""

    def __rich__(self) -> RenderableType:
        raise NotImplementedError

    def __repr__(self) -> str:
        return terminal.as_text(self.__rich__())

    def _repr_html_(self) -> str:
        return terminal.as_html(self.__rich__())


@dataclass(frozen=True, repr=False)
class Check(_Shown, Judgement):
    """What `check` found on one law. It prints as the command does.

    Attributes:
        outcome: Of all the claims together.
        verdicts: Each claim's `outcome` and `reason`, by its name.
        bayes_risk: R*, as an `Estimate`.
        conditions: What the audit found of (i)-(iii).
        ladder: The estimates at each sample size. docs/reference.md lists the other fields.

    >>> from verify import catalogue, check
    >>> result = check(catalogue["triangle"], up_to=1000)
    >>> [rung.n for rung in result.ladder]
    ['10^2', '10^3']
    """

    dist: Distribution = field(compare=False)

    @cached_property
    def best_k(self) -> BestOnRung | None:
        """The best fixed k on one rung of whole samples. It is measured when first asked for."""
        exact, distance = ExactTier(self.dist, self.settings.seed), self.settings.distance
        sizes = [size_at(r.log10_n) for r in self.ladder if r.tier == "direct" and r.excess]
        return best_on_a_rung(exact, sizes, distance or "euclidean") if sizes else None

    def to_dict(self) -> Any:
        """What `knn-verify check --json` prints."""
        names = [*(part.name for part in fields(Judgement)), "best_k"]
        return plain({name: getattr(self, name) for name in names})

    def plot(self, kind: str = "risk") -> Figure:
        """One of the report's plots: "risk", "k_star", "paths", "best_k" or "errors", or for
        d <= 2 the regions of the "bayes", "nearest" or "adaptive" classifier.

        The last four draw small samples of their own, with the paper's default rule.
        """
        if one_of("kind", kind, [*OF_CHECK, "best_k", *OF_PICTURES]) == "best_k":
            return best_on_rung(self, self.best_k)
        if kind in OF_CHECK:
            return OF_CHECK[kind](self)
        return OF_PICTURES[kind](self, pictures(self.dist, self.settings.seed))

    def details(self) -> str:
        """All the evidence, as `knn-verify check --verbose` prints it."""
        return terminal.as_text(terminal.check(self, self.best_k))

    def __rich__(self) -> RenderableType:
        return terminal.answer(self)


@dataclass(frozen=True, repr=False)
class Comparison(_Shown, cap_comparison.CapComparison):
    """Several caps, measured on the same samples."""

    def to_dict(self) -> Any:
        """What `knn-verify caps --json` prints."""
        return plain(self)

    def plot(self) -> Figure:
        """The report's plot of each cap's excess risk."""
        return caps(self)

    def __rich__(self) -> RenderableType:
        return terminal.caps(self)


@dataclass(frozen=True, repr=False)
class BestK(Best):
    """The best fixed k at one n, with the risk at every k that was tried."""

    dist: Distribution
    n: int
    seed: int
    distance: str

    def plot(self, cap: CapLike = None) -> Figure:
        """The risk against k, with the k* that the rule chooses under this cap.

        Where whole samples would cost too much, the cap alone is marked.
        """
        rule, n, chosen = Rule(cap, self.distance), self.n, None
        if n * (rule.cap(n) + 100) <= 2 * 10**8:
            cell = needed.run_on_whole_samples(ExactTier(self.dist, self.seed), rule, n, range(8))
            chosen = mean_k(cell), cell.mean(cell["excess"])
        return risk_against_k(self, show_size(n), rule.cap(n), chosen)

    def __repr__(self) -> str:
        return printable(text.best_k(self, show_size(self.n)))


def check(
    dist: Distribution,
    rule: Any = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    cap: CapLike = None,
    distance: str | None = None,
    up_to: int | str | None = None,
    tolerance: float = 0.01,
    progress: Progress = lambda share: None,
) -> Check:
    """Judge the theorem's four claims on one law.

    Args:
        dist: The law.
        rule: Another rule to judge in place of the paper's, such as a scikit-learn classifier or a
            function from n to one.
        seed: The same seed gives the same result.
        effort: "quick", "standard" or "thorough".
        cap: The largest k that the paper's rule may choose. The default is (log n)^0.9.
        distance: For the paper's rule: "euclidean" (the default), "manhattan" or "chebyshev".
        up_to: The largest sample size to try.
        tolerance: How near R* another `rule` must come, as a share of R*.
        progress: Is called with each share of the work as it is done.

    Returns:
        A `Check`, with a verdict on each claim.

    >>> from verify import catalogue, check
    >>> check(catalogue["triangle"], up_to=10_000).verdicts["k_diverges"].outcome
    'supported'
    """
    found = judge(
        dist,
        rule,
        seed,
        effort=effort,
        cap=cap,
        distance=distance,
        up_to=up_to,
        tolerance=tolerance,
        threads=cpu_count(),
        progress=progress,
    )
    return Check(**vars(found), dist=dist)


def compare_caps(
    dist: Distribution,
    caps: Iterable[CapLike] | None = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    distance: str = "euclidean",
    progress: Progress = lambda share: None,
) -> Comparison:
    """Run the paper's rule under several caps, on the same samples.

    Args:
        dist: The law.
        caps: Each is a `Cap`, its text or a function of n. The default is eight usual ones.
        seed: The same seed gives the same result.
        effort: "quick", "standard" or "thorough".
        distance: "euclidean", "manhattan" or "chebyshev".
        progress: Is called with each share of the work as it is done.

    Returns:
        A result whose `caps` each have a `name`, a `ladder` of estimates and a fitted `rate`.

    >>> from verify import catalogue, compare_caps
    >>> found = compare_caps(catalogue["triangle"], ["log^0.9", "sqrt"], effort="quick")
    >>> [cap.ladder[-1].cap for cap in found.caps]
    [6, 56]
    """
    found = cap_comparison.compare_caps(
        dist, caps, seed, effort=effort, distance=distance, threads=cpu_count(), progress=progress
    )
    return Comparison(**vars(found))


def data_needed(
    dist: Distribution,
    tolerance: float = 0.01,
    cap: CapLike = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    distance: str = "euclidean",
    absolute: bool = False,
) -> DataNeeded:
    """The sample size, up to 10^100000, at which the rule's risk comes near R*.

    Args:
        dist: The law.
        tolerance: How near, as a share of R*.
        cap: As for `check`, or "best" for the best fixed k at each n.
        seed: The same seed gives the same result.
        effort: "quick", "standard" or "thorough".
        distance: "euclidean", "manhattan" or "chebyshev".
        absolute: Whether `tolerance` is a risk instead of a share.

    Returns:
        A result with `log10_n`, its interval from `low` to `high`, and a `text`. Each number is
        None where it was not measured.

    >>> from verify import catalogue, data_needed
    >>> found = data_needed(catalogue["triangle"], 0.01, effort="quick")
    >>> round(found.log10_n)
    72
    """
    tolerance = positive_number("tolerance", tolerance)
    rule = Rule(None if cap == "best" else cap, distance)
    exact = ExactTier(require_distribution(dist), seed, LARGEST_K)
    risks = Risks(exact, distance, _PATIENCE[one_of("effort", effort, _PATIENCE)])
    excess = needed.Excess(risks, None if cap == "best" else rule)
    with own_threads(1):
        return needed.data_needed(excess, (), exact.risk(), tolerance, absolute)


def best_k(
    dist: Distribution,
    n: int | str,
    seed: int = 0,
    *,
    distance: str = "euclidean",
    precision: float = 0.05,
) -> BestK:
    """The fixed k with the least risk on n points.

    Args:
        dist: The law.
        n: The sample size, as a number or a text such as "1e12".
        seed: The same seed gives the same result.
        distance: "euclidean", "manhattan" or "chebyshev".
        precision: The 99% error wanted of the excess risk, as a share of it.

    Returns:
        A result with `k`, its `excess` risk, and the range from `low` to `high` that may tie.

    >>> from verify import best_k, catalogue
    >>> found = best_k(catalogue["two-gaussians"], 50, precision=0.3)
    >>> 1 < found.low <= found.k <= found.high < 50
    True
    """
    n, precision = sample_size(n, 2), positive_number("precision", precision, 1)
    risks = Risks(ExactTier(require_distribution(dist), seed), Rule(None, distance).distance)
    found = best_fixed_k(risks, n, n - 1, precision)
    if found.is_beyond_counting:
        raise InputError(
            f"n is {show_size(n)}, where the best k may be above 10^15. No longer vote is counted, "
            "so use a smaller n."
        )
    return BestK(**vars(found), dist=dist, n=n, seed=seed, distance=distance)
