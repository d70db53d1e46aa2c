"""What all three filters promise about types, values and invalid pixels."""

from functools import partial

import numpy as np
import pytest

from isoseg.errors import DataError
from isoseg.postprocess import majority, median, sieve

pytestmark = pytest.mark.parametrize("clean", [majority, median, partial(sieve, min_area=6)])
RANKS = np.random.default_rng(0).integers(0, 4, (30, 41)).astype(np.uint8)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", ">i2", "u4", "i4", "u8", "i8"])
@pytest.mark.parametrize("where", ["bottom", "top", "both ends"])
def test_only_the_order_of_values_matters(clean, dtype, where):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = {
        "bottom": [low, low + 1, low + 2, low + 9],
        "top": [high - 9, high - 2, high - 1, high],
        "both ends": [low, low + 1, high - 1, high],
    }[where]
    values = np.array(values, dtype)
    result = clean(values[RANKS])
    assert result.dtype.name == values.dtype.name
    np.testing.assert_array_equal(result, values[clean(RANKS + 1, nodata=0) - 1])
    np.testing.assert_array_equal(clean(values[RANKS], nodata=values[0]), values[clean(RANKS, nodata=0)])


def test_booleans(clean):
    result = clean(RANKS > 1)
    assert result.dtype == bool
    np.testing.assert_array_equal(result, clean(RANKS // 2))


def test_masks_act_like_nodata_and_keep_the_values_under_them(clean):
    valid = RANKS > 0
    labels = np.where(valid, RANKS, np.arange(41) * 10_000 - 7)
    expected = np.where(valid, clean(RANKS, nodata=0), labels)
    np.testing.assert_array_equal(clean(labels, mask=valid), expected)
    np.testing.assert_array_equal(clean(labels, mask=valid * np.uint8(255)), expected)
    result = clean(np.ma.array(labels, mask=~valid))
    np.testing.assert_array_equal(result.data, expected)
    np.testing.assert_array_equal(result.mask, ~valid)


@pytest.mark.parametrize("nodata", [-9999, 0.5, float("nan")])
def test_a_nodata_value_that_the_type_cannot_hold_matches_nothing(clean, nodata):
    np.testing.assert_array_equal(clean(RANKS, nodata=nodata), clean(RANKS))


def test_any_layout_is_read_and_the_input_is_left_alone(clean):
    view = RANKS.copy().T[::-2]
    view.flags.writeable = False
    np.testing.assert_array_equal(clean(view, nodata=0), clean(view.copy(), nodata=0))
    np.testing.assert_array_equal(clean(view), clean(view.tolist()))


@pytest.mark.parametrize("labels", [np.zeros((0, 3), int), np.zeros((3, 3), int), np.zeros((3, 3), "u1")])
def test_nothing_valid(clean, labels):
    np.testing.assert_array_equal(clean(labels, nodata=0), labels)


def test_bad_arrays_are_refused(clean):
    for labels in (RANKS.astype(float), RANKS[None]):
        with pytest.raises(DataError, match="2-D array of integers"):
            clean(labels)
    with pytest.raises(DataError, match="`mask` must have"):
        clean(RANKS, mask=np.ones(41, bool))
