"""Caps: the largest k that the adaptive rule may choose from n points."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any

from verify.base import InputError, whole_number

_SPELLINGS = "'log^0.9', 'closing^0.5', 'n^0.5', 'n^1/3', 'sqrt' or 'n-1'"
_FAILURES = (ArithmeticError, AttributeError, TypeError, ValueError)
_SHORT = {"log": "log^1", "closing": "closing^0.5", "sqrt": "n^0.5"}


@dataclass(frozen=True)
class Cap:
    """C_n, the largest k that the rule may choose, rounded down and kept within 1 to n - 1.

    Build one with the class methods, and call it with n.

    Attributes:
        name: The text that `parse` reads back, for a built-in cap.

    >>> from verify import Cap
    >>> Cap.log_power(0.9)(10**5), Cap.parse("sqrt")(10_000)
    (9, 100)
    """

    name: str
    formula: Callable[..., Any]
    arguments: tuple[Fraction, ...] = ()

    def __call__(self, n: int) -> int:
        n = whole_number("n", n, 2)
        try:
            value = self._value(n)
        except _FAILURES as error:
            raise InputError(
                f"cap {self.name} fails at n = {Decimal(n):.6g}: {error}. Use a function that "
                "takes any Python int, as math.log and math.isqrt do."
            ) from error
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and 0 <= value < math.inf):
            raise InputError(
                f"cap {self.name} gives {value!r} at n = {Decimal(n):.6g}. "
                "Return a finite number that is not negative."
            )
        return max(1, min(int(value), n - 1))

    def takes(self, n: int) -> bool:
        """Whether the function works at this n. One that uses floats stops at 10^308."""
        try:
            self._value(n)
        except _FAILURES:
            return False
        return True

    def _value(self, n: int) -> Any:
        try:
            return self.formula(n, *self.arguments)
        except _FAILURES:  # NumPy's functions take no int beyond 2^64
            return self.formula(float(n), *self.arguments)

    def __repr__(self) -> str:
        return f"Cap({self.name!r})"

    @classmethod
    def log_power(cls, s0: float | str = 0.9) -> Cap:
        """(log n)^s0, equation (11). The theorem needs s0 < 1."""
        return cls._with_exponent("log", _log_power, "s0", s0, math.inf)

    @classmethod
    def closing(cls, s1: float | str = 0.5) -> Cap:
        """(log n)^s with s = 1 - (log log n)^(-s1), from the paper's closing remark."""
        return cls._with_exponent("closing", _closing, "s1", s1, 1)

    @classmethod
    def power(cls, a: float | str) -> Cap:
        """n^a, for 0 < a < 1."""
        return cls._with_exponent("n", _power, "a", a, 1)

    @classmethod
    def all(cls) -> Cap:
        """n - 1: every k."""
        return cls("n-1", int)

    @classmethod
    def parse(cls, text: str) -> Cap:
        """Read 'log^0.9', 'closing^0.5', 'n^0.5', 'n^1/3', 'sqrt' or 'n-1'."""
        plain = re.sub(r"[\s()]", "", str(text))
        if plain == "n-1":
            return cls.all()
        family, _, exponent = _SHORT.get(plain, plain).partition("^")
        families: dict[str, Callable[[str], Cap]]
        families = {"log": cls.log_power, "closing": cls.closing, "n": cls.power}
        if family not in families or not exponent:
            raise InputError(f"cap is {text!r}. Use a text such as {_SPELLINGS}.")
        return families[family](exponent)

    @classmethod
    def of(cls, cap: CapLike) -> Cap:
        """Accept a cap, its text, any function of n, or None for the paper's default."""
        if cap is None:
            return cls.log_power()
        if isinstance(cap, Cap):
            return cap
        if isinstance(cap, str):
            return cls.parse(cap)
        if callable(cap):
            return cls(getattr(cap, "__name__", type(cap).__name__), cap)
        raise InputError(f"cap is {cap!r}. Use a function of n, or a text such as {_SPELLINGS}.")

    @classmethod
    def _with_exponent(
        cls, family: str, formula: Callable[..., Any], name: str, value: Any, limit: float
    ) -> Cap:
        try:
            top, _, bottom = str(value).partition("/")
            number = float(top) / float(bottom or 1)
        except ValueError, ZeroDivisionError:
            number = math.nan
        if not 0 < number < limit:
            allowed = "above 0" if limit == math.inf else f"above 0 and below {limit}"
            raise InputError(f"The cap's exponent {name} is {value!r}. Use a number {allowed}.")
        # The float nearest to 1/3 means 1/3, so that the cube root of 1000 is 10.
        simple = Fraction(number).limit_denominator(1000)
        exponent = simple if float(simple) == number else Fraction(str(number))
        text = min(str(number), str(exponent), key=lambda s: len(s) + 2 * ("/" in s))
        return cls(f"{family}^{text}", formula, (exponent,))


CapLike = Cap | str | Callable[[int], float] | None


@lru_cache(maxsize=256)
def _log_power(n: int, s0: Fraction | float) -> int:
    log_n = math.log(n)
    if s0 * math.log(log_n) >= log_n:
        return n
    return int(Context(Emax=10**9).power(Decimal(log_n), Decimal(float(s0))))


def _closing(n: int, s1: Fraction) -> int:
    log_log_n = math.log(math.log(n))
    return _log_power(n, 1 - log_log_n ** -float(s1)) if log_log_n > 1 else 1


def _power(n: int, a: Fraction) -> int:
    """floor(n^a): exact when a is a simple fraction, otherwise to the precision of a float."""
    bits = a * Fraction(math.log2(n))
    shift = max(0, int(bits) - 52)
    estimate = int(2.0 ** float(bits - shift)) << shift
    if a.denominator > 1000 or n.bit_length() * a.numerator > 2**19:
        return estimate
    target, degree = int(n**a.numerator), a.denominator
    root = estimate + (estimate >> 20) + 1
    # Newton's method in integers falls to the floor of the root from above.
    while (lower := ((degree - 1) * root + target // root ** (degree - 1)) // degree) < root:
        root = lower
    return root
