import numpy as np
from skimage.color import rgb2lab

from isoseg.features.colour import lab

RGB = np.random.default_rng(0).random((3, 5000), np.float32) ** 2


def test_lab_equals_scikit_image():
    np.testing.assert_allclose(lab(RGB), rgb2lab(RGB, channel_axis=0), atol=0.01)


def test_greys_have_no_colour_at_all():
    assert not lab(RGB[[0, 0, 0]])[1:].any()


def test_a_pixel_does_not_depend_on_its_place():
    alone = np.hstack([lab(RGB[:, [at]].copy()) for at in range(200)])
    np.testing.assert_array_equal(alone, lab(RGB)[:, :200])


def test_wild_values_give_finite_colours():
    wild = np.array([[np.nan, -1, np.inf, 3e38], [0, 0, 0, 1], [0, 0, 0, 1]], np.float32)
    assert np.isfinite(lab(wild)).all()
    np.testing.assert_allclose(lab(wild)[:, :2], 0, atol=1e-5)
