import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from imagery import collar, labels_of, noise, read_all, reasons, scene_of, valid_of, write
from numpy.testing import assert_array_equal
from rasterio.enums import ColorInterp

from isoseg.errors import DataError
from isoseg.io.arrays import ArrayScene

LOWEST = np.finfo(np.float32).min


def with_collar(fill, dtype="uint8", bands=4):
    values = (noise(bands) // 2 + 1).astype(dtype)
    values[:, collar()] = fill
    return values


@pytest.mark.parametrize(
    ("dtype", "fill", "tag"),
    [
        ("uint8", 0, 0),
        ("uint8", 255, 255),
        ("uint8", 0, None),
        ("int8", -128, -128),
        ("int16", 0, -32768),
        ("uint32", 2**32 - 1, 2**32 - 1),
        ("int64", -9999, -9999),
        ("float32", np.nan, None),
        ("float32", np.nan, np.nan),
        ("float32", np.inf, -9999),
        ("float32", -9999.9, -9999.9),
        ("float32", LOWEST, None),
        ("float32", LOWEST, -3.4e38),
        ("float32", -LOWEST, 3.4e38),
        ("float64", LOWEST, None),
        ("float64", np.finfo(float).min, -1.79e308),
    ],
)
def test_a_collar_is_left_out_however_it_is_marked(tmp_path, dtype, fill, tag):
    values = with_collar(fill, dtype)
    assert_array_equal(valid_of(write(tmp_path / "a.tif", values, nodata=tag)), ~collar())


@given(st.sampled_from(["uint8", "int16", "float32", "float64"]), st.integers(0, 5), st.integers(0, 99))
def test_nodata_agrees_with_gdals_masks(tmp_path_factory, dtype, tag, seed):
    values = (noise(3, (6, 7), seed=seed) % 6).astype(dtype)
    path = write(tmp_path_factory.getbasetemp() / "tagged.tif", values, nodata=tag)
    with rasterio.open(path) as file:
        assert_array_equal(valid_of(path, guess=False), file.read_masks().all(axis=0))


def test_float64_values_near_the_tag_are_data(tmp_path):
    values = 1e9 + noise(dtype="float64")
    assert valid_of(write(tmp_path / "a.tif", values, nodata=1e9)).all()


def test_guesses_are_announced_and_can_be_turned_off(tmp_path, caplog):
    zeros = write(tmp_path / "zeros.tif", with_collar(0))
    lowest = write(tmp_path / "lowest.tif", with_collar(LOWEST, "float32"))
    assert valid_of(zeros, guess=False).all() and valid_of(lowest, guess=False).all()
    assert not caplog.text
    scene_of(zeros)
    assert "taken for fill" in caplog.text
    assert "float32 minimum" in next(iter(reasons(scene_of(lowest))))


def test_zero_is_data_without_a_zero_corner_georeferencing_or_a_second_band(tmp_path):
    lake = noise()
    lake[:, 10:20, 10:20] = 0
    assert valid_of(write(tmp_path / "lake.tif", lake)).all()
    assert valid_of(write(tmp_path / "photo.tif", with_collar(0), crs=None, transform=None)).all()
    assert valid_of(write(tmp_path / "grey.tif", with_collar(0, bands=1))).all()


def test_zero_is_data_where_a_mask_already_hides_the_corner(tmp_path):
    values = with_collar(0)
    values[:, 30, 30] = 0
    assert_array_equal(valid_of(write(tmp_path / "a.tif", values, mask=~collar())), ~collar())


def test_zero_fill_is_found_for_one_band_a_crop_and_a_file_for_each_band(tmp_path):
    values = with_collar(0)
    values[0, 30, 30] = 0
    path = write(tmp_path / "a.tif", values)
    assert_array_equal(valid_of(path, bands=1), ~collar())
    assert_array_equal(valid_of(path, aoi=(500_050, 4_999_700, 500_300, 4_999_950)), ~collar()[5:30, 5:30])
    layers = [write(tmp_path / f"{index}.tif", band[None]) for index, band in enumerate(values)]
    assert_array_equal(valid_of(layers), ~collar())


def test_nodata_in_one_band_is_told_from_fill(tmp_path):
    values = with_collar(255)
    values[2, 30, :7] = 255
    scene = scene_of(write(tmp_path / "a.tif", values, nodata=255))
    assert reasons(scene) == {"fill or nodata": collar().sum(), "nodata in only some of the bands": 7}


def test_the_nodata_option_replaces_the_tag(tmp_path):
    values = with_collar(255)
    path = write(tmp_path / "a.tif", values, nodata=7)
    assert_array_equal(valid_of(path, nodata=255), ~collar())
    assert valid_of(path, nodata="nan").all() and valid_of(path, nodata=-9999).all()


@pytest.mark.parametrize("internal", [True, False])
def test_a_stored_mask_and_a_tag_both_count(tmp_path, internal):
    values = noise(dtype="int16")
    values[:, 30, 30] = -9999
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        scene = scene_of(write(tmp_path / "a.tif", values, mask=~collar(), nodata=-9999))
    assert_array_equal(read_all(scene).valid, ~collar() & (values[0] != -9999))
    assert len(scene.files) == 2 - internal


@pytest.mark.parametrize(
    ("bands", "position", "opaque"), [(2, 1, 255), (4, 3, 255), (6, 5, 65535), (5, 1, 255)]
)
def test_alpha_hides_wherever_it_lies(tmp_path, bands, position, opaque):
    values = noise(bands, dtype="uint16")
    values[position] = np.where(collar(), 0, opaque)
    values[position, 30] = 9
    colours = [ColorInterp.alpha if band == position else ColorInterp.undefined for band in range(bands)]
    scene = scene_of(write(tmp_path / "a.tif", values, attributes={"colorinterp": colours}))
    assert_array_equal(read_all(scene).values, np.delete(values, position, axis=0))
    assert_array_equal(read_all(scene).valid, ~collar())


def test_near_infrared_tagged_as_alpha_is_data_even_in_a_mostly_empty_frame(tmp_path, caplog):
    values = noise(shape=(200, 200))
    values[:, :150] = 0
    values[3, 170, 100] = 0
    path = write(tmp_path / "a.tif", values, photometric="rgb", alpha="yes")
    scene = scene_of(path)
    assert "tagged as alpha" in caplog.text
    assert labels_of(scene) == ["band 1", "band 2", "band 3", "band 4"]
    assert read_all(scene).valid.sum() == 50 * 200
    assert len(scene_of(path, guess=False).bands) == 3


def test_a_dead_band_is_dropped_but_one_with_a_single_value_is_not(tmp_path, caplog):
    values = noise(shape=(900, 900), dtype="int16")
    values[1:3] = -1
    values[2, 899, 3] = 5
    scene = scene_of(write(tmp_path / "a.tif", values, nodata=-1))
    assert labels_of(scene) == ["band 1", "band 3", "band 4"] and scene.bands.offered == 4
    assert "band 2" in caplog.text
    assert read_all(scene).valid.sum() == 1


def test_a_dead_band_that_a_model_needs_is_kept(tmp_path):
    values = noise()
    like = scene_of(ArrayScene(values, alpha=False)).bands
    values[1] = 0
    assert not valid_of(write(tmp_path / "a.tif", values, nodata=0), like=like).any()


def test_a_file_of_nothing_but_nodata_is_refused(tmp_path):
    with pytest.raises(DataError, match="no valid pixel"):
        scene_of(write(tmp_path / "a.tif", noise() * 0, nodata=0))


def test_a_time_series_keeps_its_gaps_as_nan(tmp_path):
    values = with_collar(-1, "int16")
    values[1, 30] = -1
    pixels = read_all(scene_of(write(tmp_path / "a.tif", values, nodata=-1), keep_gaps=True))
    assert pixels.values.dtype == np.float32
    assert_array_equal(pixels.values, np.where(values == -1, np.nan, values))
    assert_array_equal(pixels.valid, ~collar())


@pytest.mark.parametrize(("dtype", "fill", "bands"), [("int16", -32768, 4), ("float32", -9999, 1)])
def test_a_collar_of_a_usual_fill_value_needs_no_tag(tmp_path, dtype, fill, bands):
    path = write(tmp_path / "a.tif", with_collar(fill, dtype, bands))
    assert_array_equal(valid_of(path), ~collar())
    assert valid_of(path, guess=False).all()


def test_white_corners_are_data_with_a_note(tmp_path, caplog):
    values = with_collar(255, bands=3)
    values[:, -1, -1] = 255
    assert valid_of(write(tmp_path / "a.tif", values)).all()
    assert "`nodata` 255" in caplog.text
