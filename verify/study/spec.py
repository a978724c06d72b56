"""What a study asks for, read from its file and validated whole."""

import tomllib
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from verify.base import InputError, one_of, positive_number, require_no_utf_16, whole_number
from verify.distributions.catalogue import catalogue
from verify.distributions.loading import split_target
from verify.rules.by_name import is_built_in, load_rule, split_label
from verify.rules.caps import Cap
from verify.simulation.grid import Goal, whole_sample_size
from verify.simulation.plans import EFFORTS
from verify.strategies import MOST_LAWS, from_recipe, is_recipe
from verify.theorems.conjecture import load_claims

CATALOGUE = "catalogue"  # stands for every law in it
MOST_TRIES = 2000
_LONGEST_MINUTES = 10**6
_TYPOGRAPHY = {  # by Unicode category
    **dict.fromkeys(("Pi", "Pf"), 'a curly quote: type a straight one, "'),
    "Zs": "a no-break space, or another unusual one: type a plain space",
    "Cf": "an invisible character: type the line again",
    "Pd": "a long dash: type a plain hyphen",
}


@dataclass(frozen=True)
class Study:
    """The keys of a study file. None leaves the choice to the harness."""

    distributions: tuple[str, ...] = ()
    generated: int = 0
    supported_share: float = 0.9  # of the generated laws, or else the run is no pass
    search: int = 0  # laws that the targeted search may try
    in_depth: tuple[str, ...] | None = None  # laws that also get lemmas, caps and planted faults
    caps: tuple[str, ...] | None = None
    effort: str = "standard"
    seed: int = 0
    budget_minutes: float | None = None
    timeout_minutes: float | None = None
    rules: tuple[str, ...] = ()  # compared on `distributions`, at each of `sizes`
    sizes: tuple[int, ...] = ()
    precision: float = Goal.precision
    seconds: float = Goal.seconds
    claims: tuple[str, ...] = ()  # of one's own, judged on every law

    def timeout(self, cost: float) -> float:
        """The seconds allowed for work that costs as much as `cost` checks."""
        return 60 * (self.timeout_minutes or cost * (240 if self.effort == "thorough" else 10))


BUILT_IN = Study(
    ("lecture", "two-gaussians", "three-gaussians", "pure-noise"),
    generated=6,
    search=20,
    in_depth=("lecture",),
    effort="quick",
)


def read(path: Path, examine: Callable[[Study], list[str]] = lambda study: []) -> Study:
    """The study in a TOML file. The error lists every mistake in it.

    If there are any, `examine` adds those that only loading the laws can show.
    """
    table = _table(path)
    readers: dict[str, Callable[[str, Any], Any]] = {
        "distributions": lambda key, value: _each(key, value, lambda t: _target(t, path.parent)),
        "generated": lambda key, value: whole_number(key, value, 0, MOST_LAWS),
        "supported_share": _share,
        "search": lambda key, value: whole_number(key, value, 0, MOST_TRIES),
        "in_depth": lambda key, value: _each(key, value, str),
        "caps": lambda key, value: _each(key, value, lambda text: Cap.parse(text).name),
        "effort": lambda key, value: one_of(key, value, EFFORTS),
        "seed": lambda key, value: checked_seed(value),
        "budget_minutes": _minutes,
        "timeout_minutes": _minutes,
        "rules": lambda key, value: _each(key, value, lambda text: _rule(text, path.parent)),
        "sizes": _sizes,
        "claims": lambda key, value: _each(key, value, lambda text: _claims(text, path.parent)),
        "precision": lambda key, value: Goal(precision=value).precision,
        "seconds": lambda key, value: Goal(seconds=value).seconds,
    }
    values, mistakes = {}, []
    for key, value in table.items():
        try:
            values[key] = readers[one_of("A key", key, (f.name for f in fields(Study)))](key, value)
        except InputError as error:
            mistakes.append(str(error))
    study = Study(**values)
    if not (mistakes or study.distributions or study.generated or study.search):
        mistakes.append('It names no law. Add a line such as: distributions = ["lecture"]')
    if "rules" in table or "sizes" in table:
        missing = (key for key in ("distributions", "rules", "sizes") if not table.get(key))
        mistakes += [f"A comparison of rules needs {key} too." for key in missing]
    labels = [split_label(rule)[0] for rule in study.rules]
    mistakes += [f"Two rules are named {name!r}." for name in set(labels) if labels.count(name) > 1]
    if mistakes:
        listed = table.get("distributions")
        if "distributions" in values:
            mistakes += examine(study)
        elif isinstance(listed, list):  # a misspelt name may have meant any of the catalogue's
            files = [t for t in listed if isinstance(t, str) and split_target(t)[0]]
            mistakes += examine(replace(study, distributions=(CATALOGUE, *files)))
        raise InputError("\n  ".join([f"{path} is not a valid study.", *mistakes]))
    return study


def checked_seed(seed: Any) -> int:
    """A seed that every JSON parser reads back unchanged."""
    return whole_number("seed", seed, 0, 2**53)


def _table(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no study file {path}. Check the path.")
    require_no_utf_16(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeError as error:
        raise InputError(f"{path} is not in UTF-8: {error}. Save it as UTF-8.") from None
    except ValueError as error:
        remedy = _typography(text) or 'The smallest study is: distributions = ["lecture"]'
        raise InputError(f"{path} is not TOML: {error}. {remedy}") from None


def _typography(text: str) -> str:
    """Name the quotes, spaces and dashes that a word processor or a web page puts in."""
    found: dict[str, int] = {}
    for number, line in enumerate(text.splitlines(), 1):
        for sign in line.partition("#")[0]:
            if not sign.isascii() and unicodedata.category(sign) in _TYPOGRAPHY:
                found.setdefault(_TYPOGRAPHY[unicodedata.category(sign)], number)
    return " ".join(f"Line {number} has {what}." for what, number in found.items())


def _each(key: str, value: Any, check: Callable[[str], str]) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise InputError(f'{key} is {value!r}. Use a list of quoted texts, as in ["a", "b"].')
    items, mistakes = [], []
    for item in value:
        try:
            items.append(check(item.strip()))
        except InputError as error:
            mistakes.append(f"In {key}: {error}")
    if mistakes:
        raise InputError("\n  ".join(mistakes))
    return tuple(dict.fromkeys(items))


def _target(target: str, folder: Path) -> str:
    file, _ = split_target(target)
    if is_recipe(target):
        return from_recipe(target).recipe
    if file is None:
        return one_of("The name", target, [*catalogue, CATALOGUE])
    if not (folder / file).is_file():
        raise InputError(f"There is no file {folder / file}. Paths start from the study's folder.")
    return target


def _rule(text: str, folder: Path) -> str:
    target = split_label(text)[1]
    if is_built_in(target):
        load_rule(target)
    elif split_target(target)[0]:
        _target(target, folder)
    return text


def _claims(target: str, folder: Path) -> str:
    if split_target(target)[0]:
        return _target(target, folder)
    load_claims(target)
    return target


def _sizes(key: str, value: Any) -> tuple[int, ...]:
    if not isinstance(value, list):
        raise InputError(f"{key} is {value!r}. Use a list of sample sizes, as in [50, 200].")
    return tuple(dict.fromkeys(map(whole_sample_size, value)))


def _share(key: str, value: Any) -> float:
    if type(value) in (int, float) and 0 <= value <= 1:
        return float(value)
    raise InputError(f"{key} is {value!r}. Use a share from 0 to 1, such as 0.9.")


def _minutes(key: str, value: Any) -> float:
    return positive_number(key, value, _LONGEST_MINUTES)
