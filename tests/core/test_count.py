import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_iris, make_blobs

from isoseg.core import isodata, nearest
from isoseg.errors import OptionError
from isoseg.options.clustering import IsodataOptions


def count_of(X, on_raster=False, **options):
    return len(isodata(X, IsodataOptions(**options), outliers=on_raster, rare_groups=on_raster).centres)


def mixture(seed):
    """1 to 15 Gaussian groups, each as close to a neighbour as 8 of the wider one's deviations allow."""
    rng = np.random.default_rng(seed)
    count, d = rng.integers(1, 16), rng.integers(2, 21 if seed % 2 else 5)
    sizes, spreads = (30 * 20 ** rng.random(count)).astype(int), 3 ** rng.random(count)
    centres = np.zeros((1, d))
    while (new := len(centres)) < count:
        gaps = 8 * np.maximum(spreads[:new], spreads[new])
        neighbour, direction = rng.integers(new), rng.normal(size=d)
        centre = centres[neighbour] + 1.001 * gaps[neighbour] * direction / np.linalg.norm(direction)
        if (np.linalg.norm(centres - centre, axis=1) >= gaps).all():
            centres = np.vstack([centres, centre])
    return rng.normal(centres.repeat(sizes, axis=0), spreads.repeat(sizes)[:, None]), count


def test_the_true_count_of_mixtures_is_found():
    assert sum(count_of(X) == count for X, count in map(mixture, range(200))) >= 194


def test_a_range_gives_the_true_count_where_it_holds_it():
    found = [
        count_of(X, True, classes=(4, 20)) == count for X, count in map(mixture, range(60)) if count >= 4
    ]
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9), (-0.37, 12)])
def test_scaling_and_shifting_change_nothing(scale, shift):
    for X, _ in map(mixture, range(5)):
        plain, moved = (isodata(rows, IsodataOptions()) for rows in (X, X * scale + shift))
        np.testing.assert_allclose(
            np.sort((moved.centres - shift) / scale, 0), np.sort(plain.centres, 0), atol=1e-3
        )


@pytest.mark.parametrize(
    ("X", "count"),
    [
        (load_iris().data, 2),
        (np.random.default_rng(0).random((2000, 2)), 1),
        (np.random.default_rng(0).normal(0, 9, (3000, 1)).round(), 1),
        (np.eye(3).repeat(50, axis=0), 3),
        (make_blobs(4000, 8, centers=40, cluster_std=0.3, random_state=0)[0], 40),
        (make_blobs(600, 300, centers=6, random_state=0)[0], 6),
        (make_blobs([40_000, 40_000, 40], centers=10 * np.eye(3), random_state=0)[0], 3),
        (make_blobs([200, 200, 1], centers=[(0, 0), (10, 0), (1e6, 0)], random_state=0)[0], 3),
    ],
    ids=["iris", "slab", "whole numbers", "three colours", "many", "wide", "tiny group", "stray"],
)
def test_the_count_without_a_request(X, count):
    assert count_of(X) == count


def test_a_scenes_count_is_workable_and_stable(pixels):
    counts = [
        count_of(pixels[::step], True, classes=(4, 20), seed=seed) for seed in range(5) for step in (1, 11)
    ]
    assert 6 <= min(counts) <= max(counts) <= min(min(counts) + 2, 16)


def test_a_few_small_groups_beside_a_wide_one_do_not_end_the_count():
    rng = np.random.default_rng(0)
    land, others = rng.normal(0, (10, 3), (20_000, 2)), rng.normal(0, 0.1, (300, 2))
    others += np.repeat([(0, 30), (0, -30), (20, 30)], 100, axis=0)
    assert count_of(np.vstack([land, others])) == 4
    assert count_of(np.vstack([land, others]), True, classes=(4, 20)) > 6


@pytest.mark.parametrize("classes", [(1, 6), (2, 3), (25, 30)])
def test_a_scenes_count_keeps_to_the_range(pixels, classes):
    assert max(classes[0], 3) <= count_of(pixels[::5], classes=classes) <= classes[1]


@given(
    X=arrays(
        np.float64,
        st.tuples(st.integers(1, 60), st.integers(1, 4)),
        elements=st.integers(-9, 9).map(lambda v: v**5 / 7),
    ),
    copies=st.sampled_from([1, 1, 400]),
    classes=st.integers(1, 25),
    init=st.sampled_from(["k-means++", "random", "pca"]),
    initial_clusters=st.none() | st.integers(1, 30),
)
def test_an_integer_count_is_met_if_there_are_that_many_distinct_rows(
    X, copies, classes, init, initial_clusters
):
    X = np.vstack([X[:3].repeat(copies * 10, axis=0), X])
    centres = isodata(
        X, IsodataOptions(classes=classes, init=init, initial_clusters=initial_clusters)
    ).centres
    assert len(centres) == len(set(nearest(X.T, centres))) == min(classes, len(np.unique(X, axis=0)))


@pytest.mark.parametrize(
    "limits",
    [
        {"min_cluster_size": 0.3},
        {"merge_distance": 50},
        {"split_std": 50, "initial_clusters": 1},
        {"max_merges": 0, "initial_clusters": 9},
        {"max_iter": 1, "initial_clusters": 1},
    ],
)
def test_a_limit_that_makes_the_count_impossible_is_named(pixels, limits):
    with pytest.raises(OptionError, match=f"`classes` 5 .*`{next(iter(limits))}`"):
        count_of(pixels[::100], classes=5, **limits)
