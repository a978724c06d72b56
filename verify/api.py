"""The functions that run a whole experiment, and results that know how to show themselves."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from joblib import cpu_count
from rich.console import RenderableType

from verify.base import one_of, positive_number
from verify.distributions.distribution import Distribution, require_distribution
from verify.exact.limits import LARGEST_K, ExactTier
from verify.report import terminal
from verify.rules.caps import CapLike
from verify.rules.paper import Rule
from verify.serial import plain
from verify.simulation.plans import plan_for
from verify.simulation.whole_samples import Progress
from verify.theorems.chen_wang import cap_comparison, needed
from verify.theorems.chen_wang.evidence import Evidence, far_rung, gather
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.judging import judge, rows_of
from verify.theorems.chen_wang.needed import DataNeeded
from verify.theorems.chen_wang.pictures import pictures
from verify.theorems.claim import Experiment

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

    def to_dict(self) -> Any:
        """What `knn-verify check --json` prints."""
        return plain({part.name: getattr(self, part.name) for part in fields(Judgement)})

    def plot(self, kind: str = "risk") -> "Figure":
        """One of the report's plots: "risk", "k_star", "paths" or "errors", or for d <= 2 the
        regions of the "bayes", "nearest" or "adaptive" classifier.

        The last four draw small samples of their own, with the paper's default rule.
        """
        from verify.report.plots import OF_CHECK, OF_PICTURES  # slow to load

        if one_of("kind", kind, [*OF_CHECK, *OF_PICTURES]) in OF_CHECK:
            return OF_CHECK[kind](self)
        return OF_PICTURES[kind](self, pictures(self.dist, self.settings.seed))

    def __rich__(self) -> RenderableType:
        return terminal.check(self)


@dataclass(frozen=True, repr=False)
class Comparison(_Shown, cap_comparison.CapComparison):
    """Several caps, measured on the same samples."""

    def to_dict(self) -> Any:
        """What `knn-verify caps --json` prints."""
        return plain(self)

    def plot(self) -> "Figure":
        """The report's plot of each cap's excess risk."""
        from verify.report.study_plots import caps  # slow to load

        return caps(self)

    def __rich__(self) -> RenderableType:
        return terminal.caps(self)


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
    """Judge the theorem's four claims on `dist`. The same seed gives the same result.

    `cap` and `distance` set up the paper's rule. Any other `rule`, such as a scikit-learn
    classifier or a function from n to one, must bring its risk within `tolerance` * R* of R*.
    `up_to` ends the ladders at that n.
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
    """Each cap's k*, excess risk and fitted rate, on the same samples."""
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
) -> DataNeeded:
    """The n at which the adaptive risk comes within `tolerance` * R* of R*, up to 10^100000."""
    positive_number("tolerance", tolerance)
    plan, rule = plan_for(effort, require_distribution(dist).dim), Rule(cap, distance)

    def answer(evidence: Evidence) -> DataNeeded:
        floor = needed.floor_model(evidence.floors, rule.cap, dist.n_classes)
        rows, bayes_risk = rows_of(evidence), evidence.limits.bayes_risk
        return needed.data_needed(rows, bayes_risk, tolerance, dist.dim, floor)

    experiment = Experiment(dist, plan, seed, rule, cpu_count())
    evidence = gather(experiment, polls=False)
    for n in filter(rule.cap.takes, plan.further):
        if answer(evidence).log10_n:
            break
        further = far_rung(
            experiment, ExactTier(dist, seed, LARGEST_K), n, evidence.limits, evidence.jumps
        )
        evidence = replace(evidence, far=(*evidence.far, further))
    return answer(evidence)
