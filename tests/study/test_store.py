"""Stored work survives a full disk, a second run and damage."""

import errno
import json
import os

import pytest

from verify import InputError
from verify.serial import as_json, plain
from verify.study.store import Store, read_run


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    store = Store(tmp_path)
    store.keep("a", {}, {"value": 1})

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for key in "ab":
        with pytest.raises(OSError, match=r"No space left.*resumes"):
            store.keep(key, {}, {"value": 2})
    assert (store.result("a", dict), store.result("b", dict)) == ({"value": 1}, None)
    assert [path.name for path in (store.folder / "jobs").iterdir()] == ["a.json"]


@pytest.mark.parametrize("damage", [b"", b'{"format": "knn-verify job", "ver', b"[]", b"\xff"])
def test_a_damaged_job_counts_as_not_done(tmp_path, damage):
    store = Store(tmp_path)
    store.keep("a", {}, {"value": 1})
    (store.folder / "jobs" / "a.json").write_bytes(damage)
    assert store.result("a", dict) is None


def test_a_second_run_is_turned_away_until_the_first_ends(tmp_path):
    with Store(tmp_path).locked(), pytest.raises(InputError, match="Another run"):
        Store(tmp_path).locked().__enter__()
    with Store(tmp_path).locked():
        pass


def test_a_later_format_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "results.json").write_text('{"format": "knn-verify run", "version": 2}')
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        read_run(tmp_path)


def test_json_is_strict_and_loses_nothing():
    awkward = [float("nan"), float("inf"), 10**1000, 0.1 + 0.2]
    assert json.loads(as_json(plain(awkward))) == [None, None, str(10**1000), 0.1 + 0.2]
    assert as_json(float("nan")) == b"null\n"
