"""The figures and tables of a run, each under a name that serves as an anchor and a file's."""

import re
from collections.abc import Callable
from functools import cached_property, partial

from verify.report import maps, plots, run_tables, study_plots, tables
from verify.report.concerns import concerns
from verify.report.saving import Plot, as_svg
from verify.report.slowness import slowest
from verify.study.agenda import MOST_DRAWN
from verify.study.fingerprints import digest
from verify.study.runs import Run

_MOST_TROUBLED, _MOST_SLOW = 10, 3  # laws with plots, beside the named ones


def slug(name: str) -> str:
    """Any name as one that is safe in an address and a path, and the same in every run."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}".lstrip("-")


class Contents:
    def __init__(self, results: Run) -> None:
        self.results, self.concerns = results, concerns(results)
        checks, laws = results.distributions, results.laws
        troubled = dict.fromkeys(c.law for c in self.concerns if c.law and c.law in checks)
        self.troubled = list(troubled)[:_MOST_TROUBLED]
        self.named = [name for name, law in laws.items() if law.named]
        others = dict.fromkeys([*self.named[:MOST_DRAWN], *slowest(results)[:_MOST_SLOW]])
        self.others = [name for name in others if name in checks and name not in self.troubled]
        self.drawn = self.troubled + self.others
        self._svgs: dict[str, str] = {}

    def svg(self, name: str) -> str:
        if name not in self._svgs:
            self._svgs[name] = as_svg(self.figures[name]())
        return self._svgs[name]

    @cached_property
    def figures(self) -> dict[str, Callable[[], Plot]]:
        results, checks = self.results, self.results.distributions
        found: dict[str, Callable[[], Plot]] = {
            "convergence": partial(study_plots.convergence, results)
        }
        if generated := [checks[n] for n in checks if results.laws[n].origin == "generated"]:
            found["data-needed"] = partial(study_plots.data_needed, generated)
        if entries := [e for e in results.comparison if e.law in self.named[:MOST_DRAWN]]:
            found["rules"] = partial(study_plots.comparison, entries)
        for name, compared in results.caps.items():
            found[f"{slug(name)}_caps"] = partial(study_plots.caps, compared)
        for name in self.drawn:
            found |= {f"{slug(name)}_{kind}": draw for kind, draw in self.plots_of(name).items()}
        return found

    def plots_of(self, name: str) -> dict[str, Callable[[], Plot]]:
        check, nights = self.results.distributions[name], self.results.nights
        found: dict[str, Callable[[], Plot]] = {
            kind: partial(draw, check) for kind, draw in plots.OF_CHECK.items()
        }
        if pictures := self.results.pictures.get(name):
            if pictures.best_k:
                found["best_k"] = partial(plots.best_on_rung, check, pictures.best_k)
            found["errors"] = partial(plots.errors, check, pictures)
            for which in maps.CLASSIFIERS if pictures.boundaries else ():
                found[which] = partial(maps.regions, which, check, pictures)
        record = nights.laws.get(name) if nights else None
        if record and len(record.nights) > 1:
            found["history"] = partial(plots.history, record)
        return found

    @cached_property
    def tables(self) -> dict[str, tables.Grid]:
        """Those with no row are left out."""
        results, records = self.results, self.results.nights.laws if self.results.nights else {}
        found = {name: make(results) for name, make in run_tables.OF_A_RUN.items()}
        for name, compared in results.caps.items():
            found[f"{slug(name)}_caps"] = run_tables.caps(compared)
        for name in self.drawn:
            found[f"{slug(name)}_ladder"] = run_tables.ladder(results.distributions[name])
            if name in records and records[name].seeds > 1:
                found[f"{slug(name)}_pooled"] = run_tables.pooled(records[name])
        return {name: grid for name, grid in found.items() if grid.rows}
