"""Published bounds that the properties hold the harness against."""

import math


def cover_hart(bayes_risk: float, classes: int) -> float:
    """Cover and Hart (1967): R(1) <= R* (2 - M R* / (M - 1))."""
    return bayes_risk * (2 - classes * bayes_risk / (classes - 1))


def gap_by_nearest_neighbour(k: int, risk_of_one: float) -> float:
    """Two classes and odd k: g(k) <= sqrt(2 R(1) / k)."""
    return math.sqrt(2 * risk_of_one / k)


def devroye(k: int, bayes_risk: float) -> float:
    """Devroye (1981): a bound on g(k) for two classes and odd k >= 5."""
    return bayes_risk * 0.33995 * math.sqrt(k) / (k - 3.25) * (1 + 0.975 / math.sqrt(k - 3))


def celisse_mary_huard(k: int, n: int) -> float:
    """Two classes (2018): the mean square of L_n(k) less the true error is at most this."""
    return (8 * math.sqrt(k) + 1) / n
