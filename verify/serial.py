"""Typed results as strict JSON, and back."""

import json
import math
from collections.abc import Mapping
from typing import Any

import msgspec


def as_json(value: Any) -> bytes:
    """A number that is not finite becomes null."""
    return msgspec.json.encode(value, enc_hook=_built_in) + b"\n"


def plain(value: Any) -> Any:
    """As dicts, lists and scalars. An int that many parsers would round becomes text."""
    return json.loads(as_json(value), parse_int=lambda s: int(s) if abs(int(s)) <= 2**53 else s)


def parsed(data: bytes) -> Any:
    """JSON, with NaN again for the parts of an estimate that were not finite."""

    def restore(found: dict[str, Any]) -> dict[str, Any]:
        if "value" not in found:
            return found
        return found | {key: math.nan for key in ("value", "error") if found.get(key, 0) is None}

    return json.loads(data, object_hook=restore)


def typed[T](value: Any, kind: type[T]) -> T:
    """What `parsed` gave, checked against `kind`. A mismatch raises ValueError."""
    return msgspec.convert(value, kind, str_keys=True)


def _built_in(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else value.tolist()  # or else NumPy's
