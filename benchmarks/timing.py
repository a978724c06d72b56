"""Timers, and tables in Markdown."""

import time
from collections.abc import Callable, Iterable


def seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time, budget: float = 0.5
) -> float:
    """The best of up to 50 runs, or of as many as fit in `budget` seconds, and at least one."""
    times: list[float] = []
    while len(times) < 50 and sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def show(duration: float) -> str:
    return f"{duration:.3g} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


def table(title: str, headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print each row as soon as it is measured."""
    names = list(headers)
    print(f"\n### {title}\n\n| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
