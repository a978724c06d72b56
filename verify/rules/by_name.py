"""Rules as the command and a study file name them."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from verify.base import InputError, one_of
from verify.distributions.loading import run_file, split_target
from verify.distributions.user_code import blame
from verify.rules.classifier import as_rule
from verify.rules.k_fold import cross_validated
from verify.rules.learner import Learner
from verify.rules.paper import adaptive
from verify.rules.weights import bagged, knn, optimal_weights, weighted

_MAKERS: list[Callable[..., Learner]]
_MAKERS = [knn, adaptive, cross_validated, weighted, optimal_weights, bagged]
_BUILT_IN = {maker.__name__: maker for maker in _MAKERS}


def split_label(text: str) -> tuple[str, str]:
    """'LABEL=RULE' as (LABEL, RULE). A rule with no label is its own."""
    found = re.fullmatch(r"([^=(]+)=(.+)", text)
    return (found[1].strip(), found[2].strip()) if found else (text.strip(), text.strip())


def is_built_in(text: str) -> bool:
    return split_target(text)[0] is None and not re.match(r"[\w.]+[:.][A-Za-z_][\w.]*$", text)


def load_rule(text: str) -> Learner:
    """The rule that a call such as knn(9), or FILE.py:NAME, or MODULE:NAME stands for."""
    path, name = split_target(text)
    if path:
        defined = {key: value for key, value in run_file(path).items() if not key.startswith("_")}
        return as_rule(defined[one_of(f"The rule in {path}", name or "rule", defined)])
    if not is_built_in(text):
        with blame(f"Importing the rule {text!r} (write MODULE:NAME or FILE.py:NAME)"):
            return as_rule(resolve_name(text))
    call = re.fullmatch(r"(?:rules\.)?([^(]*?)\s*(?:\((.*)\))?", text)
    try:
        maker = _BUILT_IN[one_of("The rule", call[1] if call else text, _BUILT_IN)]
        words = re.findall(r"(?:(\w+)\s*=\s*)?(\[.*?\]|[^,\s][^,]*)", (call and call[2]) or "")
        named = {key: _value(word) for key, word in words if key}
        return maker(*(_value(word) for key, word in words if not key), **named)
    except (InputError, TypeError) as error:
        raise InputError(
            f"In the rule {text!r}: {error} Rules are written as in knn(9), knn(sqrt), "
            "cross_validated(folds=10), FILE.py:NAME or MODULE:NAME."
        ) from None


def _value(word: str) -> Any:
    """A literal, or else a text that needs no quotes. Nothing is run."""
    with suppress(SyntaxError, ValueError):
        return ast.literal_eval(word.strip())
    return word.strip()
