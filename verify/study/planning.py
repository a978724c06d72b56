"""From a study to its laws and its jobs."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed

from verify.base import InputError, one_of
from verify.distributions.catalogue import catalogue
from verify.distributions.loading import split_target
from verify.strategies import sample_laws
from verify.study.isolation import Failed, isolated
from verify.study.jobs import Job
from verify.study.laws import LawRef, inspect_file, is_recipe, resolve
from verify.study.spec import CATALOGUE, Study

MOST_DRAWN = 25  # named laws with plots; more would make the page too large to send
_IN_DEPTH = 2
_COST_OF_LOADING = 0.2


@dataclass(frozen=True)
class Agenda:
    """The jobs, most wanted first, and the files that gave no law, by their targets."""

    study: Study
    jobs: list[Job]
    unloadable: dict[str, Failed]


def plan(study: Study, folder: Path, workers: int) -> Agenda:
    """`folder` is where the study's paths start."""
    named, unloadable = _named(study, folder, workers)
    if mistakes := _unknown_in_depth(study, named, unloadable):
        raise InputError("\n  ".join(["The study is not valid.", *mistakes]))
    deep = list(named)[:_IN_DEPTH] if study.in_depth is None else study.in_depth
    seeded = {"seed": study.seed}
    judged = {**seeded, "effort": study.effort}
    compared = {**judged, "caps": study.caps and list(study.caps)}
    if study.caps is None and study.in_depth is None:  # unasked, it must not outlast the checks
        compared["effort"] = "quick"
    jobs = [Job("search", None, {**judged, "tries": study.search})] if study.search else []
    for place, law in enumerate(named.values()):
        jobs.append(Job("check", law, judged))
        if place < MOST_DRAWN:
            jobs.append(Job("pictures", law, seeded))
        if law.name in deep:
            jobs += [Job("lemmas", law, seeded), Job("faults", law, seeded)]
            if study.caps != ():
                jobs.append(Job("caps", law, compared))
    for dist in sample_laws(study.generated, study.seed):
        if dist.name not in named:
            jobs.append(Job("check", LawRef(dist.name, "generated", dist.recipe), judged))
    return Agenda(study, jobs, unloadable)


def mistakes_in_depth(study: Study, folder: Path, workers: int) -> list[str]:
    """A message for each name in `in_depth` that no law of the study has."""
    return _unknown_in_depth(study, *_named(study, folder, workers)) if study.in_depth else []


def _unknown_in_depth(
    study: Study, named: dict[str, LawRef], unloadable: dict[str, Failed]
) -> list[str]:
    mistakes = []
    for name in () if unloadable else study.in_depth or ():  # a file that failed may hold it
        try:
            one_of("A name in in_depth", name, named)
        except InputError as error:
            mistakes.append(str(error))
    return mistakes


def _named(study: Study, folder: Path, workers: int) -> tuple[dict[str, LawRef], dict[str, Failed]]:
    targets = [
        _from_here(target, folder)
        for entry in study.distributions
        for target in (catalogue if entry == CATALOGUE else [entry])
    ]
    found = Parallel(workers, backend="threading")(
        delayed(_laws_of)(target, study.timeout(_COST_OF_LOADING)) for target in targets
    )
    named: dict[str, LawRef] = {}
    unloadable = {}
    for target, laws in zip(targets, found, strict=True):
        if isinstance(laws, Failed):
            unloadable[target] = laws
            continue
        for law in laws:
            first = named.setdefault(law.name, law)
            if first.target != law.target:
                raise InputError(
                    f"{first.target} and {law.target} are both named {law.name!r}. Rename one."
                )
    return named, unloadable


def _from_here(target: str, folder: Path) -> str:
    """The target with its path starting from the working folder, as a command would give it."""
    file, name = split_target(target)
    if file is None:
        return target
    return os.path.relpath((folder / file).parent.resolve() / file.name) + (name and f":{name}")


def _laws_of(target: str, timeout: float) -> list[LawRef] | Failed:
    if split_target(target)[0]:
        return isolated(partial(inspect_file, target, Path.cwd()), timeout)
    return [LawRef(resolve(target).name, "recipe" if is_recipe(target) else "catalogue", target)]
