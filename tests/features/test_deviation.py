import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from isoseg.errors import DataError, OptionError
from isoseg.features import local_std


def slow_std(band, size, valid):
    windows = sliding_window_view(np.pad(np.where(valid, band, np.nan), size // 2, "symmetric"), (size, size))
    result = np.full(band.shape, np.nan)
    for y, x in np.argwhere(valid):
        usable = windows[y, x][~np.isnan(windows[y, x])]
        result[y, x] = usable.std(ddof=1) if len(usable) > 1 else 0
    return result


@given(
    shape=st.tuples(st.integers(1, 20), st.integers(1, 80)),
    size=st.sampled_from([1, 3, 5, 7, 9, 11, 17, 31, 71]),
    missing=st.sampled_from([0, 0.002, 0.3, 0.97]),
    seed=st.integers(0, 99),
)
def test_agrees_with_the_obvious_version(shape, size, missing, seed):
    rng = np.random.default_rng(seed)
    band, valid = rng.normal(50, 9, shape), rng.random(shape) >= missing
    np.testing.assert_allclose(
        local_std(band, size, valid), slow_std(band, size, valid), rtol=1e-7, atol=1e-6
    )


@pytest.mark.parametrize("dtype", ["u1", "f4", ">f8", "f2"])
def test_is_stdfilt_for_any_type(coast, dtype):
    expected = ndimage.generic_filter(coast[3, :20], lambda window: window.std(ddof=1), 3, mode="reflect")
    result = local_std(coast[3, :20].astype(dtype))
    assert result.dtype == ("f4" if dtype == "f4" else "f8")
    np.testing.assert_allclose(result, expected, rtol=1e-6)


def test_values_far_from_zero_lose_nothing(coast):
    np.testing.assert_array_equal(local_std(coast[0] + 1e9, 5), local_std(coast[0], 5))


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_a_bad_pixel_reaches_only_its_own_windows(coast, bad):
    band = coast[0].copy()
    band[0, 0] = band[30, 40] = bad
    assert np.count_nonzero(local_std(band) != local_std(coast[0])) <= 4 + 9
    assert np.isnan(local_std(band)).sum() == (0 if bad == 1e30 else 2)


def test_a_masked_array_brings_its_mask(coast):
    hidden = coast[3] < 30
    np.testing.assert_array_equal(
        local_std(np.ma.array(coast[0], mask=hidden)), local_std(coast[0], 3, ~hidden)
    )


def test_refuses_bad_arguments(coast):
    with pytest.raises(DataError, match="2-D"):
        local_std(coast)
    with pytest.raises(OptionError, match="odd"):
        local_std(coast[0], 4)
    with pytest.raises(DataError, match="shape"):
        local_std(coast[0], mask=np.ones((2, 2)))


@pytest.mark.parametrize("size", [3, 9])
def test_a_band_shared_among_threads_has_no_seams(size, monkeypatch):
    rng = np.random.default_rng(0)
    band, valid = rng.normal(50, 9, (200, 40)), rng.random((200, 40)) > 0.002
    at_once = local_std(band, size, valid)
    monkeypatch.setattr("isoseg.features.deviation._TASK_PIXELS", 1)
    np.testing.assert_array_equal(local_std(band, size, valid), at_once)
