"""Labels depend on pixel values, validity, options and seed alone."""

import numpy as np
import pytest
from making import read, tiled, write
from numpy.testing import assert_array_equal

import isoseg

RECIPES = {
    "landcover": {},
    "spectral": {"preset": "spectral"},
    "textured": {"texture": 5, "smooth": 5, "smooth_method": "median", "min_area": 60, "connectivity": 4},
    "photo": {"preset": "photo", "bands": "3,2,1"},
    "texture": {"preset": "texture", "bands": 4},
    "likelihood": {"labelling": "likelihood", "smooth": 3, "downsample": 9},
}


@pytest.fixture(scope="module", params=RECIPES)
def reference(request, scene, tmp_path_factory):
    options = {"classes": 7, **RECIPES[request.param]}
    result = isoseg.classify(scene, tmp_path_factory.mktemp("map") / "map.tif", **options)
    return options, result.model, read(result.path)


@pytest.mark.parametrize(
    "running",
    [{"threads": 1, "tile_size": 97}, {"threads": 5, "tile_size": 2000}, {"memory": "400M"}],
    ids=str,
)
def test_any_way_of_running(reference, scene, running, tmp_path):
    options, _, expected = reference
    assert_array_equal(
        read(isoseg.classify(scene, tmp_path / "map.tif", **options, **running).path), expected
    )


@pytest.mark.parametrize("layout", [{}, {"interleave": "band", **tiled(48)}], ids=["strips", "small tiles"])
def test_any_file_layout(reference, scene, layout, tmp_path):
    options, _, expected = reference
    copy = write(tmp_path / "copy.tif", read(scene, None), nodata=0, **layout)
    assert_array_equal(read(isoseg.classify(copy, tmp_path / "map.tif", **options).path), expected)


def test_through_a_saved_model(reference, scene, tmp_path):
    _, model, expected = reference
    model.save(tmp_path / "model.json")
    result = isoseg.predict(scene, tmp_path / "map.tif", model=tmp_path / "model.json", tile_size=300)
    assert_array_equal(read(result.path), expected)


def test_tiled_cleanup_equals_the_filters_on_the_whole_map(scene, tmp_path):
    model = isoseg.fit(scene, classes=9, preset="spectral")
    raw = read(isoseg.predict(scene, tmp_path / "raw.tif", model=model).path)
    for min_area in 30, 40_000:
        expected = isoseg.postprocess.sieve(isoseg.postprocess.majority(raw, 3, nodata=0), min_area, nodata=0)
        options = {"smooth": 3, "min_area": min_area, "overwrite": True}
        assert_array_equal(
            read(isoseg.predict(scene, tmp_path / "a.tif", model=model, **options).path), expected
        )
        assert_array_equal(
            read(isoseg.clean(tmp_path / "raw.tif", tmp_path / "b.tif", **options).path), expected
        )


def test_spectral_labels_are_the_nearest_centres_of_the_public_features(scene, tmp_path):
    from scipy.spatial.distance import cdist

    result = isoseg.classify(scene, tmp_path / "map.tif", classes=5, preset="spectral")
    table, names, valid = isoseg.load_features(scene, preset="spectral")
    assert len(names) == table.shape[1] == 6
    assert_array_equal(valid, read(scene) > 0)
    assert np.mean(cdist(table, result.model.centres).argmin(axis=1) + 1 != read(result.path)[valid]) < 1e-5


def test_an_array_is_segmented_as_its_file_is(photo, tmp_path):
    rgb = read(photo, None)
    expected = read(isoseg.classify(photo, tmp_path / "map.png", preset="photo", regions=6).path)
    assert_array_equal(isoseg.segment(np.moveaxis(rgb, 0, -1), regions=6), expected)
    assert_array_equal(isoseg.segment(rgb, regions=6, channel_axis=0), expected)
