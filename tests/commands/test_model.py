import json

import numpy as np
import pytest
import rasterio
from making import read, write
from numpy.testing import assert_array_equal

import isoseg
from isoseg.errors import DataError


@pytest.fixture(scope="module")
def model(olinda):
    return isoseg.fit(olinda, classes=5)


def test_a_model_is_unchanged_by_saving_and_loading(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert isoseg.Model.load(tmp_path / "model.json").to_dict() == model.to_dict()
    with pytest.raises(ValueError, match="read-only"):
        model.centres[0, 0] = 1


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"version": 2}, "newer isoseg"),
        ({"format": "other"}, "not an isoseg model"),
        ({"centres": [[1, 2]]}, "damaged"),
        ({"means": None}, "damaged"),
        ({"bands": []}, "damaged"),
        ({"rule": "likelihood"}, "damaged"),
        ({"features": {}}, "damaged"),
        ({"cleanup": {"smooth": 4}}, "damaged"),
        ({"class_of_cluster": [1, 2, 3, 4, 900]}, "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_named_as_such(model, change, says, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(model.to_dict() | change))
    with pytest.raises(DataError, match=says):
        isoseg.Model.load(tmp_path / "model.json")


def test_a_cut_off_model_is_refused_by_predict_and_info(command, model, olinda, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(model.to_dict())[:500])
    for words in ("info", path), ("predict", olinda, "--model", path, "-o", tmp_path / "map.tif"):
        status, _, error = command(*words)
        assert (status, "damaged" in error) == (1, True)


def test_other_bands_are_refused(model, olinda, tmp_path):
    with pytest.raises(DataError, match=r"4 bands.*6|6 bands.*4"):
        isoseg.predict(
            write(tmp_path / "four.tif", read(olinda, [1, 2, 3, 4])), tmp_path / "map.tif", model=model
        )


@pytest.mark.parametrize("factors", [[1 / 255] * 6, [100] * 6, [1, 1, 1, 1 / 255, 1, 1]])
def test_other_units_are_refused_with_the_band_and_the_way_out(command, model, olinda, factors, tmp_path):
    model.save(tmp_path / "model.json")
    other = write(tmp_path / "other.tif", read(olinda, None) * np.float32(factors)[:, None, None])
    words = "predict", other, "--model", tmp_path / "model.json", "-o", tmp_path / "map.tif"
    status, _, error = command(*words)
    assert status == 1
    assert f"band {np.argmax(np.not_equal(factors, 1)) + 1} " in error
    assert "--no-range-check" in error
    assert command(*words, "--no-range-check")[0] == 0


def test_a_scale_tag_brings_a_scene_to_the_models_units(model, olinda, tmp_path):
    with rasterio.open(
        write(tmp_path / "scaled.tif", read(olinda, None).astype(np.uint16) * 4), "r+"
    ) as raster:
        raster.scales = [0.25] * 6
    maps = (
        isoseg.predict(path, tmp_path / f"{path.stem}_map.tif", model=model)
        for path in (olinda, tmp_path / "scaled.tif")
    )
    assert_array_equal(*(read(result.path) for result in maps))


def test_a_class_absent_from_a_scene_keeps_its_row(model, olinda, tmp_path, caplog):
    inland = write(tmp_path / "inland.tif", read(olinda, None)[:, :100, :100])
    result = isoseg.predict(inland, tmp_path / "map.tif", model=model)
    assert [item.value for item in result.classes] == [1, 2, 3, 4, 5]
    assert min(item.pixels for item in result.classes) == 0
    assert "stays in its legend" in caplog.text


def test_an_offset_that_stays_within_each_bands_range_is_refused(tmp_path):
    covers = np.uint16([[200, 3000, 400], [3000, 300, 200], [400, 400, 3000]])
    noise = np.random.default_rng(0).integers(0, 100, (3, 60, 90), np.uint16)
    values = covers.T.repeat(30, axis=1)[:, None] + noise
    model = isoseg.fit(write(tmp_path / "a.tif", values), classes=3, preset="spectral")
    shifted = write(tmp_path / "b.tif", values[:, :, :30] + np.uint16([1000, 0, 1000])[:, None, None])
    with pytest.raises(DataError, match="unlike all the model's classes"):
        isoseg.predict(shifted, tmp_path / "map.tif", model=model)


def test_scenes_in_different_units_cannot_share_a_model(olinda, tmp_path):
    reflectance = write(tmp_path / "reflectance.tif", read(olinda, None) / np.float32(255))
    with pytest.raises(DataError, match="same units"):
        isoseg.classify([olinda, reflectance], tmp_path / "maps", each=True)


def test_starting_centres_in_other_units_are_refused(olinda, tmp_path):
    reflectance = write(tmp_path / "reflectance.tif", read(olinda, None) / np.float32(255))
    with pytest.raises(DataError, match="in those units"):
        isoseg.fit(reflectance, preset="spectral", init=[[8000] * 6, [12000] * 6])
