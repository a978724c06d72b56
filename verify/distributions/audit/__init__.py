"""Which of the theorem's conditions (i)-(iii) a law meets, judged from its functions alone."""

from collections.abc import Mapping

import numpy as np

from verify.distributions.audit.density import audit_density
from verify.distributions.audit.posterior import audit_lipschitz, audit_overlap
from verify.distributions.audit.probe import Finding, Probe, show
from verify.distributions.distribution import Certificate, Distribution, require_distribution

__all__ = ["Finding", "audit"]


def audit(dist: Distribution) -> Mapping[str, Finding]:
    """Search for evidence against the theorem's three conditions. Every call gives the same.

    Args:
        dist: The law.

    Returns:
        A finding for each of "density", "lipschitz" and "overlap", with a `status` ("proved",
        "plausible" or "violated"), a `detail` and a `witness`.

    >>> from verify import audit, catalogue
    >>> audit(catalogue["pure-noise"])["overlap"].status
    'violated'
    """
    if certificate := require_distribution(dist).certificate:
        return _proved(certificate)
    with np.errstate(all="ignore"):  # the search goes where formulas overflow
        probe = Probe(dist)
        return {
            "density": audit_density(probe),
            "lipschitz": audit_lipschitz(probe),
            "overlap": audit_overlap(probe),
        }


def _proved(certificate: Certificate) -> dict[str, Finding]:
    details = {
        "density": f"with the tail exponent r = {certificate.tail_exponent:.3g}",
        "lipschitz": f"with the constant D = {certificate.lipschitz:.3g}",
        "overlap": f"within {certificate.overlap_radius:.3g} of {show(certificate.overlap_centre)}",
    }
    return {
        condition: Finding("proved", f"It holds by construction, {detail}.")
        for condition, detail in details.items()
    }
