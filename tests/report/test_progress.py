from types import SimpleNamespace

from verify.report import progress
from verify.study.running import Step


def test_a_share_rounded_past_one_leaves_no_negative_time(capsys):
    with progress.shown() as show:
        show(Step(SimpleNamespace(kind="check", name="x"), None, 4, 4, 1 + 2e-16))
    assert "[4/4, about 0 s left] check x" in capsys.readouterr().err
