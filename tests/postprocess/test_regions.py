import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from isoseg import postprocess
from isoseg.errors import DataError
from isoseg.executor import Executor


def merge_regions(labels, features, count, connectivity=8):
    with Executor(1) as executor:
        return postprocess.merge_regions(labels, features, count, connectivity, executor)


def merged(labels, count, connectivity=8):
    labels = np.asarray(labels, np.uint8)
    return merge_regions(labels, labels[None].astype(np.float32), count, connectivity)


@pytest.mark.parametrize("connectivity", [4, 8])
@given(seed=st.integers(0, 2**32), count=st.integers(1, 255), gaps=st.sampled_from([0, 0.2, 0.6, 1]))
def test_regions_are_connected_unions_of_patches_and_as_many_as_asked(seed, count, gaps, connectivity):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 25, 2)
    labels = random.integers(1, 5, shape) * (random.random(shape) >= gaps)
    regions = merged(labels, count, connectivity)

    patches, areas = (label(each, connectivity=connectivity // 4) for each in (labels, labels > 0))
    expected = np.clip(count, areas.max(), patches.max())
    assert regions.dtype == np.uint8
    np.testing.assert_array_equal(regions > 0, labels > 0)
    np.testing.assert_array_equal(np.unique(regions[regions > 0]), np.arange(expected) + 1)
    assert label(regions, connectivity=connectivity // 4).max() == expected
    assert np.unique(patches * 256 + regions).size == np.unique(patches).size


def test_two_speckled_halves_are_told_apart_by_their_mixes():
    right = np.indices((200, 300))[1] >= 150
    specks = np.kron(np.random.default_rng(0).integers(0, 3, (100, 150)), np.ones((2, 2), int))
    labels = 1 + 2 * specks + right
    assert label(labels, connectivity=1).max() > 5000
    assert (merged(labels, 2, 4) == 1 + right).mean() > 0.97


def test_the_faintest_border_goes_first():
    labels = np.kron([[1, 2, 3]], np.ones((9, 9))).astype(np.uint8)
    for levels, expected in (([0, 1, 9], [1, 1, 2]), ([0, 8, 9], [1, 2, 2])):
        features = np.array(levels, np.float32)[labels - 1][None]
        assert merge_regions(labels, features, 2)[0, ::9].tolist() == expected


def test_too_many_separate_areas_are_refused():
    dots = np.zeros((32, 32))
    dots[::2, ::2] = 1
    with pytest.raises(DataError, match="256 separate areas"):
        merged(dots, 8)


@pytest.mark.parametrize("zoom", [1, 7])
def test_grain_tells_apart_what_the_classes_do_not(zoom):
    y, x = np.indices((120 * zoom, 120 * zoom)) // zoom
    stripes = np.sin(np.where(x < 60, x, y)).astype(np.float32)
    labels = ((y // 20 + x // 20) % 2 + 1).astype(np.uint8)
    np.testing.assert_array_equal(merge_regions(labels, stripes[None], 2, 4), 1 + (x >= 60))


def test_what_lies_under_nodata_makes_no_difference(real_map):
    labels = real_map * (np.indices(real_map.shape).sum(0) % 200 > 10).astype(np.uint8)
    one, other = (np.where(labels, labels, fill).astype(np.float32)[None] for fill in (np.nan, 1e9))
    np.testing.assert_array_equal(merge_regions(labels, one, 20), merge_regions(labels, other, 20))


def test_thousands_of_equal_patches_still_give_as_many_regions_as_asked():
    y, x = np.indices((100, 100)) % 2
    for labels in (1 + (y ^ x), 1 + (y & x)):
        regions = merged(labels, 8, 4)
        assert regions.max() == label(regions, connectivity=1).max() == 8
