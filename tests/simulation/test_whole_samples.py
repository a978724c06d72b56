"""A sample whose table of posteriors is too large to keep."""

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, Rule
from verify.exact.nodes import Quadrature
from verify.simulation import whole_samples
from verify.simulation.probes import probed_curves


def test_rows_beyond_those_kept_have_their_own_labels_and_posteriors(monkeypatch):
    monkeypatch.setattr(whole_samples, "_MOST_KEPT", 2 * 7000)
    law = Distribution.from_posterior(
        stats.uniform(), lambda x: np.where(x[:, 0] > 0.5, 1, x[:, 0])
    )
    n, rows = 50_000, np.array([[0, 6999], [7000, 49_999]])

    def read(rule, trial):
        x = trial.sample.x[:, 0]
        p = np.where(x > 0.5, 1, x)
        assert len(trial.kept) < n
        assert trial.sample.labels[x > 0.5].all()
        for some in (rows[0], rows):
            np.testing.assert_allclose(trial.posterior(some)[..., 1], p[some])
        bayes_risk = probed_curves(rule, trial, n)["averages"][0, 0]
        assert bayes_risk == pytest.approx(np.minimum(p, 1 - p).mean(), abs=1 / n)
        return {"read": 1}

    draws = whole_samples.Draws(Quadrature(law), [n], 4, 64, seed=0)
    assert draws.measure({"": Rule()}, read, range(1))[""][0]["read"] == 1
