"""How numbers and findings are worded, for every kind of output."""

import math
import re
from typing import Any

from verify.distributions.distribution import CONDITIONS

Data = dict[str, Any]

MISSING = "-"
MARK = "Written by knn-verify"  # near the top of a file that a later run may replace

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
POWER_OF_TEN = re.compile(r"10\^(-?\d+(?:\.\d+)?)")


def powers(text: str) -> str:
    """10^100 as 10¹⁰⁰, for whole exponents."""
    return re.sub(r"10\^(-?\d+)", lambda found: "10" + found[1].translate(_SUPERSCRIPTS), text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def with_error(estimate: Data | None) -> str:
    """A value and its error bar, both to the error's first digit, which is rounded up."""
    if estimate is None or estimate["value"] is None:
        return MISSING
    value, error = estimate["value"], estimate["error"]
    flag = "" if estimate.get("resolved", True) else " (unresolved)"
    if not error:
        return f"{value:.4g}{flag}"
    if 0 < abs(value) < 1e-4 or error < 1e-9:
        return f"{value:.3g} ± {error:.1g}{flag}"
    digits = max(0, -math.floor(math.log10(error)))
    return f"{value:.{digits}f} ± {math.ceil(error * 10**digits) / 10**digits:.{digits}f}{flag}"


def floor(rung: Data, result: Data) -> str:
    """g(C_n), as a power of ten where no float holds it."""
    for g in result["floors"]:
        if g["k"] == rung["cap"] and g["value"] < 1e-300 and g["log10_value"] is not None:
            return f"10^{g['log10_value']:.0f}"
    return with_error(rung["floor"])


def cap(rung: Data) -> str:
    return f"10^{rung['log10_cap']:.0f}" if rung["cap"] is None else f"{rung['cap']:,}"


def k_star(rung: Data) -> str:
    return f"> {rung['k_star_above']:,}" if rung["k_star_above"] else with_error(rung["k_star"])


def evidence(rung: Data) -> str:
    """Which tier a rung belongs to, and how it was found."""
    names = {"simulated": rung["tier"], "coincides": "far = exact"}
    return str(names.get(rung["status"], rung["status"]))


def outside_hypotheses(result: Data) -> str:
    """A sentence for a law that breaks a condition, and nothing for one that breaks none."""
    findings = result["conditions"].items()
    broken = [CONDITIONS[name] for name, finding in findings if finding["status"] == "violated"]
    if not broken:
        return ""
    fails = "fails" if len(broken) == 1 else "fail"
    return f"{' and '.join(broken)} {fails}, so this law is outside the theorem's hypotheses."


def bracket(check: Data, need: Data) -> str:
    """The measured sizes that the data needed was interpolated between, if it was."""
    if not need["text"].startswith("about"):
        return ""
    known = [r for r in check["ladder"] if (e := r["excess"]) and e["error"] < e["value"]]
    below = [rung["n"] for rung in known if rung["log10_n"] <= need["log10_n"]]
    above = [rung["n"] for rung in known if rung["log10_n"] > need["log10_n"]]
    return f" (between {below[-1]} and {above[0]})" if below and above else ""


def fate(fault: Data) -> str:
    """What became of a planted fault."""
    return "caught" if fault["caught"] else "missed" if fault["changed"] else "no effect"
