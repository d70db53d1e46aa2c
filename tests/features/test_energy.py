import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from isoseg.features.energy import NAMES, REACH, energies, pooled


def pooled_energies(image, valid, size):
    return np.array([pooled(*measure, size) for measure in energies(image, valid)])


@given(seed=st.integers(0, 2**32), size=st.sampled_from([3, 5, 13, 21]), gaps=st.sampled_from([0, 0.3]))
def test_pooling_is_a_tent_weighted_mean_of_the_valid_pixels(seed, size, gaps):
    random = np.random.default_rng(seed)
    valid = random.random((30, 37)) >= gaps
    values = random.random(valid.shape, np.float32) * valid
    tent = np.outer(*[size // 2 + 1 - abs(np.arange(size) - size // 2)] * 2)
    total, weight = (ndimage.correlate(each.astype(float), tent) for each in (values, valid))
    inner = (slice(size // 2, -(size // 2)),) * 2
    np.testing.assert_allclose(pooled(values, valid, size), (total / np.maximum(weight, 1))[inner], rtol=1e-5)


@pytest.mark.parametrize(
    ("down", "right", "along"), [(1, 0, "E-W"), (0, 1, "N-S"), (1, -1, "NW-SE"), (1, 1, "NE-SW")]
)
def test_stripes_have_energy_in_every_direction_but_their_own(down, right, along):
    y, x = np.indices((40, 40))
    stripes = np.sin(0.7 * (down * y + right * x))
    found = pooled_energies(stripes, np.ones(y.shape, bool), 9).mean(axis=(1, 2))
    assert [name for name, energy in zip(NAMES, found, strict=True) if energy < 0.01] == [
        f"energy {step} {along}" for step in (1, 2, 4)
    ]


def test_a_slope_has_no_energy_and_neither_has_flat_ground_beside_a_gap():
    y, x = np.indices((40, 40))
    assert not pooled_energies(3.0 * y - x, y >= 0, 5).any()
    gap = (y - 20) ** 2 + (x - 20) ** 2 < 30
    assert not pooled_energies(np.where(gap, np.nan, 8.0), ~gap, 5).any()


def test_a_pixel_is_the_same_in_any_window_with_or_without_gaps_elsewhere():
    image = np.random.default_rng(0).random((90, 100))
    valid = np.ones(image.shape, bool)
    valid[70:, 60:] = False
    whole, margin = pooled_energies(image, valid, 11), 2 * (REACH + 5)
    for top, left, bottom, right in ((3, 5, 50, 61), (41, 30, 90, 99)):
        part = pooled_energies(image[top:bottom, left:right], valid[top:bottom, left:right], 11)
        np.testing.assert_array_equal(part, whole[:, top : bottom - margin, left : right - margin])
