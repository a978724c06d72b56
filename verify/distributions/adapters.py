"""Accept whatever a user calls a law of X: SciPy's, fitted densities, lists and their own."""

from numbers import Number
from typing import Any

import numpy as np
from scipy import stats

from verify.base import InputError
from verify.distributions.densities import Density, Independent, Mixture, elliptical
from verify.distributions.fitted import fitted_density, is_fitted_density
from verify.distributions.foreign import Foreign
from verify.distributions.scipy_densities import is_on_the_line, on_the_line
from verify.distributions.user_code import blame

FIT_A_DENSITY = (
    "Fit a density to each class's rows first: "
    "Distribution.from_classes({c: scipy.stats.gaussian_kde(X[y == c].T) for c in np.unique(y)})."
)

_NORMAL, _STUDENT = type(stats.multivariate_normal()), type(stats.multivariate_t())
_ON_A_SURFACE = (type(stats.dirichlet([1, 1])), type(stats.vonmises_fisher([0, 1])))


def as_density(law: Any) -> Density:
    """A `Density` for a SciPy law, a fitted density, a list, or an object with the two methods."""
    if isinstance(law, Density):
        return law
    if isinstance(law, type):
        raise InputError(f"The law is the class {law.__name__}. Call it: {law.__name__}().")
    if is_data(law):
        raise InputError(f"An array of data was given in place of a law of X. {FIT_A_DENSITY}")
    if isinstance(law, list | tuple) and law:
        return Independent([as_density(part) for part in law])
    if isinstance(law, stats.Mixture):
        return Mixture([as_density(part) for part in law.components], np.asarray(law.weights))
    if isinstance(law, _NORMAL):
        return elliptical(law.mean, law.cov)
    if isinstance(law, _STUDENT):
        return elliptical(law.loc, law.shape, law.df)
    if is_fitted_density(law):
        return fitted_density(law)
    name = getattr(getattr(law, "dist", law), "name", None) or type(law).__name__
    if hasattr(law, "sample") and hasattr(law, "log_density"):
        return Foreign(name, law.sample, law.log_density)
    name = str(law) if hasattr(law, "icdf") else name.removesuffix("_frozen")
    with blame(f"The law {name}"):
        return _from_scipy(law, name)


def is_data(value: Any) -> bool:
    """Whether this is an array, a data frame or nested lists of numbers."""
    if isinstance(value, list | tuple) and value:
        return isinstance(value[0], Number) or is_data(value[0])
    return hasattr(value, "__array__") and np.ndim(value) > 0


def _from_scipy(law: Any, name: str) -> Density:
    if isinstance(law, _ON_A_SURFACE):
        raise InputError(
            f"The law {name} lies on a surface, so X has no density in R^d. Use coordinates "
            "within the surface, in an object with the methods sample(n, rng) and log_density(x)."
        )
    # Every law of the new style has a pmf, but only the discrete ones can be asked for it.
    kinds = {kind.__name__ for kind in type(law).__mro__}
    if "DiscreteDistribution" in kinds or (hasattr(law, "pmf") and not hasattr(law, "icdf")):
        raise InputError(
            f"The law {name} is discrete. The theorem needs X to have a density, since tied "
            "distances have no nearest neighbour. Use a continuous law."
        )
    if is_on_the_line(law):
        return on_the_line(law, name)
    if hasattr(law, "rvs") and hasattr(law, "logpdf"):
        return Foreign(name, lambda n, rng: law.rvs(size=n, random_state=rng), law.logpdf)
    raise InputError(
        f"The law is {law!r}. Use a continuous scipy.stats distribution, a fitted density, a list "
        "of them, or an object with the methods sample(n, rng) and log_density(x)."
    )
