"""The rate at which an excess risk falls with n."""

from collections.abc import Sequence

import numpy as np

from verify.base import Floats
from verify.theory.estimates import Estimate


def fitted_rate(sizes: Sequence[int], excess: Floats) -> Estimate | None:
    """The slope of log excess against log n, with its 99% interval; None if there is no log.

    `excess` has a row for each size and a column for each point set. A set's samples are nested,
    so the errors are clustered by set.
    """
    from statsmodels.regression.linear_model import OLS  # slow to load, and only this needs it

    if len(sizes) < 3 or not (excess > 0).all():
        return None
    sets = excess.shape[1]
    log_n = np.repeat(np.log(sizes), sets)
    model = OLS(np.log(excess).ravel(), np.column_stack([np.ones_like(log_n), log_n]))
    groups = np.tile(np.arange(sets), len(sizes))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    low, high = fit.conf_int(0.01)[1]
    return Estimate(float(fit.params[1]), float(high - low) / 2, "direct")
