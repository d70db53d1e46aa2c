import pickle

import numpy as np
import pandas as pd
import pytest
import rasterio
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from isoseg import ISODATA

X, TRUTH = make_blobs(600, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)

# KMeans is excused from this one too: a random start draws differently from repeated rows.
EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "weights are not the same as repeated rows"}


@pytest.fixture(scope="module")
def pixels(olinda):
    with rasterio.open(olinda) as scene:
        return np.random.default_rng(0).permutation(scene.read().reshape(scene.count, -1).T)


@parametrize_with_checks(
    [ISODATA(), ISODATA(3), ISODATA(3, algorithm="classic"), ISODATA(3, metric="mahalanobis")],
    expected_failed_checks=lambda estimator: EXCUSED,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_the_methods_and_attributes_agree(metric):
    model = ISODATA(metric=metric).fit(X)
    distances = model.transform(X)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert np.array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx((distances.min(axis=1) ** 2).sum()) == -model.score(X)
    assert model.history_[-1].error == pytest.approx(model.inertia_)
    assert (model.n_clusters_, model.n_iter_, model.converged_) == (3, len(model.history_), True)


def test_predict_is_the_nearest_centre_on_any_number_of_threads(pixels):
    rows = np.tile(pixels, (3, 1))
    one, many = (ISODATA(7, n_jobs=n).fit(rows) for n in (1, 3))
    assert np.array_equal(one.cluster_centers_, many.cluster_centers_)
    assert np.array_equal(many.predict(rows), cdist(rows, one.cluster_centers_).argmin(axis=1))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_float32_values_are_clustered_like_any_others(scale):
    assert adjusted_rand_score(TRUTH, ISODATA(3).fit_predict((X * scale).astype(np.float32))) == 1


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
@pytest.mark.parametrize("row", [0, 333, 599])
def test_a_nan_anywhere_is_refused(metric, row):
    holed = X.copy()
    holed[row, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        ISODATA(metric=metric).fit(X).predict(holed)


def test_rows_without_weight_do_not_count():
    model = ISODATA().fit(X, sample_weight=TRUTH < 2)
    assert (model.n_clusters_, len(model.labels_)) == (2, len(X))


def test_it_works_with_data_frames_pipelines_and_searches():
    frame = pd.DataFrame(X, columns=["red", "nir"])
    pipeline = make_pipeline(StandardScaler(), ISODATA()).set_output(transform="pandas")
    search = GridSearchCV(
        pipeline, {"isodata__n_clusters": [2, 3, (5, 6)]}, scoring="adjusted_rand_score", cv=2
    )
    best = pickle.loads(pickle.dumps(search.fit(frame, TRUTH).best_estimator_))
    assert list(best[-1].feature_names_in_) == ["red", "nir"]
    assert list(best.transform(frame)) == ["isodata0", "isodata1", "isodata2"]
    assert np.array_equal(clone(best).fit_predict(frame), best.predict(frame))


@pytest.mark.parametrize(
    "options", [{"n_clusters": 0}, {"random_state": -1}, {"n_clusters": 3, "merge_distance": 99}]
)
def test_errors_use_the_estimators_names(options):
    with pytest.raises(ValueError, match=f"`{next(iter(options))}`"):
        ISODATA(**options).fit(X)


def test_too_few_distinct_rows_bring_a_warning():
    with pytest.warns(ConvergenceWarning, match="only 2 clusters"):
        ISODATA(3).fit(np.eye(2).repeat(5, axis=0))


def test_a_stream_comes_close_to_a_fit_in_constant_memory(pixels):
    model, sizes = ISODATA(12), []
    for batch in np.array_split(pixels, 100):
        sizes.append(len(pickle.dumps(model.partial_fit(batch))))
    assert -model.score(pixels) <= 1.03 * ISODATA(12).fit(pixels).inertia_
    assert max(sizes[50:]) < 1.2 * max(sizes[:20])


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
def test_a_stream_picks_up_a_late_group_and_keeps_its_numbers(begin):
    rng, centres = np.random.default_rng(0), np.array([(0, 0), (10, 0), (0, 10), (-10, -3)])
    model = getattr(ISODATA(), begin)(X)
    numbers = model.predict(centres[:3])
    for count in (3, 4):
        for _ in range(50):
            model.partial_fit(rng.normal(centres[rng.integers(count, size=200)]))
        assert model.n_clusters_ == count
    assert list(model.predict(centres)) == [*numbers, 3]


def test_a_stream_may_come_one_row_at_a_time():
    model = ISODATA(3)
    for row in X[:60]:
        model.partial_fit([row])
    assert adjusted_rand_score(TRUTH, model.predict(X)) == 1
