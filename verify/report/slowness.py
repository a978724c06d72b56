"""Which laws of a run converge most slowly."""

from verify.report.canvas import is_positive
from verify.statistics.estimate import Estimate
from verify.study.runs import Run
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.slow_laws import POWER


def slowest(results: Run) -> list[str]:
    """All laws but the controls, by the data that they need and then by what is left."""
    checks = {
        n: c for n, c in results.distributions.items() if results.laws[n].outcome != "control"
    }
    left = {name: share for name, check in checks.items() if (share := share_left(check))}
    return sorted(left, key=lambda n: (power_needed(checks[n]) or 0, left[n].value), reverse=True)


def power_needed(check: Judgement) -> float | None:
    """log10 of the n for the tightest tolerance, or of an n that is shown to be too small."""
    need = check.data_needed[-1]
    if need.log10_n or need.low or need.high or not is_positive(check.bayes_risk):
        return need.log10_n or need.low or need.high
    wanted = need.tolerance * check.bayes_risk  # the first release stored no bracket
    above = (r.log10_n for r in check.ladder if r.excess and is_positive(r.excess - wanted))
    return max(above, default=None)


def share_left(check: Judgement) -> Estimate | None:
    """The excess risk at n = 10^POWER as a share of R*, or else the floor that it stays above."""
    rung = next((rung for rung in check.ladder if rung.log10_n == POWER), None)
    left = rung and (rung.excess or rung.floor)
    return left / check.bayes_risk if left and is_positive(check.bayes_risk) else None
