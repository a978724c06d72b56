"""Progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, TextColumn

from verify.report.text import duration
from verify.study.running import Step

_QUIET = 5  # seconds between plain lines


@contextmanager
def bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that is told what share of the work has just been done."""
    console, last = Console(stderr=True), time.monotonic()
    live = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not live) as shown:
        task = shown.add_task(escape(title[:60]), total=1)

        def advance(share: float) -> None:
            nonlocal last
            shown.advance(task, share)
            if not live and time.monotonic() > last + _QUIET:
                last = time.monotonic()
                console.out(f"{title}: {shown.tasks[0].percentage:.0f}%", highlight=False)

        yield advance


@contextmanager
def shown() -> Iterator[Callable[[Step], None]]:
    console, started = Console(stderr=True, markup=False, highlight=False), time.monotonic()
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def show(step: Step) -> None:
            to_come = max(0.0, 1 / step.share - 1)  # rounding can take the share past 1
            left = duration((time.monotonic() - started) * to_come)
            state = f"{step.done}/{step.total}, about {left} left"
            line = f"{step.job.kind} {step.job.name}" + f" FAILED: {step.error}" * bool(step.error)
            bar.update(task, completed=step.share, description=f"{state}: {step.job.name}")
            if step.error or not console.is_terminal:
                console.out(f"[{state}] {line}", highlight=False)

        yield show
