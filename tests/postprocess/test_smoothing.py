from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.filters import rank

from isoseg.errors import OptionError
from isoseg.postprocess import majority, median

seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 20), st.integers(1, 20))


def slow_majority(labels, size):
    result, reach = labels.copy(), size // 2
    for y, x in zip(*np.nonzero(labels), strict=True):
        window = labels[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        counts = Counter(window[window != 0].tolist())
        winners = [value for value in counts if counts[value] == max(counts.values())]
        result[y, x] = labels[y, x] if labels[y, x] in winners else min(winners)
    return result


def slow_median(labels, size):
    result, padded = labels.copy(), np.pad(labels, size // 2, "symmetric")
    for y, x in zip(*np.nonzero(labels), strict=True):
        window = padded[y : y + size, x : x + size]
        found = sorted(window[window != 0])
        result[y, x] = found[len(found) // 2]
    return result


PAIRS = pytest.mark.parametrize(("fast", "slow"), [(majority, slow_majority), (median, slow_median)])


@PAIRS
@given(seed=seeds, shape=shapes, size=st.sampled_from([1, 3, 5, 7, 17]), classes=st.integers(1, 6))
def test_filters_equal_the_obvious_versions(fast, slow, seed, shape, size, classes):
    labels = np.random.default_rng(seed).choice([0, 1, 2, 7, 200, 254, 255][: classes + 1], shape)
    labels = labels.astype(np.uint8)
    np.testing.assert_array_equal(fast(labels, size, nodata=0), slow(labels, size))


@PAIRS
@pytest.mark.parametrize("size", [3, 5])
def test_thousands_of_classes(fast, slow, size):
    random = np.random.default_rng(0)
    blocks = np.kron(np.arange(900).reshape(30, 30) * 3, np.ones((2, 2), int))
    labels = (blocks + random.integers(0, 3, blocks.shape)) * (random.random(blocks.shape) > 0.1)
    np.testing.assert_array_equal(fast(labels, size, nodata=0), slow(labels, size))


def test_median_equals_scipy(real_map):
    np.testing.assert_array_equal(median(real_map), ndimage.median_filter(real_map, 5))


@pytest.mark.parametrize("size", [3, 5])
def test_majority_differs_from_scikit_image_only_by_keeping_tied_centres(real_map, size):
    ours, theirs = majority(real_map, size), rank.majority(real_map, np.ones((size, size), bool))
    counts = rank.windowed_histogram(real_map, np.ones((size, size), bool))
    own = np.take_along_axis(counts, real_map[..., None].astype(int), -1)[..., 0]
    np.testing.assert_array_equal(ours, np.where(own == counts.max(-1), real_map, theirs))


@pytest.mark.parametrize("size", [0, 4, -3, 103, 3.0, "3", None])
def test_impossible_sizes_are_refused(size):
    with pytest.raises(OptionError, match="`size` must be an odd number"):
        majority(np.ones((4, 4), int), size)
