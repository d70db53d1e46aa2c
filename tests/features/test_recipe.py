"""What holds for every recipe."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from isoseg.errors import DataError, OptionError
from isoseg.features import Recipe, fit_recipe

EVERYTHING = {"index": "4:3", "texture": (3, 21), "clip": 0.5, "transform": "yeo-johnson", "denoise": 9}
PATTERNS = {"preset": "texture", "energy": 9, "denoise": 3, "texture": 5}
OPTIONS = [{}, {"preset": "spectral"}, {"preset": "spectral", "texture": 5}, EVERYTHING, PATTERNS]
each_recipe = pytest.mark.parametrize(
    "options", OPTIONS, ids=["landcover", "spectral", "texture", "all", "energy"]
)


def cut(patch, rows, cols):
    return patch._replace(values=patch.values[:, rows, cols].copy(), valid=patch.valid[rows, cols].copy())


@pytest.fixture(scope="module")
def holed(fit, coast):
    rng = np.random.default_rng(0)
    valid = rng.random(coast.shape[1:]) > 0.002
    valid[40:50, 60:] = False
    return [fit(coast + rng.random(coast.shape), valid, **options) for options in OPTIONS]


@given(st.integers(0, 69), st.integers(0, 89), st.integers(1, 70), st.integers(1, 90))
def test_a_pixel_has_the_same_bits_in_any_patch(holed, top, left, height, width):
    for whole in holed:
        margin = 2 * whole.recipe.halo
        part = cut(whole.patch, slice(top, top + height + margin), slice(left, left + width + margin))
        expected = whole.features[:, top : top + height, left : left + width]
        assert whole.recipe.compute(part, whole.bands).tobytes() == expected.tobytes()


def test_a_patch_of_many_strips_has_no_seams(holed):
    whole = holed[0]
    wide = whole.patch._replace(values=np.tile(whole.patch.values, 30), valid=np.tile(whole.patch.valid, 30))
    assert_array_equal(whole.recipe.compute(wide, whole.bands)[:, :, -90:], whole.features)


@pytest.mark.parametrize("junk", [np.nan, -np.inf, 1e300, 0])
def test_invalid_pixels_count_for_nothing(holed, junk):
    for clean in holed:
        patch = clean.patch._replace(values=np.where(clean.patch.valid, clean.patch.values, junk))
        core = slice(clean.recipe.halo, -clean.recipe.halo or None)
        assert fit_recipe(clean.options, clean.bands, [(patch, patch.valid[core, core])]) == clean.recipe
        assert_array_equal(clean.recipe.compute(patch, clean.bands), clean.features)


@each_recipe
def test_the_fit_does_not_depend_on_how_the_sample_is_divided(fit, coast, options):
    whole = fit(np.tile(coast, (1, 3, 2)), **options)
    parts = [
        (
            cut(whole.patch, slice(top, bottom + 2 * whole.recipe.halo), slice(None)),
            np.ones((bottom - top, 180), bool),
        )
        for top, bottom in [(0, 1), (1, 34), (34, 210)]
    ]
    assert fit_recipe(whole.options, whole.bands, parts) == whole.recipe


@each_recipe
@pytest.mark.parametrize("dtype", ["u1", "f4", ">f8"])
def test_the_stored_type_does_not_matter(fit, coast, options, dtype):
    assert_array_equal(fit(coast.astype(dtype), **options).features, fit(coast, **options).features)


@pytest.mark.parametrize("options", OPTIONS[:3])
@pytest.mark.parametrize(
    ("gain", "offset"),
    [(1e-20, 0), (1e20, 0), (1 / 64, 1e9), ([1, 1e-4, 50, 3, 1e6, 1], [0, -9, 7e3, 0, 0, 1])],
)
def test_units_do_not_matter(fit, coast, options, gain, offset):
    changed = (coast.T * gain + offset).T
    assert_allclose(fit(changed, **options).features, fit(coast, **options).features, atol=2e-3)


@each_recipe
def test_applies_to_a_scene_stored_in_other_units(fit, coast, options):
    fitted = fit(coast, **options)
    bands = replace(
        fitted.bands, used=tuple(replace(b, scale=0.25, offset=-250.0) for b in fitted.bands.used)
    )
    patch = fitted.patch._replace(values=fitted.patch.values * 4 + 1000)
    assert_allclose(fitted.recipe.compute(patch, bands), fitted.features, atol=1e-5)


@each_recipe
def test_a_constant_band_has_no_effect(fit, coast, options):
    features = fit(np.concatenate([coast, np.full_like(coast[:1], 7.3)]), **options).features
    assert_array_equal(features[features.any(axis=(1, 2))], fit(coast, **options).features)


def test_duplicated_bands_add_no_components(fit, coast):
    assert len(fit(coast[[0, 3, 3, 0]], whiten=1).features) == 2


@each_recipe
@pytest.mark.parametrize("shape", [(6, 1, 1), (6, 1, 2), (6, 9, 1)])
def test_tiny_scenes_keep_distinct_pixels_apart(fit, options, shape):
    table = fit(np.random.default_rng(0).random(shape) + 1, **options).table
    assert len(np.unique(table, axis=0)) == len(table)


def test_one_band_keeps_its_order(fit, coast):
    table = fit(coast[3:4], denoise=0).table
    assert (np.diff(table[coast[3].argsort(axis=None), 0]) >= 0).all()


@each_recipe
@pytest.mark.parametrize("hot", [65535, 1e30, -1e300])
@pytest.mark.parametrize("bands", [slice(3, 4), slice(None)])
def test_a_hot_pixel_changes_nothing_far_from_it(fit, coast, options, hot, bands):
    spoiled = coast.copy()
    spoiled[bands, 5, 5] = hot
    features, expected = fit(spoiled, **options).features, fit(coast, **options).features
    assert abs(features - expected)[:, 20:].mean(axis=(1, 2)).max() < 0.15
    assert np.isfinite(np.square(features).sum(axis=0)).all()


def test_a_hot_pixel_does_not_flatten_a_band_that_is_nearly_constant(fit):
    values = np.zeros((1, 100, 100))
    values[0, 0, :50], values[0, 9, 9] = 1, 1e30
    assert fit(values, preset="spectral").features[0, 0, 0] > 10


def test_unscaled_values_far_from_zero_stay_apart(fit, coast):
    table = fit(coast / 64 + 1e9, preset="spectral", scaling="none").table
    assert_allclose(table - table[0], (coast.reshape(6, -1).T - coast[:, 0, 0]) / 64, atol=1e-5)


def test_values_that_cannot_be_held_are_refused(fit, coast):
    with pytest.raises(DataError, match="`scaling`"):
        fit(coast * 1e20, preset="spectral", scaling="none")
    with pytest.raises(DataError, match="`nodata`"):
        fit(np.where(coast[3] < 20, np.finfo(float).min, coast))


def test_from_bands_gives_the_features_of_uniform_ground(fit, coast):
    values = coast.copy()
    values[:, :20, :20] = coast[:, 60:61, 80:81]
    fitted = fit(values, units={"scale": 0.5}, index="ndvi")
    assert_allclose(fitted.recipe.from_bands([coast[:, 60, 80] * 0.5]), [fitted.features[:, 5, 5]], atol=1e-5)
    with pytest.raises(OptionError, match="6 values"):
        fitted.recipe.from_bands([[1, 2]])
    with pytest.raises(OptionError, match="texture"):
        fit(coast, texture=3).recipe.from_bands([coast[:, 0, 0]])


def test_survives_json_and_pickle(holed):
    for recipe in (fitted.recipe for fitted in holed):
        assert Recipe.from_dict(json.loads(json.dumps(recipe.to_dict(), allow_nan=False))) == recipe
        assert pickle.loads(pickle.dumps(recipe)) == recipe


STORED = {
    "names": ["component 1", "1:2", "texture 3"],
    "stretches": [
        {"before": {"centre": 1, "gain": 0.5}, "curve": "log", "after": {"gain": 2}},
        {"before": {}, "high": 2},
    ],
    "projection": [[1, -1]],
    "taper": {"centres": [0.5], "joint_knee": 2, "own_knee": 3},
    "indices": [{"first": 0, "second": 1, "scale": {"gain": 10}}],
    "denoise": {"strides": [1], "radius": 1},
    "textures": [
        {"terms": [{"band": 0, "low": 0, "high": 9, "scale": {}}], "sizes": [3], "scales": [{"centre": 4}]}
    ],
}


def test_the_stored_format_keeps_its_meaning(fit):
    ground = fit(np.tile([[[7.0]], [[3.0]]], (1, 2, 2)), denoise=3)
    component = 3 * np.log1p(2 * np.log1p((2 * np.log1p(3) - 2 - 0.5) / 2) / 3)
    features = Recipe.from_dict(STORED).compute(ground.patch, ground.bands)
    assert_allclose(features[:, 0, 0], [component, 4, -4], rtol=1e-5)


@pytest.mark.parametrize(
    "damage",
    [
        {"names": ["too few"]},
        {"names": "abc"},
        {"stretches": []},
        {"stretches": [{"before": {}, "curve": "sqrt"}] * 2},
        {"stretches": [{}, {}]},
        {"projection": [[1]]},
        {"projection": [[1, float("nan")]]},
        {"projection": [[1, 10**400]]},
        {"projection": [[1, "2"]]},
        {"taper": {"centres": [], "joint_knee": 1, "own_knee": 1}},
        {"taper": {"centres": [0], "joint_knee": 0, "own_knee": 1}},
        {"indices": [{"first": 0, "second": 2}]},
        {"indices": [{"first": 0, "second": 1.0}]},
        {"denoise": {"strides": [], "radius": 1}},
        {"denoise": {"strides": [-1], "radius": 1}},
        {"denoise": {"strides": [1], "radius": 1e-300}},
        {"textures": [STORED["textures"][0] | {"sizes": [4]}]},
        {"unknown step": 1},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_damage_is_noticed(damage):
    with pytest.raises((KeyError, TypeError, ValueError), match=r"\w"):
        Recipe.from_dict(STORED | damage)
