"""The statistical tests behind every verdict, with their edge cases closed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from verify.base import Floats
from verify.statistics.estimate import student

LEVEL = 0.01  # of supporting a false finite form
FALSE_ALARMS = 1e-6  # of any contradiction in one check of a correct rule


def share_bounds(count: int, trials: int, level: float = LEVEL) -> tuple[float, float]:
    """Clopper and Pearson's lower and upper bound on an event's chance, each wrong at `level`."""
    low, high = proportion_confint(count, trials, 2 * level, method="beta")
    return float(low), float(high)


def clustered_share_at_most(events: NDArray[np.bool_], level: float) -> float:
    """An upper bound on an event's chance, from independent rows of trials that may be alike.

    It is Clopper and Pearson's at Korn and Graubard's effective number of trials. A few rows cannot
    show how alike trials are, so their correlation is taken to be at least 0.1.
    """
    (rows, size), share = events.shape, float(events.mean())
    trials = events.size / (1 + 0.1 * (size - 1))
    if variance := float(events.mean(axis=1).var(ddof=1)) / rows:
        fewer = (student(2 * level, events.size - 1) / student(2 * level, rows - 1)) ** 2
        trials = min(trials, fewer * share * (1 - share) / variance)
    return float(proportion_confint(share * trials, trials, 2 * level, method="beta")[1])


def chernoff_p(observed: Any, predicted: Any, independent: float) -> Floats:
    """A two-sided p-value that holds at every sample size: 2 exp(-N KL(observed || predicted)).

    The two are means of variables in [0, 1]. When each underlying draw enters at most r of them,
    N is their number over r (Gavinsky, Lovett, Saks and Srinivasan 2015).
    """
    a = np.clip(observed, 0, 1)
    b = np.clip(np.clip(a, predicted - 1e-12, predicted + 1e-12), 0, 1)  # forgive rounding
    divergence = special.rel_entr(a, b) + special.rel_entr(1 - a, 1 - b)
    p: Floats = np.minimum(1, 2 * np.exp(-independent * divergence))
    return p


def rejections(p_values: Floats, level: float) -> NDArray[np.bool_]:
    """Holm's procedure. A missing p-value never rejects."""
    known = np.nan_to_num(p_values, nan=1.0)
    # Holm's own routine runs the garbage collector, so it is spared when nothing could reject.
    if not (known <= level).any():
        return np.zeros(len(known), bool)
    rejected: NDArray[np.bool_] = multipletests(known, level, method="holm")[0]
    return rejected
