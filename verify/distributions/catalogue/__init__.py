"""The named laws. Every `Distribution` that a file in this folder defines is one of them."""

import importlib
import pkgutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from verify.base import InputError, one_of
from verify.distributions.distribution import UNNAMED, Distribution


class UnknownLawError(InputError, KeyError):
    """A name that is not in the catalogue."""

    __str__ = InputError.__str__  # KeyError would quote the message


def variables_in(namespace: Mapping[str, Any]) -> dict[str, Distribution]:
    """The laws in a module's public variables, those in a list, tuple or dict included."""
    found = {name: value for name, value in namespace.items() if not name.startswith("_")}
    for name, value in list(found.items()):
        if isinstance(value, list | tuple | dict | frozendict):
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            found |= {f"{name}-{key}": law for key, law in items if isinstance(law, Distribution)}
    return {name: value for name, value in found.items() if isinstance(value, Distribution)}


def names_of(
    variables: Mapping[str, Distribution], others: Collection[Distribution] = ()
) -> dict[Distribution, str]:
    """A name for each law: its own, or else its variable's. `others` are laws from elsewhere."""
    known = {*variables.values(), *others}
    names: dict[Distribution, str] = {}
    for variable, law in variables.items():
        # A derived law inherits a name, which stays with its base if that is in use.
        inherited = any(base in known and base.name == law.name for base in law.bases)
        taken = inherited or law.name == UNNAMED or law.name in names.values()
        names.setdefault(law, variable if taken else law.name)
    return names


def by_name(names: Mapping[Distribution, str]) -> dict[str, Distribution]:
    laws: dict[str, Distribution] = {}
    for law, name in names.items():
        if name in laws:
            raise InputError(f"Two laws are named {name!r}. Rename one.")
        laws[name] = law if name == law.name else replace(law, name=name)
    return laws


class Catalogue(Mapping[str, Distribution]):
    """Well-known laws, by name. It is read like a dict, and each value is a `Distribution`.

    >>> from verify import catalogue
    >>> catalogue["ripley"].dim
    2
    """

    @cached_property
    def _laws(self) -> dict[str, Distribution]:
        files = [file.name for file in pkgutil.iter_modules(__path__)]
        modules = [importlib.import_module(f"{__name__}.{file}") for file in files]
        names: dict[Distribution, str] = {}
        for module in modules:
            names |= names_of(variables_in(vars(module)))
        return dict(sorted(by_name(names).items()))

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
