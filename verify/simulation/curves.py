"""What is read from the paper's rule on a whole sample: its errors and its risk, at every k."""

from typing import Any

import numpy as np

from verify.base import Floats
from verify.exact import mixed_vote
from verify.neighbours.votes import vote_losses
from verify.rules.paper import Rule
from verify.simulation.measurements import Cell
from verify.simulation.pairing import excess_and_limit
from verify.simulation.whole_samples import Trial

FIXED_KS = (1, 3, 5)
_MOST_PAIRED = 16  # beyond this k, enumerating the vote costs more than it saves


def paired_ks(cap: int, classes: int) -> int:
    """The largest k whose risk is measured against its limit."""
    return mixed_vote.affordable(min(max(cap, *FIXED_KS), _MOST_PAIRED), classes)


def curves(rule: Rule, trial: Trial) -> dict[str, Any]:
    """Arrays over the labellings, and then over k = 1, 2, ..."""
    sample, errors = trial.sample, rule.errors(trial.sample)
    k = max(errors.shape[1], *FIXED_KS)
    paired = paired_ks(min(k, rule.cap(sample.n)), sample.classes)
    voters = sample.nearest(k, rule.distance)
    excess, (expected, limit) = sample.shared(
        ("risks", rule.distance),
        k,
        lambda: (
            vote_losses(voters, sample.labels, trial.losses),
            excess_and_limit(trial.tests, trial.posterior(voters[:, :paired])),
        ),
    )
    return {
        "errors": errors,  # n L_n(k)
        "k": rule.choose(errors),
        "excess": excess[:, :k],  # of k-NN over R*, at the test points
        "expected": expected[:paired],  # its mean given the points, for the first few k
        "limit": limit[:paired],  # the limit of that as n grows, at the same test points
        "test_points": len(voters),
    }


def loo_at_chosen(cell: Cell) -> Floats:
    """L_n(k*) for each point set and labelling."""
    errors: Floats = np.take_along_axis(cell["errors"], cell["k"][..., None] - 1, axis=2) / cell.n
    return errors[..., 0]
