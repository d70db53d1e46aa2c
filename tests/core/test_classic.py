from itertools import combinations

import numpy as np
import pytest

from isoseg.core import isodata
from isoseg.options.clustering import IsodataOptions


def classic(X, **options):
    return isodata(np.array(X, float), IsodataOptions(algorithm="classic", **options))


def in_order(centres):
    return np.array(sorted(map(tuple, centres)))


def literal(
    X, classes, init, min_cluster_size, split_std, split_offset, merge_distance, max_merges, max_iter
):
    """The textbook's steps, one by one. Yields each iteration's centres and the kinds of its moves."""
    centres = list(init)
    for iteration in range(1, max_iter + 1):
        moves = []
        while True:
            owners = np.array([np.argmin([np.linalg.norm(x - c) for c in centres]) for x in X])
            members = [X[owners == j] for j in range(len(centres))]
            smallest = np.argmin([len(rows) for rows in members])
            if len(members[smallest]) >= min_cluster_size or len(centres) == 1:
                break
            del centres[smallest]
            moves.append("discard")
        means, k = [rows.mean(axis=0) for rows in members], len(members)
        if iteration == max_iter:
            yield means, moves
            return
        distances = [np.linalg.norm(rows - mean, axis=1) for rows, mean in zip(members, means, strict=True)]
        centres = []
        for rows, mean, own in zip(members, means, distances, strict=True):
            diffuse = own.mean() > np.concatenate(distances).mean() and len(rows) > 2 * (min_cluster_size + 1)
            may_split = k <= classes / 2 or (iteration % 2 == 1 and k < 2 * classes and diffuse)
            deviations = rows.std(axis=0)
            if may_split and deviations.max() > split_std:
                step = split_offset * deviations * (deviations == deviations.max())
                centres += [mean - step, mean + step]
                moves.append("split")
            else:
                centres.append(mean)
        if "split" not in moves:
            used = set()
            for gap, a, b in sorted(
                (np.linalg.norm(means[a] - means[b]), a, b) for a, b in combinations(range(k), 2)
            ):
                if gap < merge_distance and not used & {a, b} and len(used) < 2 * max_merges:
                    used |= {a, b}
                    centres[a], centres[b] = np.vstack([members[a], members[b]]).mean(axis=0), None
                    moves.append("merge")
            centres = [centre for centre in centres if centre is not None]
        yield means, moves


def test_the_textbooks_worked_example():
    points = [(0, 0), (1, 1), (2, 2), (4, 3), (5, 3), (4, 4), (5, 4), (6, 5)]
    result = classic(
        points,
        classes=2,
        init=[[0, 0]],
        min_cluster_size=1,
        split_std=1,
        merge_distance=4,
        max_merges=0,
        max_iter=4,
    )
    np.testing.assert_allclose(in_order(result.centres), [(1, 1), (4.8, 3.8)])


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_three_blobs_from_five_centres_end_as_three(init):
    limits = {
        "min_cluster_size": 100,
        "split_std": 100,
        "merge_distance": 200,
        "max_merges": 2,
        "max_iter": 11,
    }
    for seed in range(20):
        X = np.random.default_rng(seed).normal(np.repeat([(0, 0), (320, 0), (150, 290)], 300, axis=0), 50)
        result = classic(X, classes=4, initial_clusters=5, init=init, seed=seed, **limits)
        assert len(result.centres) == 3
        assert result.converged


def test_every_iteration_agrees_with_the_literal_version():
    seen = set()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.normal(rng.normal(0, 4, (5, 3))[rng.integers(5, size=120)], rng.uniform(0.5, 2, 3))
        options = {
            "classes": rng.integers(2, 9),
            "init": X[: rng.integers(1, 12)],
            "min_cluster_size": rng.integers(1, 15),
            "split_std": rng.uniform(0.8, 3),
            "split_offset": rng.uniform(0.2, 1),
            "merge_distance": rng.uniform(1, 6),
            "max_merges": rng.integers(0, 4),
            "max_iter": rng.integers(1, 10),
        }
        for ours, (centres, moves) in zip(classic(X, **options).history, literal(X, **options), strict=True):
            np.testing.assert_allclose(ours.centres, centres, atol=1e-9)
            assert [event.kind for event in ours.events] == moves
            seen.update(moves)
    assert seen == {"split", "merge", "discard"}


def test_each_feature_may_have_its_own_threshold():
    X = np.random.default_rng(0).normal(0, (10, 2), (500, 2))
    result = classic(X, classes=2, init=[[0, 0]], split_std=(20, 1), merge_distance=0, max_iter=2)
    across, along = np.ptp(result.centres, axis=0)
    assert across < 2 < along


def test_thresholds_left_open_come_from_the_data_and_scale_with_it():
    X = np.random.default_rng(0).normal(np.repeat([(0, 0), (9, 0), (0, 9)], 200, axis=0))
    small, large = (classic(X * scale, classes=3, initial_clusters=1) for scale in (1, 1000))
    assert len(small.centres) == len(large.centres) == 3
    assert large.thresholds["split_std"][0] == pytest.approx(1000 * small.thresholds["split_std"][0])


@pytest.mark.parametrize(("split_std", "merge_distance", "count"), [(0, 0, 6), (99, 99, 3)])
def test_a_range_bounds_splitting_and_merging(split_std, merge_distance, count):
    X = np.random.default_rng(0).normal(size=(500, 2))
    result = classic(
        X, classes=(3, 6), initial_clusters=4, split_std=split_std, merge_distance=merge_distance
    )
    assert len(result.centres) == count
