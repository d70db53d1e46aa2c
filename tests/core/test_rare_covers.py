import numpy as np
import pytest
import rasterio
from scipy.spatial.distance import cdist

import isoseg
from isoseg.core import isodata, nearest
from isoseg.options.clustering import IsodataOptions

PATCH = np.s_[40:65, 100:125]  # 0.5% of the sample scene.
SPECTRA = {  # In standard deviations of each band.
    "darker than water": (-3.3, -3.9, -3.2, -2.1, -2.3, -3.0),
    "dark in the infrared": (-0.2, -0.7, -1.9, -4.4, -3.2, -4.6),
    "among the brightest": (7.2, 7.3, 6.0, 2.8, 3.0, 3.2),
    "beyond the brightest": (20, 20, 20, 20, 20, 20),
    "an odd colour": (3.1, -2.9, 3.2, -0.6, 1.3, 1.5),
}


@pytest.fixture(scope="module")
def bands(olinda, pixels):
    with rasterio.open(olinda) as scene:
        return pixels.T.reshape(-1, *scene.shape)


def planted(bands, spectrum, seed):
    image = bands.copy()
    image[:, *PATCH] = np.random.default_rng(seed).normal(spectrum, 0.1, (25, 25, 6)).T
    return image


def recall_and_purity(labels, cover):
    own = labels == np.bincount(labels[cover].ravel()).argmax()
    return own[cover].mean(), own[cover].sum() / own.sum()


@pytest.mark.parametrize("preset", ["landcover", "spectral"])
@pytest.mark.parametrize("name", SPECTRA)
def test_a_distinct_cover_has_a_class_to_itself(bands, name, preset):
    found = 0
    for seed in range(10):
        image = planted(bands, SPECTRA[name], seed)
        labels = isoseg.segment(image, channel_axis=0, preset=preset, classes=8, seed=seed, threads=1)
        recall, purity = recall_and_purity(labels, PATCH)
        found += recall > 0.95 and purity > 0.9
    assert found >= 9


def test_likelihood_keeps_a_cover_whose_centre_has_left_its_mean(bands):
    image = planted(bands, SPECTRA["among the brightest"], 0)
    labels = isoseg.segment(image, channel_axis=0, preset="landcover", classes=8, labelling="likelihood")
    assert min(recall_and_purity(labels, PATCH)) > 0.9


@pytest.mark.parametrize("preset", ["landcover", "spectral"])
def test_a_real_lake_has_a_class(bands, preset):
    """The land of the sample scene, and only a small square of its sea."""
    land, lake = bands[3] > -0.5, np.s_[320:342, 320:342]
    assert not land[lake].any()
    land[lake] = True
    for seed in range(5):
        labels = isoseg.segment(bands, channel_axis=0, mask=land, preset=preset, classes=8, seed=seed)
        assert min(recall_and_purity(labels, lake)) > 0.9


def test_a_centre_leaves_its_mean_only_to_shed_strays():
    rng = np.random.default_rng(0)
    bulk, cover = rng.normal(size=(20_000, 2)), rng.normal((6, 0), 0.05, (100, 2))
    strays = rng.uniform((3.5, -2), (4.5, 2), (40, 2))
    shifts = []
    for X in np.vstack([cover, bulk.clip(-3, 3)]), np.vstack([cover, bulk, strays]):
        result = isodata(X, IsodataOptions(classes=4), outliers=True, rare_groups=True)
        labels = nearest(X.T, result.centres)
        assert min(recall_and_purity(labels, np.s_[:100])) > 0.95
        assert np.array_equal(result.sizes, np.bincount(labels))
        shifts.append(cdist([cover.mean(axis=0)], result.centres).min())
    assert shifts[0] < 0.05 < 1 < shifts[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [5, 6, 7])
def test_a_rare_cover_is_divided_if_nothing_else_can_be(classes):
    rows = np.array([[0, 0], [5, 0], [0, 5], [40, 40], [40, 41], [41, 40], [41, 41]], float)
    X = rows.repeat([2000, 2000, 2000, 20, 20, 20, 20], axis=0)
    result = isodata(X, IsodataOptions(classes=classes), outliers=True, rare_groups=True)
    assert len(result.centres) == classes
