"""A call that raises, hangs or kills its process costs only itself."""

import os
import signal
from functools import partial

import pytest

from verify.study.isolation import close_idle, isolated


@pytest.fixture(autouse=True)
def _no_children_left():
    yield
    close_idle()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (partial(divmod, 1, 0), "ZeroDivisionError"),
        (partial(os._exit, 7), "exit code 7"),
        (partial(signal.raise_signal, signal.SIGTERM), "signal 15"),
        (partial(sum, range(10**18)), "stopped after 0.3 s"),  # it never lets go of the GIL
    ],
)
def test_a_failure_says_what_happened_and_the_next_call_works(function, message):
    assert message in isolated(function, 0.3, "kind").error
    assert isolated(partial(pow, 2, 10), 60, "kind") == 1024


def test_only_calls_of_one_kind_share_a_process():
    first, again, other = (isolated(os.getpid, 60, kind) for kind in "aab")
    assert first == again != other


def test_neither_printing_nor_the_callers_threads_reach_a_result(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    assert isolated(partial(os.write, 1, b"noise"), 60, "kind") == 5
    assert isolated(partial(os.getenv, "OPENBLAS_NUM_THREADS"), 60, "kind") == "1"
