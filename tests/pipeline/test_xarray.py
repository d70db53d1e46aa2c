import dask
import numpy as np
import pytest
import rioxarray
from hypothesis import given, settings
from hypothesis import strategies as st
from making import grown, read, write
from numpy.testing import assert_array_equal

import isoseg
from isoseg.errors import DataError, OptionError

NAMES = ["blue", "green", "red", "nir", "swir16", "swir22"]
OPTIONS = {"classes": 6, "texture": 3, "smooth": 3, "min_area": 12}


@pytest.fixture(scope="module")
def small(olinda, tmp_path_factory):
    """Its collar is untagged, so only a look at the corners shows that it is fill."""
    folder = tmp_path_factory.mktemp("small")
    path = write(folder / "scene.tif", grown(olinda, (90, 120)))
    result = isoseg.classify(path, folder / "map.tif", **OPTIONS)
    return rioxarray.open_rasterio(path).load(), result.model, read(result.path)


def cuts(length):
    return st.sets(st.integers(1, length - 1), max_size=4).map(
        lambda at: tuple(np.diff([0, *sorted(at), length]).tolist())
    )


@settings(max_examples=25)
@given(cuts(6), cuts(90), cuts(120))
def test_any_chunking_gives_the_files_labels(small, bands, rows, cols):
    cube, _, expected = small
    chunked = cube.chunk({"band": bands, "y": rows, "x": cols})
    assert_array_equal(isoseg.predict(chunked, model=isoseg.fit(chunked, **OPTIONS)), expected)


def test_prediction_computes_nothing_until_asked(small, tmp_path):
    def refuse(*_, **__):
        raise AssertionError("computed")

    cube, model, expected = small
    model.save(tmp_path / "model.json")
    with dask.config.set(scheduler=refuse):
        labels = isoseg.predict(cube.astype("float32").chunk(40), model=tmp_path / "model.json")
    assert labels.chunks is not None
    assert_array_equal(labels, expected)


@pytest.mark.parametrize("lazy", [False, True])
def test_the_result_keeps_its_place_when_cropped(small, lazy, tmp_path):
    cube, model, _ = small
    box = (500_600, 4_997_900, 503_000, 4_999_400)
    labels = isoseg.predict(cube.chunk(32) if lazy else cube, model=model, aoi=box)
    isoseg.predict(cube, tmp_path / "map.tif", model=model, aoi=box)
    on_file = rioxarray.open_rasterio(tmp_path / "map.tif")[0]
    assert_array_equal(labels, on_file)
    assert (labels.rio.crs, labels.rio.transform(), labels.rio.nodata) == (
        cube.rio.crs,
        on_file.rio.transform(),
        0,
    )


def test_bands_are_found_by_name_in_a_dataset_or_a_stack(small):
    cube, _, expected = small
    named = cube.assign_coords(band=NAMES)
    model = isoseg.fit(named, **OPTIONS)
    dataset = named.to_dataset("band")[NAMES[::-1]].expand_dims(time=[np.datetime64("2020-01-01", "ns")])
    for band in dataset.values():
        band.attrs["nodata"] = 0
    dataset["scl"] = dataset["red"] * 0 + 4
    stack = named.where(named > 0).expand_dims(time=1).assign_coords(common_name=("band", NAMES))
    for source in dataset, dataset.chunk(50), stack, stack.transpose("x", "band", "y", "time").chunk(50):
        assert_array_equal(isoseg.predict(source, model=model, guess=False), expected)
    assert [band.name for band in isoseg.fit(dataset, classes=2).bands.used] == NAMES[::-1]


def test_segment_returns_the_kind_of_array_that_it_is_given(small):
    cube, _, expected = small
    eager, lazy = (isoseg.segment(source, preset="landcover", **OPTIONS) for source in (cube, cube.chunk(64)))
    assert (eager.chunks, lazy.chunks is None, lazy.dims) == (None, False, ("y", "x"))
    assert_array_equal([eager, lazy], [expected] * 2)


def test_what_cannot_work_is_refused(small):
    cube, model, _ = small
    with pytest.raises(DataError, match=r"isel\(time=0\)"):
        isoseg.fit(cube.expand_dims(time=2))
    with pytest.raises(OptionError, match="compute"):
        isoseg.predict(cube.chunk(50), model=model, regions=4)
    with pytest.raises(DataError, match="same units"):
        isoseg.predict((cube / 10_000).chunk(50), model=model).compute()


def test_a_quality_variable_masks_cloud(small):
    dataset = small[0].assign_coords(band=NAMES).to_dataset("band")
    dataset["scl"] = (dataset["red"] * 0 + 4).where(dataset.y > dataset.y[60], 9)
    labels = isoseg.segment(dataset, preset="spectral", classes=3)
    assert_array_equal(labels > 0, (dataset["red"] > 0) & (dataset["scl"] == 4))


def test_a_coarsened_array_is_placed_by_its_coordinates(small, tmp_path):
    coarse = small[0].coarsen(x=2, y=2).mean()
    isoseg.classify(coarse, tmp_path / "map.tif", classes=3)
    assert_array_equal(rioxarray.open_rasterio(tmp_path / "map.tif").x, coarse.x)


def test_filters_honour_an_arrays_fill_value(small):
    cube, model, _ = small
    labels = isoseg.predict(cube, model=model)
    assert_array_equal(isoseg.postprocess.majority(labels, 9) == 0, labels == 0)


@pytest.mark.parametrize("attribute", ["_FillValue", "nodata", "missing_value"])
def test_filters_read_each_spelling_of_nodata(small, attribute):
    band = small[0][0].copy()
    band.attrs = {attribute: 0}
    assert (band == 0).any()
    assert_array_equal(np.isnan(isoseg.features.local_std(band)), band == 0)
    assert_array_equal(isoseg.postprocess.majority(band, 9) == 0, band == 0)
