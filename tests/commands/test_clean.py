import numpy as np
import pytest
import rasterio
from making import read, write
from numpy.testing import assert_array_equal

import isoseg
from isoseg.errors import DataError
from isoseg.postprocess import majority, median, sieve

NOISE = np.random.default_rng(0).integers(0, 4, (60, 70))


@pytest.mark.parametrize(
    ("values", "nodata"),
    [
        (np.int16([-5, 0, 300, -9999]), -9999),
        (np.uint8([0, 1, 2, 255]), None),
        (np.uint32([7, 9, 2**31, 0]), 0),
    ],
)
def test_type_values_and_nodata_are_kept(values, nodata, tmp_path):
    labels = values[NOISE]
    result = isoseg.clean(write(tmp_path / "in.tif", labels, nodata=nodata), tmp_path / "out.tif")
    with rasterio.open(result.path) as cleaned:
        assert (cleaned.dtypes[0], cleaned.nodata) == (values.dtype.name, nodata)
        assert_array_equal(cleaned.read(1), sieve(majority(labels, 3, nodata=nodata), 10, nodata=nodata))
    assert sum(item.pixels for item in result.classes) == np.sum(labels != nodata)


def test_only_the_step_asked_for_runs(tmp_path):
    labels = NOISE.astype(np.uint8)
    source = write(tmp_path / "in.tif", labels)
    assert_array_equal(
        read(isoseg.clean(source, tmp_path / "a.tif", min_area="0.45ha").path), sieve(labels, 5)
    )
    smoothed = isoseg.clean(source, tmp_path / "b.tif", smooth=5, smooth_method="median")
    assert_array_equal(read(smoothed.path), median(labels, 5))


def test_a_stored_mask_is_kept_and_not_crossed(tmp_path):
    labels, valid = NOISE.astype(np.uint8), NOISE.T.reshape(NOISE.shape) > 0
    with rasterio.open(write(tmp_path / "in.tif", labels), "r+") as raster:
        raster.write_mask(valid)
    with rasterio.open(isoseg.clean(tmp_path / "in.tif", tmp_path / "out.tif", smooth=3).path) as cleaned:
        assert_array_equal(cleaned.read_masks(1) > 0, valid)
        assert_array_equal(cleaned.read(1), majority(labels, 3, mask=valid))


def test_another_programs_palette_and_names_are_kept(tmp_path):
    palette = {
        0: (1, 2, 3, 255),
        1: (200, 0, 0, 255),
        2: (0, 90, 0, 255),
        3: (9, 9, 250, 255),
        77: (5, 5, 5, 255),
    }
    with rasterio.open(write(tmp_path / "in.tif", NOISE.astype(np.uint8)), "r+") as raster:
        raster.write_colormap(1, palette)
    categories = "".join(
        f"<Category>{name}</Category>" for name in ("bare", "&lt;b&gt;R&amp;D", "森林", "water")
    )
    (tmp_path / "in.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1"><CategoryNames>{categories}'
        "</CategoryNames></PAMRasterBand></PAMDataset>",
        encoding="utf-8",
    )
    isoseg.clean(tmp_path / "in.tif", tmp_path / "once.tif", min_area=2)
    (tmp_path / "once.qml").unlink()
    result = isoseg.clean(tmp_path / "once.tif", tmp_path / "twice.tif", min_area=2)
    assert [item.name for item in result.classes] == ["bare", "<b>R&D", "森林", "water"]
    with rasterio.open(result.path) as cleaned:
        assert palette.items() <= cleaned.colormap(1).items()


def test_imagery_is_not_taken_for_a_map(olinda, tmp_path):
    with pytest.raises(DataError, match="6 bands"):
        isoseg.clean(olinda, tmp_path / "out.tif")
