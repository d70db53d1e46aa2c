import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isoseg.postprocess import majority
from isoseg.postprocess.guided import guided, guided_halo

CENTRES = np.array([[0.0, 0], [1, 0], [0, 1], [8, 8]])


def scene(truth, noise, seed=0):
    """Noisy features (2, h, w) around the true classes' centres, and their nearest centres."""
    features = np.random.default_rng(seed).normal(CENTRES[truth - 1], noise)
    labels = np.square(features[:, :, None] - CENTRES).sum(axis=3).argmin(axis=2) + 1
    return labels.astype(np.uint8), np.moveaxis(features, 2, 0).astype(np.float32)


def test_removes_speckle_but_spares_a_river_that_majority_erases():
    truth = np.tile(np.repeat([1, 2, 3], 20), (60, 1))
    river = np.eye(60, dtype=bool)
    truth[river] = 4
    labels, features = scene(truth, 0.25)
    result = guided(labels, features, CENTRES, 3)
    assert (majority(labels, 3)[river] == 4).mean() < 0.1
    assert (result[river] == 4).all()
    assert (result != truth).sum() < (labels != truth).sum() / 4


@pytest.mark.parametrize(("position", "expected"), [(0.55, 1), (1.0, 2)])
def test_a_lone_pixel_changes_only_if_it_lies_between_the_centres(position, expected):
    labels, features = scene(np.ones((3, 3), int), 0)
    labels[1, 1], features[0, 1, 1] = 2, position
    assert guided(labels, features, CENTRES[:2], 3)[1, 1] == expected


@given(st.sampled_from([3, 5, 9]), st.integers(0, 12), st.integers(0, 12), st.integers(0, 99))
def test_is_exact_beyond_its_halo_and_leaves_nodata_alone(size, top, left, seed):
    rng = np.random.default_rng(seed)
    labels, features = scene(rng.integers(1, 5, (30, 30)), 0.5, seed)
    labels[rng.random(labels.shape) < 0.2] = 0
    whole = guided(labels, features, CENTRES, size)
    part = guided(labels[top:, left:], features[:, top:, left:], CENTRES, size)
    halo = guided_halo(size)
    np.testing.assert_array_equal(part[halo:, halo:], whole[top + halo :, left + halo :])
    np.testing.assert_array_equal(whole == 0, labels == 0)


def test_one_class_stays_as_it_is():
    labels, features = scene(np.ones((4, 5), int), 0.01)
    np.testing.assert_array_equal(guided(labels, features, CENTRES[:1], 3), labels)


def test_refuses_labels_without_a_centre():
    labels, features = scene(np.full((4, 5), 4), 0)
    with pytest.raises(ValueError, match="do not fit"):
        guided(labels, features, CENTRES[:2], 3)
