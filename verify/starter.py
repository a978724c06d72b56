"""The file that `knn-verify new` writes."""

from pathlib import Path

from verify.base import InputError

_TEMPLATE = '''\
"""A law for knn-verify. Edit it, then run `knn-verify check` on this file."""

from scipy import stats

from verify import Distribution, mixture

# One law of X for each class. Any continuous scipy.stats distribution will do,
# and a list of one-dimensional ones means independent coordinates.
one_cluster = stats.multivariate_normal([0, 0])
two_clusters = mixture([stats.multivariate_normal([2, 1]), stats.multivariate_normal([-1, 2])])

law = Distribution.from_classes([one_cluster, two_clusters], priors=[0.5, 0.5], name={name!r})

# Or give the law of X and the posterior. It gets all points at once, as an (n, d) array,
# and returns (n, classes), or (n,) for P(class 1):
#
# from scipy.special import expit
# other = Distribution.from_posterior([stats.norm(), stats.norm()], lambda x: expit(2 * x[:, 0]))
'''


def write_starter(name: Path) -> Path:
    """Write NAME.py, never over an existing file, and return its path."""
    stem = name.stem if name.suffix.lower() == ".py" else name.name
    if not stem.strip(". "):
        raise InputError(f"NAME is {str(name)!r}. Use a name such as my_law.")
    path = name.with_name(f"{stem}.py")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_TEMPLATE.format(name=stem))
    except FileExistsError:
        raise InputError(f"{path} already exists. Choose another name, or delete it.") from None
    return path
