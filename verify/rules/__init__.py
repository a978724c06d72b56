"""Rules: whatever turns a sample into answers.

Wherever a k is wanted, give a number, a function of n, or a cap's text such as "sqrt".
"""

from verify.rules.k_fold import cross_validated
from verify.rules.learner import Answers, ChoiceOfK, Learner, NotFitted, Weighting
from verify.rules.paper import adaptive
from verify.rules.sample import Sample
from verify.rules.weights import bagged, knn, optimal_weights, weighted

__all__ = [
    "Answers",
    "ChoiceOfK",
    "Learner",
    "NotFitted",
    "Sample",
    "Weighting",
    "adaptive",
    "bagged",
    "cross_validated",
    "knn",
    "optimal_weights",
    "weighted",
]
