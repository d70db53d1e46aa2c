"""The photo and texture presets, from pixels to labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from skimage.color import rgb2lab
from skimage.measure import label
from sklearn.metrics import adjusted_rand_score

import isoseg
from isoseg.bands import Band, BandSet
from isoseg.errors import DataError, OptionError
from isoseg.features import Recipe, fit_recipe

RECIPES = [
    {"preset": "photo", "position": 0.5, "denoise": 5},
    {"preset": "photo", "regions": 5},
    {"preset": "texture"},
]


@pytest.fixture(scope="module")
def rgb(photo):
    return np.array(Image.open(photo).resize((240, 160)))


@pytest.fixture(scope="module")
def planes(rgb):
    return np.moveaxis(rgb, 2, 0).copy()


def test_photo_features_are_lab_with_colour_doubled(fit, planes):
    found = fit(planes, preset="photo", scaling="none")
    difference = found.features / np.reshape([1, 2, 2], (3, 1, 1)) - rgb2lab(planes, channel_axis=0)
    assert found.recipe.names == ("L", "a", "b")
    assert np.ptp(difference, axis=(1, 2)).max() < 0.02


@pytest.mark.parametrize(("gain", "dtype"), [(257, "u2"), (16, "u2"), (1 / 255, "f4"), (1, "f8")])
def test_colour_does_not_depend_on_the_type_or_its_range(fit, planes, gain, dtype):
    rescaled = (planes.astype(float) * gain).astype(dtype)
    assert_allclose(fit(rescaled, preset="photo").features, fit(planes, preset="photo").features, atol=1e-4)


def test_named_bands_may_come_in_any_order(fit, planes):
    plain = fit(planes, preset="photo")
    bands = BandSet(
        tuple(Band(i + 1, common_name=name) for i, name in enumerate(["green", "blue", "red"])), 3
    )
    patch = plain.patch._replace(values=planes[[1, 2, 0]])
    assert_array_equal(
        fit_recipe(plain.options, bands, [(patch, patch.valid)]).compute(patch, bands), plain.features
    )


@pytest.mark.parametrize("count", [1, 2, 6])
def test_other_than_three_bands_are_only_standardised(fit, coast, count):
    table = fit(coast[:count], preset="photo").table
    assert_allclose(table, fit(coast[:count], preset="spectral").table)


def test_lab_channels_take_weights_and_indices_see_the_bands(fit, planes):
    plain, found = fit(planes, preset="photo"), fit(planes, preset="photo", weights="L=0,b=3", index="1:2")
    assert_allclose(found.table[:, :3], plain.table * [0, 1, 3], atol=1e-5)
    assert_allclose(found.table[:, 3], fit(planes, preset="spectral", index="1:2").table[:, 3], atol=0.01)


def test_position_at_one_weighs_as_much_as_the_rest(rgb, tmp_path):
    Image.fromarray(rgb[:, :160]).save(tmp_path / "square.png")
    table, names, _ = isoseg.load_features(tmp_path / "square.png", preset="photo", position=1)
    assert names[3:] == ["row", "column"]
    assert_allclose(table[:, 3:].var(axis=0).sum(), table[:, :3].var(axis=0).sum(), rtol=0.02)
    assert_allclose(table[:, 3:] / table[-1, 3] * 159, np.indices((160, 160)).reshape(2, -1).T, atol=1e-3)


@pytest.mark.parametrize("keywords", [{"transform": "lab", "position": 2}, {"preset": "texture"}])
def test_the_steps_survive_storage(fit, planes, keywords):
    recipe = fit(planes, **keywords).recipe
    assert Recipe.from_dict(recipe.to_dict()) == recipe


def test_weights_beside_energy_are_refused(rgb):
    with pytest.raises(OptionError, match="`energy` weighs"):
        isoseg.segment(rgb, preset="texture", weights="1=2")


@pytest.mark.parametrize("keywords", RECIPES)
def test_labels_owe_nothing_to_tiles_or_to_masked_pixels(rgb, keywords):
    valid = np.hypot(*(np.indices(rgb.shape[:2]) - 60)) > 20
    spoilt = np.where(valid[..., None], rgb, 255 - rgb)
    expected = isoseg.segment(rgb, mask=valid, threads=1, **keywords)
    assert_array_equal(expected > 0, valid)
    assert_array_equal(isoseg.segment(spoilt, mask=valid, tile_size=64, threads=2, **keywords), expected)


@pytest.mark.parametrize("keywords", RECIPES)
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 9, 3), (7, 5)])
@pytest.mark.parametrize("level", [0, -3, 200])
def test_tiny_flat_pictures_are_labelled(keywords, shape, level):
    assert isoseg.segment(np.full(shape, level), **keywords).all()


def test_a_photo_falls_into_as_many_connected_regions_as_asked(rgb):
    regions = isoseg.segment(rgb, regions=8, downsample=2)
    assert regions.max() == label(regions).max() == 8


@pytest.mark.parametrize("turns", [0, 1])
def test_textures_of_equal_mean_and_spread_are_told_apart(turns):
    y, x = np.indices((512, 512))
    truth = np.where(y < 190 + 30 * np.sin(x / 60), 0, 1 + (x > 256))
    textures = [np.rot90(load(), turns) for load in (data.grass, data.brick, data.gravel)]
    mosaic = np.choose(truth, [(each - each.mean()) / each.std() for each in textures])
    labels = isoseg.segment(mosaic, preset="texture", classes=3)
    assert adjusted_rand_score(truth.ravel(), labels.ravel()) > 0.88


@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_a_pillow_image_is_segmented_by_its_colours(rgb, mode):
    picture = Image.fromarray(rgb).convert(mode)
    assert_array_equal(isoseg.segment(picture), isoseg.segment(np.array(picture.convert("RGB"))))


def test_bands_first_is_not_mistaken_for_a_thin_picture(planes):
    with pytest.raises(DataError, match="channel_axis=0"):
        isoseg.segment(planes)


def test_flat_colours_stay_exact():
    stripes = np.tile(np.uint8([[10, 10, 10], [30, 20, 10], [200, 200, 250]]), (40, 20, 1))
    labels = isoseg.segment(stripes, preset="landcover", smooth=0, min_area=0)
    assert adjusted_rand_score(labels.ravel(), stripes[..., 0].ravel()) == 1
