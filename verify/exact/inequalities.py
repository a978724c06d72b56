"""Published inequalities that hold for every law. Sample sizes and tiny values come as logs."""

import math


def gap_at_most(k: int, classes: int) -> float:
    """g(k) <= (M - 1) / sqrt(k e), from Chernoff's bound on each class against the best."""
    return (classes - 1) / math.sqrt(k * math.e)


def in_degree(k: int, dim: int) -> int:
    """In any norm, a point is among the k nearest of at most k (3^d - 1) others."""
    return k * (int(3**dim) - 1)


def log_mcdiarmid(log_n: float, log_eps: float, k: int, dim: int) -> float:
    """The log of a bound on P(|L_n(k) - E L_n(k)| > eps): 2 exp(-2 n eps^2 / (1 + 2 k t)^2)."""
    log_exponent = math.log(2) + log_n + 2 * log_eps - 2 * math.log(1 + 2 * in_degree(k, dim))
    return math.log(2) - math.exp(min(log_exponent, 700))


def log_rogers_wagner(log_n: float, cap: int) -> float:
    """The log of sqrt(sum over k <= cap of (6k + 1) / n).

    By Rogers and Wagner (1978), the adaptive risk is at most this far above min_k R_{n-1}(k).
    """
    return (math.log(3 * cap**2 + 4 * cap) - log_n) / 2
