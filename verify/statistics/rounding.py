"""A value and its error as text. The error is rounded up, and says where the value's digits end."""

import math
from decimal import ROUND_CEILING, Decimal

_MOST_DIGITS = 8


def plus_minus(value: float, error: float) -> str:
    """As in 0.0966 ± 0.0013."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return f"{value:.6g}" + f" ± {error:g}" * bool(error)
    shown, bar = _rounded(value, error)
    if bar >= Decimal("1e-6"):
        return f"{shown:f} ± {bar:f}"
    return f"{shown.normalize():{'f' if abs(value) >= 1e-4 or not shown else 'e'}} ± {bar:e}"


def bracketed(value: float, error: float) -> str:
    """As in 0.0966 (13), where the error is in units of the last digit."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return f"{value:.6g} ({error:g})"
    shown, bar = _rounded(value, error)
    units = "".join(map(str, bar.as_tuple().digits)) if bar < 10 else f"{bar:f}"
    return f"{shown:f} ({units})"


def in_format(value: float, error: float, sign: str, spec: str) -> str:
    """Both in the user's format. The error grows to cover the digits that the value loses."""

    def as_printed(number: float) -> float:
        text = format(number, spec).replace(",", "")
        return float(text.rstrip("%")) / (100 if text.endswith("%") else 1)

    lost = abs(as_printed(value) - value) if math.isfinite(value) else 0.0
    while error and lost > 1e-15 * abs(value) and as_printed(error) < lost:
        error = 1.1 * max(error, lost)
    return f"{value:{sign}{spec}} ± {error:{spec}}"


def _rounded(value: float, error: float) -> tuple[Decimal, Decimal]:
    exact, bar = Decimal(repr(float(value))), Decimal(f"{error:.12g}")
    place = bar.adjusted() - (bar.as_tuple().digits[0] <= 2)  # 1 or 2 alone is too coarse
    unit = Decimal(1).scaleb(max(place, exact.adjusted() + 1 - _MOST_DIGITS if exact else place))
    shown = exact.quantize(unit) + 0  # and no -0
    # Where digits were cut for length, their loss may be most of the error.
    return shown, max(bar, abs(shown - exact) + bar * (bar < 2 * unit)).quantize(
        unit, ROUND_CEILING
    )
