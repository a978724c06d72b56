"""Test Chen and Wang's (1994) theorem on adaptive k-NN by experiment."""

from importlib.util import find_spec as _find_spec

# Each name loads on first use, so that --help and the pytest plugin are instant.
lazy import verify.rules as rules
lazy import verify.strategies as strategies
lazy from verify.api import Check, best_k, check, compare_caps, data_needed
lazy from verify.base import InputError
lazy from verify.comparing import Results, simulate
lazy from verify.distributions.audit import audit
lazy from verify.distributions.blocks import affine, mixture
lazy from verify.distributions.catalogue import catalogue
lazy from verify.distributions.distribution import Distribution
lazy from verify.distributions.sweeps import sweep
lazy from verify.distributions.validation import validate
lazy from verify.exact.limits import bayes_risk, limit_gap, limit_risk
lazy from verify.rules.caps import Cap
lazy from verify.rules.estimator import AdaptiveKNNClassifier as AdaptiveKNNClassifier
lazy from verify.rules.leave_one_out import adaptive_k, loo_errors
lazy from verify.rules.paper import Rule
lazy from verify.simulation.finite import excess_risk, finite_risk
lazy from verify.statistics.estimate import Estimate
lazy from verify.statistics.verdicts import Decision
lazy from verify.testing import claim_tests, theorem_tests
lazy from verify.theorems.conjecture import claim
lazy from verify.theorems.samworth.constants import regret_constants
lazy from verify.trying import try_claim

# Without AdaptiveKNNClassifier, so that `import *` needs no scikit-learn.
__all__ = [
    "Cap",
    "Check",
    "Decision",
    "Distribution",
    "Estimate",
    "InputError",
    "Results",
    "Rule",
    "adaptive_k",
    "affine",
    "audit",
    "bayes_risk",
    "best_k",
    "catalogue",
    "check",
    "claim",
    "claim_tests",
    "compare_caps",
    "data_needed",
    "excess_risk",
    "finite_risk",
    "limit_gap",
    "limit_risk",
    "loo_errors",
    "mixture",
    "regret_constants",
    "rules",
    "simulate",
    "strategies",
    "sweep",
    "theorem_tests",
    "try_claim",
    "validate",
]


def __dir__() -> list[str]:
    """`help` loads every name that is listed."""
    return __all__ + ["AdaptiveKNNClassifier"] * bool(_find_spec("sklearn"))
