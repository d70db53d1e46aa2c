import numpy as np
import pytest
import rasterio
from affine import Affine
from imagery import (
    NORTH,
    UTM,
    WEST,
    collar,
    labels_of,
    noise,
    pixels_of,
    read_all,
    read_by_tiles,
    reasons,
    scene_of,
    valid_of,
    write,
)
from numpy.testing import assert_array_equal
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform

from isoseg.bands import common_name_in
from isoseg.errors import DataError, OptionError
from isoseg.io.arrays import ArrayScene
from isoseg.io.read import resampling
from isoseg.options.inputs import InputOptions

(LON,), (LAT,) = transform(UTM, "EPSG:4326", [WEST], [NORTH])


def named(*names):
    return ArrayScene(noise(len(names), dtype="int16"), names=names, alpha=False)


def numbers(scene):
    return [band.number for band in scene.bands.used]


def test_layers_meet_on_the_finest_grid_over_their_common_area(tmp_path):
    fine, coarse = noise(2), noise(1, (20, 30), "float32")
    paths = [
        write(tmp_path / "coarse.tif", coarse, transform=pixels_of(20, WEST + 40, NORTH - 20)),
        write(tmp_path / "fine.tif", fine),
    ]
    scene = scene_of(paths)
    assert scene.grid.transform == pixels_of(10, WEST + 40, NORTH - 20) and scene.dtype == np.float32
    expected = [*coarse.repeat(2, 1).repeat(2, 2)[:, :38, :56], *fine[:, 2:, 4:]]
    pixels = read_by_tiles(scene, (7, 9))
    assert_array_equal(pixels.values, expected)
    assert pixels.valid.all()
    assert_array_equal(read_all(scene_of(paths, bands="2,1,3")).values, np.array(expected)[[1, 0, 2]])


@pytest.mark.parametrize(
    "place",
    [
        {"crs": "EPSG:4326", "transform": pixels_of(0.00021, LON - 0.0003, LAT + 0.0001)},
        {"transform": Affine(17.3, 3.1, WEST - 51, 3.1, -17.3, NORTH + 13)},
        {"transform": Affine(17.3, 0, WEST - 1, 0, 17.3, NORTH - 401)},
    ],
)
def test_warping_agrees_with_gdal_whatever_the_window(tmp_path, place):
    other = write(tmp_path / "other.tif", noise(1, (25, 36)), **place)
    scene = scene_of([write(tmp_path / "a.tif", noise(1)), other])
    rows, cols = scene.grid.shape
    onto = {"crs": UTM, "transform": scene.grid.transform, "height": rows, "width": cols}
    with rasterio.open(other) as file, WarpedVRT(file, tolerance=1e-9, **onto) as warped:
        expected = warped.read(1)
    for tile_shape in (99, 99), (7, 9), (1, 60):
        pixels = read_by_tiles(scene, tile_shape)
        assert_array_equal(pixels.values[1] * pixels.valid, expected)


@pytest.mark.parametrize("metres", [30, 5000])
def test_interpolated_warping_picks_the_exact_pixels(tmp_path, metres):
    degrees = metres / 90_000
    place = {"crs": "EPSG:4326", "transform": pixels_of(degrees, LON, LAT)}
    other = write(tmp_path / "other.tif", noise(1, (400, 400)), **place)
    scene = scene_of(
        [write(tmp_path / "a.tif", noise(1, (400, 400)), transform=pixels_of(metres / 2)), other]
    )
    large, small = read_all(scene), read_by_tiles(scene, (20, 400))
    assert large.valid.sum() > 100_000
    assert_array_equal(large.values * large.valid, small.values * small.valid)


def test_layers_that_hardly_overlap_point_to_each(tmp_path):
    first = write(tmp_path / "a.tif", noise())
    assert scene_of([first, write(tmp_path / "b.tif", noise(), transform=pixels_of(10, WEST + 290))])
    for far in {"transform": pixels_of(10, WEST + 310)}, {"crs": "EPSG:32721"}:
        with pytest.raises(DataError, match="`each`"):
            scene_of([first, write(tmp_path / "c.tif", noise(), **far)])


def test_a_layer_of_the_whole_world_fits_any_scene(tmp_path):
    world = write(
        tmp_path / "world.tif", noise(1, (18, 36)), crs="EPSG:4326", transform=pixels_of(10, -180, 90)
    )
    pixels = read_all(scene_of([world, write(tmp_path / "a.tif", noise(1))]))
    assert pixels.valid.shape == (40, 60) and (pixels.values[0] == noise(1, (18, 36))[0, 4, 19]).all()


def test_pictures_stack_only_at_equal_sizes():
    assert len(scene_of([ArrayScene(noise(2)), ArrayScene(noise(3))]).bands) == 5
    with pytest.raises(DataError, match="cannot be aligned"):
        scene_of([ArrayScene(noise(2)), ArrayScene(noise(2, (9, 9)))])


def test_a_mask_keeps_what_is_neither_zero_nor_nodata_nor_beyond_it(tmp_path, monkeypatch):
    keep = np.where(collar(), 0, 3).astype("uint8")[None, :30]
    keep[0, 25] = 255
    finer = write(tmp_path / "mask.tif", keep.repeat(5, 1).repeat(5, 2), transform=pixels_of(2), nodata=255)
    monkeypatch.setattr(resampling, "_MOST_VALUES_READ", 500)
    scene = scene_of(write(tmp_path / "a.tif", noise()), mask=finer)
    assert_array_equal(read_all(scene).valid, np.pad(keep[0] == 3, ((0, 10), (0, 0))))
    assert (
        list(reasons(scene)) == ["left out by the mask (it is 0 or nodata there)"]
        and str(finer) in scene.files
    )


def test_a_mask_that_lies_elsewhere_is_refused(tmp_path):
    mask = write(tmp_path / "mask.tif", noise(1), transform=pixels_of(10, 0, 0))
    with pytest.raises(DataError, match="outside the scene"):
        valid_of(write(tmp_path / "a.tif", noise()), mask=mask)


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("1-3,5", [1, 2, 3, 5]), ([4, "RED"], [4, 3]), ("b03,swir1", [3, 5]), (range(2, 4), [2, 3]), (2, [2])],
)
def test_bands_are_chosen_by_number_range_and_name(wanted, expected):
    scene = named("B1 blue", "B2 green", "B3 red", "Near infrared", "swir16")
    assert numbers(scene_of(scene, bands=wanted)) == expected


@pytest.mark.parametrize(
    ("scene", "wanted", "advice"),
    [
        (named("red", "nir"), "3", "has 2 bands"),
        (named("red", "nir"), "blue", "from red, nir"),
        (named("red", "red"), "red", "as numbers"),
        (named("Band 1", "Layer_2"), "red", "no names"),
    ],
)
def test_bands_that_cannot_be_found_are_refused(scene, wanted, advice):
    with pytest.raises(DataError, match=advice):
        scene_of(scene, bands=wanted)


@pytest.mark.parametrize(
    ("text", "common_name"),
    [
        ("Red Edge 1", "rededge071"),
        ("SWIR 2", "swir22"),
        ("red/nir", None),
        ("infrared", None),
        ("pan", "pan"),
    ],
)
def test_common_names_are_read_from_descriptions(text, common_name):
    assert common_name_in(text) == common_name


@pytest.mark.parametrize(
    ("fitted", "offered", "expected"),
    [
        (("red", "nir"), ("nir", "blue", "Red"), [3, 1]),
        (("B04", "B8A"), ("b8a", "B4"), [2, 1]),
        (("B3 red", "B4 nir"), ("B3 green", "B4 red", "B5 nir"), [2, 3]),
        (("red", "nir", "red", "nir"), ("nir", "red", "nir", "red"), [2, 1, 4, 3]),
        (("red", "nir"), (None, None), [1, 2]),
        (("red", None), ("nir", "red"), [1, 2]),
    ],
)
def test_a_model_finds_its_bands_by_name_or_else_by_position(fitted, offered, expected):
    assert numbers(scene_of(named(*offered), like=named(*fitted).bands)) == expected


def test_a_model_of_some_bands_takes_the_same_numbers_or_all_or_those_given():
    like = scene_of(named(*[None] * 5), bands="4,2").bands
    assert numbers(scene_of(named(*[None] * 5), like=like)) == [4, 2]
    assert numbers(scene_of(named(None, None), like=like)) == [1, 2]
    assert numbers(scene_of(named(None, None, None), like=like, bands="3,1")) == [3, 1]
    with pytest.raises(DataError, match="has 3 bands but the model uses 2"):
        scene_of(named(None, None, None), like=like)
    with pytest.raises(DataError, match="lacks the model's nir"):
        scene_of(named("red", "blue"), like=named("red", "nir").bands)


def test_the_colours_that_gdal_gives_any_tiff_do_not_reorder_a_model(tmp_path):
    path = write(tmp_path / "a.tif", noise(3), photometric="rgb")
    assert labels_of(scene_of(path, bands="blue,red")) == ["blue", "red"]
    assert numbers(scene_of(path, like=named("blue", "green", "red").bands)) == [1, 2, 3]


@pytest.mark.parametrize(
    "keywords",
    [
        {"bands": "1-3, red"},
        {"aoi": "-35.1,-8, -34.9 ,-7.5,EPSG:4326"},
        {"aoi": [0, 0, 1, 1, rasterio.CRS.from_epsg(4326)]},
        {"aoi": "2020 fields.gpkg", "crs": 4326, "nodata": "-inf"},
    ],
)
def test_options_take_their_own_values_back(keywords):
    options = InputOptions(**keywords)
    assert InputOptions.of(options) == options == InputOptions(**options.to_json())


@pytest.mark.parametrize(
    "keywords",
    [
        *({"bands": bands} for bands in ("0", "-1", "3-1", "1,,2", "1-9999", [], 1.5)),
        *(
            {"aoi": box}
            for box in ("1,2,3", "3,0,1,1", "0,0,1,1,5,6", (0, 0, 1, np.inf), "0,1,2,3 [EPSG:4326]")
        ),
    ],
)
def test_impossible_options_are_refused(keywords):
    with pytest.raises(OptionError):
        InputOptions(**keywords)
