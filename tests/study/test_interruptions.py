"""Real processes: however a study is run or interrupted, its numbers are the same."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from tests.study.support import numbers, start, stored_jobs, two_normals, wait_for, write_study
from verify import InputError
from verify.report.publishing import Places
from verify.study import running
from verify.study_runner import run_study

psutil = pytest.importorskip("psutil")
pytestmark = [pytest.mark.nightly, pytest.mark.skipif(os.name != "posix", reason="sends signals")]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "gap.py").write_text("GAP = 2")
    (folder / "mine.py").write_text("from gap import GAP\n" + two_normals("GAP"))
    (folder / "rule.py").write_text(
        "from gap import GAP\nimport verify\nrule = verify.rules.knn(GAP)"
    )
    more = 'generated = 3\nsearch = 6\nseed = 4\nrules = ["rule.py", "adaptive"]\nsizes = [50]'
    return write_study(folder, "mine.py", "lecture", more=more)


@pytest.fixture(scope="module")
def expected(study):
    out = study.with_name("alone")
    assert start("report", study, "--out", out, "--jobs", 1).wait() == 0
    return numbers(out)


def resumes(study, out, expected):
    """The same command ends with the right numbers, and redoes no finished job."""
    finished = stored_jobs(out)
    assert 0 < len(finished) < 10
    assert start("report", study, "--out", out).wait() == 0
    assert finished.items() < stored_jobs(out).items()
    return numbers(out) == expected


def test_two_workers_with_other_blas_threads(study, expected, tmp_path):
    threads = os.environ | {"OPENBLAS_NUM_THREADS": "4"}
    assert start("report", study, "--out", tmp_path, "--jobs", 2, env=threads).wait() == 0
    assert numbers(tmp_path) == expected


@pytest.mark.parametrize(("name", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_run_leaves_no_worker_and_resumes(study, expected, tmp_path, name, code):
    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    run = start("report", study, "--out", tmp_path, "--jobs", 2, preexec_fn=as_on_a_terminal)
    wait_for(lambda: len(stored_jobs(tmp_path)) >= 2)
    workers = wait_for(psutil.Process(run.pid).children)
    run.send_signal(getattr(signal, name))
    assert run.wait(30) == code
    alive = psutil.wait_procs(workers, timeout=5)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert resumes(study, tmp_path, expected)


def test_a_disk_that_refuses_a_write_loses_no_finished_work(study, expected, tmp_path):
    import resource

    shutil.copytree(
        study.with_name("alone") / "knn-verify-store/jobs", tmp_path / "knn-verify-store/jobs"
    )
    for path in sorted(tmp_path.glob("*/jobs/*.json"))[:2]:
        path.unlink()

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    run = start("report", study, "--out", tmp_path, preexec_fn=small_files, stderr=subprocess.PIPE)
    assert b"could not be written" in run.communicate()[1]
    assert run.returncode == 2
    assert resumes(study, tmp_path, expected)


def test_a_second_run_on_a_folder_leaves_the_first_unharmed(study, expected, tmp_path):
    run = start("report", study, "--out", tmp_path, "--jobs", 1)
    wait_for(lambda: stored_jobs(tmp_path))
    run.send_signal(signal.SIGSTOP)
    second = start("report", study, "--out", tmp_path).wait()
    run.send_signal(signal.SIGCONT)
    assert (second, run.wait()) == (2, 0)
    assert numbers(tmp_path) == expected


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, in a folder of their own."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", "address.json"]
    with ExitStack() as stack:

        def dask(*words):
            process = subprocess.Popen([sys.executable, "-m", "dask", *words, *shared], cwd=folder)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=folder / "address.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((folder / "address.json").read_text())["address"], workers, scheduler


@pytest.mark.parametrize("lost", [0, 1])
def test_dask_even_if_a_worker_is_lost(study, expected, cluster, tmp_path, lost):
    address, workers, _ = cluster
    run = start("report", study, "--out", tmp_path, "--scheduler", address)
    for worker in workers:
        wait_for(psutil.Process(worker.pid).children)  # the work is really done there
    wait_for(lambda: stored_jobs(tmp_path))
    for worker in workers[:lost]:
        worker.kill()
    assert run.wait(300) == 0
    assert numbers(tmp_path) == expected


def test_a_lost_scheduler_ends_the_run_with_its_work_kept(study, expected, cluster, tmp_path):
    address, _, scheduler = cluster
    run = start("report", study, "--out", tmp_path, "--scheduler", address, stderr=subprocess.PIPE)
    wait_for(lambda: stored_jobs(tmp_path))
    scheduler.kill()
    assert b"The cluster" in run.communicate(timeout=120)[1]
    assert run.returncode == 2
    assert resumes(study, tmp_path, expected)


def test_losing_the_last_worker_is_said_and_ends_the_run(study, expected, cluster, tmp_path):
    address, workers, _ = cluster
    run = start("report", study, "--out", tmp_path, "--scheduler", address, stderr=subprocess.PIPE)
    wait_for(lambda: stored_jobs(tmp_path))
    for worker in workers:
        worker.kill()
    said = run.communicate(timeout=120)[1]
    assert said.index(b"no worker left. Waiting") < said.index(b"Error: The cluster")
    assert run.returncode == 2
    assert resumes(study, tmp_path, expected)


def test_a_scheduler_that_does_not_answer_is_bad_input(study, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(running, "_PATIENCE", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="dask scheduler"):
            run_study(
                study, Places(tmp_path), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}"
            )


def test_pytest_on_two_workers_has_the_same_ids_and_verdicts(tmp_path):
    pytest.importorskip("xdist")
    (tmp_path / "test_laws.py").write_text(
        "from verify import strategies, theorem_tests\n"
        "test_theorem = theorem_tests('pure-noise', *strategies.sample_laws(2, 0), up_to=1000)\n"
    )

    def outcomes(*options):
        words = [sys.executable, "-m", "pytest", "--junit-xml", "found.xml", *options]
        subprocess.run(words, cwd=tmp_path, check=True)
        cases = ElementTree.parse(tmp_path / "found.xml").iter("testcase")
        return {case.get("name"): [part.tag for part in case] for case in cases}

    serial = outcomes()
    assert len(serial) == 12
    assert outcomes("-n", "2") == serial
