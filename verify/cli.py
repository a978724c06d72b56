"""The `knn-verify` command. Its imports are lazy, so that --help is instant."""

import gc
import json
import shlex
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
lazy from rich.console import Console

lazy from verify import api, study_runner
lazy from verify.base import InputError, expanded, printable
lazy from verify.comparing import simulate
lazy from verify.distributions.catalogue import catalogue
lazy from verify.exact.limits import bayes_risk, limit_risk
lazy from verify.report import progress, tables, terminal
lazy from verify.report.publishing import Places
lazy from verify.rules.by_name import load_rule
lazy from verify.serial import plain
lazy from verify.simulation.finite import excess_risk
lazy from verify.simulation.plans import sample_size
lazy from verify.starter import write_starter
lazy from verify.statistics.verdicts import overall
lazy from verify.strategies import resolve
lazy from verify.theorems.chen_wang.faults import plant_faults
lazy from verify.theorems.chen_wang.lemmas import check_lemmas
lazy from verify.theorems.conjecture import load_claims
lazy from verify.trying import try_claim

app = typer.Typer(
    help="Test Chen and Wang's theorem on adaptive k-NN by experiment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

EXIT_CODES = {"supported": 0, "contradicted": 1, "inconclusive": 3}
STUDY_EXIT_CODES = {"passed": 0, "unfinished": 3, "inconclusive": 3}  # and 1 for any other
BAD_INPUT, CRASH = 2, 4

Law = Annotated[
    str,
    Argument(metavar="LAW", help="A catalogue name, FILE.py[:NAME], or a generated law's code."),
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Effort = Annotated[str, Option(help="quick, standard or thorough.")]
CapText = Annotated[
    str | None, Option("--cap", help="log^0.9 (the default), closing^0.5, n^0.5 or n-1.")
]
Distance = Annotated[str, Option(help="euclidean, manhattan or chebyshev.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the evidence too.")]


def command(name: str | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda function: app.command(name)(_exit_codes()(function))


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Python ends a crash with 1, which here means "contradicted"."""
    try:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
                yield
        except (InputError, OSError) as error:
            _say(f"Error: {error}")
            raise typer.Exit(BAD_INPUT) from None
    except typer.Exit:
        raise
    except Exception, SystemExit:
        _say(f"{traceback.format_exc()}knn-verify crashed, and has given no verdict.")
        raise typer.Exit(CRASH) from None


def _path(text: str) -> Path:
    """A shell leaves ~ alone in quotes and after =."""
    return expanded(text)


@command()
def check(
    law: Law,
    effort: Effort = "standard",
    seed: Seed = 0,
    cap: CapText = None,
    distance: Annotated[
        str | None, Option(help="euclidean (the default), manhattan or chebyshev.")
    ] = None,
    n: Annotated[str | None, Option(help="The largest sample size to try, such as 1e100.")] = None,
    rule: Annotated[
        str | None, Option(help="Judge another rule instead: knn(9), FILE.py:NAME or MODULE:NAME.")
    ] = None,
    tolerance: Annotated[float, Option(help="How near R* that rule must come, as a share.")] = 0.01,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Judge the theorem on one law.

    Exits with 0 if every claim is supported, 1 if one is contradicted, 2 for bad input, 3 if
    one is inconclusive, and 4 for a crash.
    """
    with working(f"Checking {law}") as advance:
        result = api.check(
            resolve(law),
            load_rule(rule) if rule else None,
            seed,
            effort=effort,
            cap=cap,
            distance=distance,
            up_to=n,
            tolerance=tolerance,
            progress=advance,
        )
        # The best k runs the user's code too.
        shown = terminal.check(result, result.best_k) if verbose else result
        shown = result.to_dict() if as_json else shown
    _show(shown)
    if not (verbose or as_json):
        _print("Add --verbose to see the evidence.")
    raise typer.Exit(EXIT_CODES[result.outcome])


@command()
def compare(
    laws: Annotated[
        list[str], Argument(metavar="LAW...", help="As for check. FILE.py gives all its laws.")
    ],
    rule: Annotated[
        list[str],
        Option(
            help="Repeat for each: knn(9), knn(sqrt), adaptive, cross_validated, bagged(0.1), "
            "optimal_weights(20), weighted([3, 2, 1]), FILE.py:NAME or MODULE:NAME. "
            "LABEL=RULE names its column."
        ),
    ],
    n: Annotated[list[str], Option(help="Repeat for each sample size.")],
    precision: Annotated[float, Option(help="The 99% error wanted, as a share of each.")] = 0.05,
    seconds: Annotated[float, Option(help="The time allowed for one law at one n.")] = 60,
    seed: Seed = 0,
    style: Annotated[str, Option(help="text, markdown or latex.")] = "text",
    as_json: AsJson = False,
) -> None:
    """Print each rule's risk above the Bayes risk, on the same samples.

    Exits with 3 if the time ran out before the precision was reached.
    """
    with working("Comparing rules") as advance:
        tables.table([], style)  # a mistyped style fails before the work
        found = simulate(laws, rule, n, seed, precision, seconds=seconds, progress=advance)
    _show(found.to_dict()) if as_json else _print(found.table(style))
    raise typer.Exit(EXIT_CODES["inconclusive"] if found.stopped_short else 0)


@command()
def claim(
    target: Annotated[
        str, Argument(metavar="CLAIM", help="FILE.py[:NAME] with claims of your own, or samworth.")
    ],
    laws: Annotated[list[str] | None, Argument(metavar="[LAW]...", help="As for compare.")] = None,
    generated: Annotated[
        int | None, Option(help="Generated laws to try: 20 if no law is named, and else none.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Judge claims of your own, and shrink a generated law that contradicts one.

    Exits as check does.
    """
    with working(f"Trying {target}") as advance:
        claims = load_claims(target)
        found = {
            name: try_claim(
                one, laws or (), generated, seed, progress=lambda s: advance(s / len(claims))
            )
            for name, one in claims.items()
        }
    if as_json:
        _show({name: result.to_dict() for name, result in found.items()})
    else:
        _print("\n\n".join(map(repr, found.values())))
    raise typer.Exit(EXIT_CODES[overall(result.outcome for result in found.values())])


@command()
def report(
    out: Annotated[
        Path, Option(metavar="DIR", parser=_path, help="The folder for the report and its store.")
    ],
    study: Annotated[
        Path | None,
        Argument(metavar="[STUDY.toml]", parser=_path, help="Without one, a small study runs."),
    ] = None,
    jobs: Annotated[int | None, Option(help="Local workers. The default is every core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask cluster's workers.")
    ] = None,
    seed: Annotated[int | None, Option(help="In place of the study's seed.")] = None,
    stored: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="PATH",
            parser=_path,
            help="Run nothing: rebuild from a run's folder or its results.json.",
        ),
    ] = None,
    publish: Annotated[
        Path | None,
        Option(metavar="DIR", parser=_path, help="Also put a compact copy, with no store, here."),
    ] = None,
    export: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            parser=_path,
            help="Also put each figure here as SVG, PDF and CSV, and each table as LaTeX.",
        ),
    ] = None,
    manual: Annotated[
        str | None, Option(metavar="URL", help="Link the page to this copy of docs/.")
    ] = None,
) -> None:
    """Run or resume a study, and write DIR/index.html and DIR/results.json.

    Exits with 0 for a pass, 1 for a contradiction, a failed job, a missed fault or a regression,
    2 for bad input or a full disk, 3 if it is unfinished or inconclusive, and 4 for a crash.
    """
    places = Places(out, publish, export, manual)
    if stored is None:
        with progress.shown() as show:
            results = study_runner.run_study(study, places, jobs, scheduler, seed, show)
    elif (study, jobs, scheduler, seed) == (None,) * 4:
        results = study_runner.rebuild(stored, places)
    else:
        raise InputError("--from runs nothing. Drop STUDY, --jobs, --scheduler and --seed.")
    _show(terminal.study(results))
    _print(f"The report is {out / 'index.html'}")
    raise typer.Exit(STUDY_EXIT_CODES.get(results.summary.outcome, 1))


@command()
def risk(
    law: Law,
    n: Annotated[str, Option(help="The sample size, such as 5000 or 1e100.")],
    k: Annotated[
        list[str] | None,
        Option(help="Repeat for each number of neighbours. The default is the best."),
    ] = None,
    seed: Seed = 0,
    distance: Distance = "euclidean",
) -> None:
    """Print the risk of k-NN on n points, its limit, and the Bayes risk."""
    with working(f"Measuring {law}"):
        dist, lines = resolve(law), []
        bayes = bayes_risk(dist, seed)
        found = excess_risk(dist, n, k, seed, distance=distance, precision=0.02) if k else []
        for text, excess in zip(k or (), found, strict=True):
            lines += [
                f"R_n({text}) = {bayes + excess}",
                f"R_n({text}) - R* = {excess}",
                f"R({text}) = {limit_risk(dist, sample_size(text), seed)}",
            ]
        lines = lines or [repr(api.best_k(dist, n, seed, distance=distance))]
    _print("\n".join([*lines, f"R* = {bayes}"]))


@command()
def needed(
    law: Law,
    tolerance: Annotated[float, Option(help="A share of the Bayes risk.")] = 0.01,
    absolute: Annotated[
        bool, Option("--absolute", help="The tolerance is a risk instead.")
    ] = False,
    cap: Annotated[
        str | None, Option(help="As for check, or best for the best fixed k at each n.")
    ] = None,
    effort: Effort = "standard",
    seed: Seed = 0,
    distance: Distance = "euclidean",
) -> None:
    """Say how much data the rule needs to come near the Bayes risk."""
    with working(f"Measuring {law}"):
        found = api.data_needed(
            resolve(law), tolerance, cap, seed, effort=effort, distance=distance, absolute=absolute
        )
    _print(str(found))


@command()
def caps(
    law: Law,
    cap: Annotated[list[str] | None, Option(help="Repeat for each cap to compare.")] = None,
    effort: Effort = "standard",
    seed: Seed = 0,
    distance: Distance = "euclidean",
    as_json: AsJson = False,
) -> None:
    """Compare caps on the same samples: the paper's open problem."""
    with working(f"Comparing caps on {law}") as advance:
        found = api.compare_caps(
            resolve(law), cap or None, seed, effort=effort, distance=distance, progress=advance
        )
    _show(found.to_dict() if as_json else found)


@command()
def lemmas(law: Law, seed: Seed = 0, verbose: Verbose = False, as_json: AsJson = False) -> None:
    """Test the paper's lemmas on one law. Exits with 1 if one is contradicted."""
    with working(f"Testing the lemmas on {law}"):
        found = check_lemmas(resolve(law), seed)
    _show(found if as_json else terminal.lemmas(found, verbose))
    raise typer.Exit(any(lemma.outcome == "contradicted" for lemma in found.values()))


@command()
def faults(law: Law, seed: Seed = 0, verbose: Verbose = False, as_json: AsJson = False) -> None:
    """Put deliberate bugs in the rule, to test the checks. Exits with 1 if one is missed."""
    with working(f"Planting faults on {law}"):
        found = plant_faults(resolve(law), seed)
    _show(found if as_json else terminal.faults(found, verbose))
    raise typer.Exit(any(fault.outcome == "missed" for fault in found.values()))


@command("list")
def list_laws() -> None:
    """Show the catalogue."""
    _show(terminal.laws(catalogue))


@command()
def new(name: Annotated[str, Argument(help="The law's name; NAME.py is written.")]) -> None:
    """Write a file with a working law, to edit."""
    path = write_starter(_path(name))
    _print(f"Wrote {path}. Edit it, then run: knn-verify check {shlex.quote(str(path))}")


@contextmanager
def working(title: str) -> Iterator[Callable[[float], None]]:
    """Show progress on a terminal, and keep what users' code prints out of the result."""
    with progress.bar(title) as advance, redirect_stdout(sys.stderr):
        gc.freeze()  # the libraries have loaded, and looking through them at exit takes 0.4 s
        yield advance


def _show(result: Any) -> None:
    if isinstance(result, dict):
        return _print(json.dumps(plain(result), indent=2, allow_nan=False))
    console = Console(width=None if Console().is_terminal else 100)
    with console.capture() as shown:
        console.print(result)
    _print("\n".join(line.rstrip() for line in shown.get().splitlines()))


def _print(text: str) -> None:
    print(printable(text), flush=True)


def _say(text: str) -> None:
    print(text, file=sys.stderr)
