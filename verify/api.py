"""The functions that run a whole experiment, and results that know how to show themselves."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

from joblib import cpu_count
from rich.console import RenderableType

from verify.base import InputError, one_of
from verify.claims import needed
from verify.claims.needed import DataNeeded
from verify.distributions.distribution import Distribution, require_distribution
from verify.knn.caps import CapLike
from verify.knn.rule import Rule
from verify.report import terminal
from verify.simulation.direct import Progress
from verify.simulation.plans import plan_for
from verify.study import caps as cap_study
from verify.study.evidence import Evidence, gather
from verify.study.judging import judge, rows_of
from verify.study.pictures import pictures
from verify.study.results import Judgement, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    """The verdicts on one law, with the evidence for them."""

    dist: Distribution = field(compare=False)

    def plot(self, kind: str = "risk") -> "Figure":
        """One of the report's plots: "risk", "k_star", "paths" or "errors", or for d <= 2 the
        regions of the "bayes", "nearest" or "adaptive" classifier.

        The last four draw small samples of their own, with the paper's default rule.
        """
        from verify.report.plots import BOUNDARIES, OF_CHECK, OF_PICTURES  # slow to load

        if one_of("kind", kind, [*OF_CHECK, *OF_PICTURES]) in OF_CHECK:
            return OF_CHECK[kind](self.to_dict())
        if kind in BOUNDARIES and self.dim > 2:
            raise InputError(f"kind is {kind!r}, which needs d <= 2, but d is {self.dim}.")
        return OF_PICTURES[kind](self.to_dict(), plain(pictures(self.dist, self.settings.seed)))

    def __rich__(self) -> RenderableType:
        return terminal.check(self.to_dict())


@dataclass(frozen=True, repr=False)
class Comparison(_Shown, cap_study.CapComparison):
    """Several caps, measured on the same samples."""

    def to_dict(self) -> Any:
        """What `knn-verify caps --json` prints."""
        return plain(self)

    def plot(self) -> "Figure":
        """The report's plot of each cap's excess risk."""
        from verify.report.study_plots import caps  # slow to load

        return caps(self.to_dict())

    def __rich__(self) -> RenderableType:
        return terminal.caps(self.to_dict())


def check(
    dist: Distribution,
    rule: Any = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    cap: CapLike = None,
    distance: str | None = None,
    up_to: int | str | None = None,
    progress: Progress = lambda share: None,
) -> Check:
    """Judge the theorem's four claims on `dist`. The same seed gives the same result.

    `rule` may be a scikit-learn classifier, or a function from n to one; it is then judged on the
    claims that apply. `cap` and `distance` set up the paper's rule. `up_to` ends the ladders at
    that n, in place of 10^1000.
    """
    found = judge(
        dist,
        rule,
        seed,
        effort=effort,
        cap=cap,
        distance=distance,
        up_to=up_to,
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
    """Each cap's k*, excess risk and fitted rate, on the same samples."""
    found = cap_study.compare(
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
) -> DataNeeded:
    """The n at which the adaptive risk comes within `tolerance` * R* of R*, up to 10^100000."""
    if not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise InputError(f"tolerance is {tolerance!r}. Use a share of R* above 0, such as 0.01.")
    plan, rule = plan_for(effort, require_distribution(dist).dim), Rule(cap, distance)

    def answer(evidence: Evidence) -> DataNeeded:
        floor = needed.floor_model(evidence.limits, rule.cap, dist.n_classes)
        return needed.data_needed(rows_of(evidence), evidence.limits, tolerance, dist.dim, floor)

    found = gather(dist, rule, plan, seed, cpu_count(), unsettled=lambda e: not answer(e).log10_n)
    return answer(found)
