"""The named laws. Every `Distribution` that a file in this folder defines is one of them."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from verify.base import InputError, one_of
from verify.distributions.distribution import UNNAMED, Distribution


class UnknownLawError(InputError, KeyError):
    """A name that is not in the catalogue."""

    __str__ = InputError.__str__  # KeyError would quote the message


def laws_in(namespace: Mapping[str, Any]) -> dict[str, Distribution]:
    """A module's public laws by name. A law without one takes its variable's."""
    laws: dict[str, Distribution] = {}
    variables: dict[Distribution, str] = {}
    for variable, value in namespace.items():
        if isinstance(value, Distribution) and not variable.startswith("_"):
            variables.setdefault(value, variable)
    for law, variable in variables.items():
        # A law derived from another inherits its name, which is then taken.
        name = variable if law.name == UNNAMED or law.name in laws else law.name
        if name in laws:
            raise InputError(f"Two laws are named {name!r}. Rename one.")
        laws[name] = law if name == law.name else replace(law, name=name)
    return laws


class Catalogue(Mapping[str, Distribution]):
    """A mapping from name to law."""

    @cached_property
    def _laws(self) -> dict[str, Distribution]:
        files = [file.name for file in pkgutil.iter_modules(__path__)]
        modules = [importlib.import_module(f"{__name__}.{file}") for file in files]
        laws: dict[str, Distribution] = {}
        for module in modules:
            for name, law in laws_in(vars(module)).items():
                if laws.setdefault(name, law) is not law:
                    raise InputError(f"Two catalogue laws are named {name!r}. Rename one.")
        return dict(sorted(laws.items()))

    def __getitem__(self, name: str) -> Distribution:
        laws = self._laws
        try:
            return laws[one_of("The catalogue name", name, laws)]
        except InputError as error:
            raise UnknownLawError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._laws)

    def __len__(self) -> int:
        return len(self._laws)

    def __repr__(self) -> str:
        return f"<catalogue of {', '.join(self)}>"


catalogue = Catalogue()
