import numpy as np
import pytest
import rasterio

import isoseg
from isoseg.options.classify import ModelOptions
from isoseg.options.features import FeatureOptions
from isoseg.options.presets import PRESETS, resolve


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_decides_every_feature_option_and_names_only_real_ones(preset):
    resolved = resolve(ModelOptions(preset=preset))
    assert PRESETS[preset].keys() <= resolved.specs().keys()
    assert None not in vars(FeatureOptions.of(resolved)).values()
    assert resolve(resolved) == resolved


def test_what_the_user_gives_wins_even_if_it_is_zero():
    resolved = resolve(ModelOptions(denoise=0, min_area=0, classes=3))
    assert (resolved.preset, resolved.transform) == ("landcover", "log")
    assert (resolved.denoise, resolved.min_area, resolved.classes) == (0, 0, 3)


def test_the_classic_algorithm_gets_plain_bands(fit, coast):
    options = FeatureOptions.of(resolve(ModelOptions(algorithm="classic", classes=4)))
    np.testing.assert_array_equal(fit(coast, **vars(options)).features, coast)


def classified(values, folder, **options):
    profile = {
        "count": len(values),
        "height": values.shape[1],
        "width": values.shape[2],
        "dtype": values.dtype,
    }
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 0, 0, -30, 0)}
    with rasterio.open(folder / "scene.tif", "w", "GTiff", **profile, **grid) as scene:
        scene.write(values)
    isoseg.classify(folder / "scene.tif", folder / "map.tif", **options)
    with rasterio.open(folder / "map.tif") as labels:
        return labels.read(1)


def winding(shape):
    river, along = np.zeros(shape, bool), np.arange(0, shape[1], 0.05)
    river[(shape[0] * (0.5 + 0.3 * np.sin(along / 11))).astype(int), along.astype(int)] = True
    return river


def share_intact(labels, river):
    """Of the river's pixels, those in a class that is mostly river."""
    own = np.bincount(labels[river], minlength=256) > np.bincount(labels[~river], minlength=256)
    return own[labels[river]].mean()


@pytest.mark.parametrize("classes", [None, 4, 8, 16])
def test_a_river_one_pixel_wide_survives_in_a_real_scene(olinda, tmp_path, classes):
    with rasterio.open(olinda) as source:
        values = source.read(window=((0, 200), (0, 200)))
    river = winding(values.shape[1:])
    values[:, river] = np.random.default_rng(0).normal([75, 65, 55, 16, 14, 12], 2.5, (river.sum(), 6)).T
    assert share_intact(classified(values, tmp_path, classes=classes), river) >= 0.9


@pytest.mark.parametrize("classes", [None, 3, 6, 12])
@pytest.mark.parametrize("noise", [0, 10, 100])
def test_a_river_one_pixel_wide_survives_between_flat_fields(tmp_path, classes, noise):
    cover = np.tile(np.arange(160) // 80, (160, 1))
    cover[winding(cover.shape)] = 2
    spectra = np.array([[900, 1200, 1000, 3500], [1500, 1800, 2200, 2800], [900, 800, 600, 500]])
    values = np.moveaxis(np.random.default_rng(0).normal(spectra[cover], noise), 2, 0).astype(np.uint16)
    assert share_intact(classified(values, tmp_path, classes=classes), cover == 2) >= 0.9
