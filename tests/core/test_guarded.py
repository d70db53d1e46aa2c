import json
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from isoseg import ISODATA
from isoseg.core import Labeller, history_from_json, history_to_json, isodata, nearest
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.options.clustering import IsodataOptions


def fit(X, **options):
    return isodata(X, IsodataOptions(**options))


def fit_raster(X, **options):
    return isodata(X, IsodataOptions(**options), outliers=True, rare_groups=True)


def inertia_of(X, centres):
    return cdist(X, centres, "sqeuclidean").min(axis=1).sum()


def test_inertia_matches_the_best_of_ten_k_means_runs(pixels):
    reference = inertia_of(pixels, KMeans(12, n_init=10, random_state=0).fit(pixels).cluster_centers_)
    results = [fit(pixels, classes=12, seed=seed) for seed in range(10)]
    ratios = [inertia_of(pixels, result.centres) / reference for result in results]
    assert np.median(ratios) <= 1.001
    assert max(ratios) <= 1.01
    assert results[0].inertia == pytest.approx(ratios[0] * reference, rel=1e-3)
    assert results[0].sizes.sum() == len(pixels)


def test_an_exchange_escapes_a_trap_that_holds_k_means():
    X, truth = make_blobs(400, centers=[(0, 0), (30, 0), (40, 0), (0, 50)], random_state=0)
    trap = np.array([(-1, 0), (1, 0), (35, 0), (0, 50)])
    assert adjusted_rand_score(truth, KMeans(4, init=trap).fit_predict(X)) < 0.7
    result = fit(X, classes=4, init=trap)
    assert adjusted_rand_score(truth, nearest(X.T, result.centres)) == 1
    assert [(event.kind, event.clusters) for event in result.history[0].events] == [
        ("merge", (0, 1)),
        ("split", (2,)),
    ]


def test_a_bad_move_is_undone_and_the_error_never_rises(pixels):
    result = fit(pixels[::30], classes=10)
    undone = [(a, b) for a, b in pairwise(result.history) if any(event.kind == "undo" for event in b.events)]
    assert undone
    assert all(before.centres == after.centres for before, after in undone)
    assert all(after.error <= before.error for before, after in pairwise(result.history))
    assert (result.converged, result.stop_reason) == (True, "settled")


def test_running_out_of_iterations_is_reported(pixels):
    result = fit(pixels, classes=10, max_iter=2)
    assert (result.n_iter, result.converged, result.stop_reason) == (2, False, "max_iter")


@pytest.mark.parametrize(
    "options", [{"classes": (4, 20)}, {"classes": 5, "algorithm": "classic", "max_iter": 3}]
)
def test_the_thread_count_changes_nothing(pixels, options):
    X, params = np.vstack([pixels, pixels + 0.01, pixels - 0.01]), IsodataOptions(**options)
    with Executor(3) as executor:
        assert isodata(X, params, executor=executor).history == isodata(X, params).history


def test_rounding_differences_leave_the_partition_alone(pixels):
    copies = [pixels, pixels * np.float32(3.7) + np.float32(1.3)]
    assert adjusted_rand_score(*(nearest(X.T, fit_raster(X, classes=8).centres) for X in copies)) > 0.99


def test_the_pca_start_needs_no_seed_and_restarts_keep_the_best(pixels):
    X = pixels[::100]
    assert fit(X, classes=9, init="pca").history == fit(X, classes=9, init="pca", seed=1).history
    once, often = (fit(X, classes=9, init="random", max_iter=1, n_init=n).inertia for n in (1, 12))
    assert often < once


def test_weights_act_as_repeated_rows():
    X, _ = make_blobs(300, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    weights, params = np.arange(300) % 4 + 1, IsodataOptions(classes=3, init="pca")
    weighted, repeated = isodata(X, params, weights=weights), isodata(X.repeat(weights, axis=0), params)
    np.testing.assert_allclose(weighted.centres, repeated.centres)
    assert weighted.inertia == pytest.approx(repeated.inertia)


@pytest.mark.parametrize("share", [0.01, 0.03, 0.05])
def test_no_cluster_is_under_the_least_size(pixels, share):
    X = pixels[::25]
    centres = fit(X, classes=8, min_cluster_size=share).centres
    assert np.bincount(nearest(X.T, centres), minlength=8).min() >= share * len(X)


def test_the_users_thresholds_steer_a_free_count():
    X, _ = make_blobs([300, 300, 300, 30], centers=[(0, 0), (10, 0), (0, 40), (0, 55)], random_state=0)
    assert len(fit(X).centres) == 4
    assert len(fit(X, min_cluster_size=50).centres) == 3
    assert pdist(fit(X, merge_distance=12).centres).min() >= 12
    narrow = fit(X, split_std=(0.8, 5)).centres
    labels = nearest(X.T, narrow)
    assert max(X[labels == c, 0].std() for c in range(len(narrow))) <= 0.8


@pytest.mark.parametrize(("count", "is_given"), [(2, True), (3, True), (4, True), (2, False), (3, False)])
def test_mahalanobis_separates_long_parallel_groups(count, is_given):
    truth = np.arange(300 * count) % count
    X = np.random.default_rng(0).normal(np.outer(truth, (0, 7)), (12, 0.5)) @ [[0.8, 0.6], [-0.6, 0.8]]
    assert adjusted_rand_score(truth, nearest(X.T, fit(X, classes=count).centres)) < 0.5
    result = fit(X, classes=count if is_given else None, metric="mahalanobis")
    assert (
        adjusted_rand_score(truth, Labeller(result.centres, result.covariances, "mahalanobis").label(X.T))
        > 0.99
    )


@pytest.mark.parametrize("algorithm", ["guarded", "classic"])
def test_mahalanobis_copes_with_singular_covariances(algorithm):
    X, truth = make_blobs(300, centers=[(0, 0), (12, 0), (0, 12)], cluster_std=(1, 1, 0), random_state=0)
    X = np.column_stack([X, X.sum(axis=1), np.ones(300)])
    result = fit(X, classes=3, metric="mahalanobis", algorithm=algorithm)
    assert (
        adjusted_rand_score(truth, Labeller(result.centres, result.covariances, "mahalanobis").label(X.T))
        == 1
    )


@pytest.mark.parametrize("value", [12, 1e4, 3e38])
@pytest.mark.parametrize("step", [1, 12])
def test_a_few_hot_pixels_take_no_class(pixels, value, step):
    X = pixels[::step].copy(order="F")
    X[:5, 2] = -value
    centres = fit_raster(X, classes=20).centres
    assert len(centres) == 20
    assert centres[:, 2].min() > -3


def test_a_small_distinct_cover_gets_a_class(pixels):
    plain = fit(pixels, classes=7)
    radius, size = np.sqrt(plain.inertia / len(pixels)), len(pixels) * 3 // 1000
    found = {fit: 0, fit_raster: 0}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        places = rng.normal(plain.centres.mean(axis=0), 2 * radius, (2000, 6))
        place = places[abs(cdist(places, plain.centres).min(axis=1) - 5 * radius).argmin()]
        X = np.vstack([rng.normal(place, radius / 3, (size, 6)), pixels]).astype(np.float32, order="F")
        for method in found:
            labels = nearest(X.T, method(X, classes=8, seed=seed).centres)
            found[method] += adjusted_rand_score(labels == labels[0], np.arange(len(X)) < size) > 0.8
    assert found[fit] < 9 <= found[fit_raster]


@pytest.mark.parametrize("options", [{}, {"metric": "mahalanobis"}, {"algorithm": "classic"}])
@pytest.mark.parametrize("classes", [None, 4, (4, 20)])
@pytest.mark.parametrize(("colours", "copies"), [(1, 1), (1, 30_000), (3, 10_000)])
def test_too_few_distinct_rows_give_fewer_centres(colours, copies, classes, options):
    rows = np.eye(3, dtype=np.float32)[:colours] / 10
    centres = fit_raster(np.asfortranarray(rows.repeat(copies, axis=0)), classes=classes, **options).centres
    np.testing.assert_allclose(centres[centres.argmax(axis=1).argsort()], rows, atol=1e-7)


def test_the_record_survives_json(pixels):
    result = fit_raster(pixels, classes=(4, 20))
    records, thresholds = json.loads(json.dumps([history_to_json(result.history), result.thresholds]))
    assert (history_from_json(records), thresholds) == (result.history, result.thresholds)
    rounded = history_from_json(history_to_json(result.history, digits=4))
    np.testing.assert_allclose(rounded[-1].centres, result.centres, rtol=1e-3)


@pytest.mark.parametrize(("text", "value"), [("8", 8), ("5-12", (5, 12)), ("4-4", 4), ([2, 3], (2, 3))])
def test_counts_and_ranges_are_parsed(text, value):
    assert IsodataOptions(classes=text).classes == value


@pytest.mark.parametrize(
    "options",
    [
        *({"classes": bad} for bad in (0, "-3", "9-5", 2.5, (1, 2, 3), "many")),
        *(
            {"init": bad}
            for bad in ("kmeans", [], [1, 2], [[1, 2, 3]], [[1], [1, 2]], [[np.nan, 0]], [[1e200, 0]])
        ),
        {"split_std": (1, 2, 3)},
        {"split_offset": 0},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=f"`{next(iter(options))}`"):
        fit(np.eye(2), **options)


@pytest.mark.parametrize("X", [np.empty((0, 2)), [[0, np.nan]], [[0, -np.inf]], [[0, 1e200]]], ids=str)
def test_unusable_samples_are_refused(X):
    with pytest.raises(DataError):
        fit(np.array(X))


def test_moves_tried_ahead_give_the_same_fit():
    table = np.random.default_rng(0).gamma(2, size=(30_000, 4)).astype(np.float32)
    alone, shared = (ISODATA(9, n_jobs=threads).fit(table) for threads in (1, 3))
    assert any(event.kind == "undo" for step in alone.history_ for event in step.events)
    assert shared.history_ == alone.history_
