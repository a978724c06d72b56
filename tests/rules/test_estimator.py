import pickle

import numpy as np
import pytest

pytest.importorskip("sklearn")
import pandas
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from verify import AdaptiveKNNClassifier, catalogue

X, Y = catalogue["ripley"].sample(50, 0)


@parametrize_with_checks([AdaptiveKNNClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_curve_is_that_of_a_grid_search():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 7]}, cv=LeaveOneOut())
    expected = 1 - search.fit(X, Y).cv_results_["mean_test_score"]
    np.testing.assert_allclose(AdaptiveKNNClassifier(7).fit(X, Y).loo_errors_[::2], expected)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "chebyshev"])
def test_shares_are_those_of_scikit_learn(distance):
    x, y = catalogue["three-gaussians"].with_noise_coordinates(1).sample(1000, 0)
    ours = AdaptiveKNNClassifier("sqrt", distance).fit(x[:500], y[:500])
    theirs = KNeighborsClassifier(ours.k_, metric=distance).fit(x[:500], y[:500])
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-8)


def test_k_does_not_hang_on_a_coin_toss():
    assert len({AdaptiveKNNClassifier(20, random_state=s).fit(X, Y).k_ for s in range(20)}) == 1


def test_a_tied_vote_goes_each_way_half_the_time():
    model = AdaptiveKNNClassifier().fit([[-1], [2], [50]], [0, 1, 1])
    model.k_, queries = 2, np.linspace(-0.1, 0.1, 2000)[:, None]
    answers = model.predict(queries)
    assert answers.mean() == pytest.approx(0.5, abs=0.04)
    np.testing.assert_array_equal(model.predict(queries[::-3]), answers[::-3])


def test_a_pipeline_with_a_data_frame_and_string_labels_survives_pickling():
    frame, names = pandas.DataFrame(X, columns=["a", "b"]), np.array(["no", "yes"])
    model = make_pipeline(StandardScaler(), AdaptiveKNNClassifier()).set_output(transform="pandas")
    restored = pickle.loads(pickle.dumps(model.fit(frame, names[Y])))
    plain = AdaptiveKNNClassifier().fit(scaled := (X - X.mean(0)) / X.std(0), Y)
    assert restored[-1].k_ == plain.k_
    decided = abs(plain.predict_proba(scaled)[:, 0] - 0.5) > 0.01
    assert (restored.predict(frame) == names[plain.predict(scaled)])[decided].all()


def test_a_random_state_is_taken_as_a_seed():
    X, y = np.arange(6)[:, None], [0, 0, 0, 1, 1, 1]
    model = AdaptiveKNNClassifier(random_state=np.random.RandomState(0)).fit(X, y)
    assert model.predict([[0], [5]]).tolist() == [0, 1]
