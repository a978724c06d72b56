"""The whole theorem: at least 98% of generated laws end supported on all four claims at once."""

import pytest

from properties.common import JUDGED, checked, for_laws, replay


@pytest.mark.nightly  # 2% of the laws that a plain run judges is less than one
def test_98_in_100_generated_laws_support_everything(seed):
    results = {}

    @for_laws(JUDGED)
    def judge(law):
        results[law] = checked(law, seed)

    judge()
    short = [replay("check", law, seed) for law, r in results.items() if r.outcome != "supported"]
    assert len(short) <= 0.02 * len(results), "".join(short)
