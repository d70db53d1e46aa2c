import json

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers
from labelling import patches, read_shapes
from making import UTM, write
from rasterio.features import rasterize
from scipy import ndimage

import isoseg
from isoseg.errors import DataError, FileError


def assert_faithful(path, values, nodata=0):
    shapes, fields, _ = read_shapes(path)
    assert shapely.is_valid(shapes).all()
    burnt = rasterize(
        zip(shapes, fields["class"], strict=True),
        values.shape,
        nodata,
        transform=UTM["transform"],
        dtype="int64",
    )
    assert (burnt == values).all()
    assert len(shapes) == sum(
        ndimage.label(values == value)[1] for value in np.unique(values) if value != nodata
    )
    assert (shapely.area(shapes) == 900 * fields["pixels"]).all()
    np.testing.assert_allclose(fields["area_ha"], 0.09 * fields["pixels"] / 0.9996**2, rtol=1e-4)


@given(arrays("uint8", (7, 8), elements=integers(0, 2), fill=integers(1, 2)).filter(np.any))
def test_any_pattern_gives_valid_polygons(tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("pattern")
    assert_faithful(
        isoseg.polygons(write(folder / "map.tif", values, nodata=0), folder / "p.gpkg").path, values
    )


def test_noise_with_holes_that_touch_gives_valid_polygons(tmp_path):
    values = np.minimum(patches((300, 300), 3, 1), 2)
    assert_faithful(
        isoseg.polygons(write(tmp_path / "map.tif", values, nodata=0), tmp_path / "p.gpkg").path, values
    )


def test_patches_are_whole_across_tiles_with_any_values(tmp_path):
    values = np.int32([-1, 0, 70_000, -5])[patches((1100, 1200), 4, 37) - 1]
    result = isoseg.polygons(write(tmp_path / "map.tif", values, nodata=-1), tmp_path / "p.gpkg")
    assert_faithful(result.path, values, -1)


def test_geojson_is_in_degrees_and_neighbours_still_fit(tmp_path):
    values = np.ones((40, 3000), "uint8")
    values[20:] = patches((20, 3000), 3, 7) + 1
    values[18, 1500] = values[1, 1500] = 9  # A long straight edge, once bent, would pass these holes by.
    shapes, _, crs = read_shapes(
        isoseg.polygons(write(tmp_path / "map.tif", values), tmp_path / "p.geojson").path
    )
    assert crs == "EPSG:4326"
    assert shapely.is_valid(shapes).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(shapes)).all()
    whole = shapely.union_all(shapes)
    assert (whole.geom_type, len(whole.interiors)) == ("Polygon", 0)
    assert whole.area == pytest.approx(shapely.area(shapes).sum(), rel=1e-9)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_names_and_a_choice_of_classes(tmp_path, command, suffix):
    names = {1: "<b>R&D</b>", 2: "=1+1", 3: "森林", 4: "Water"}
    named = isoseg.name(
        write(tmp_path / "map.tif", patches((30, 30), 4)), tmp_path / "named.tif", table=names
    ).path
    output = tmp_path / f"1 chosen{suffix}"
    _, out, _ = command("polygons", named, "-o", output, "--only", "1,2", "--only", "森林", "--json")
    _, fields, _ = read_shapes(output)
    assert dict(zip(fields["class"], fields["name"], strict=True)) == {
        value: names[value] for value in (1, 2, 3)
    }
    assert json.loads(out)["polygons"] == len(fields["name"])
    with pytest.raises(FileError, match="exists already"):
        isoseg.polygons(named, output)
    with pytest.raises(DataError, match=r"no pixel of class 'sea'.*4 \(Water\)"):
        isoseg.polygons(named, output, only="sea", overwrite=True)
    isoseg.polygons(named, output, only="water", overwrite=True)
    assert set(read_shapes(output)[1]["class"]) == {4}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_picture_gives_polygons_in_pixels(tmp_path):
    source = write(tmp_path / "map.tif", np.uint8([[1, 1, 2]]), crs=None, transform=None)
    shapes, fields, _ = read_shapes(isoseg.polygons(source, tmp_path / "p.gpkg").path)
    assert sorted(shapely.bounds(shapes).tolist()) == [[0, 0, 2, 1], [2, 0, 3, 1]]
    assert list(fields) == ["class", "name", "pixels"]


@pytest.mark.parametrize(
    ("crs", "transform", "shape"),
    [
        ("EPSG:4326", Affine(0.0003, 0, 10, 0, -0.0003, 60), (200, 200)),
        ("EPSG:4326", Affine(0.05, 0, -10, 0, -0.05, 75), (900, 1200)),
        ("EPSG:4326", Affine(1, 0, -180, 0, -1, 90), (180, 360)),
        ("EPSG:32633", Affine(30, 0, 2e5, 0, -30, 5e6), (400, 300)),
        ("EPSG:3857", Affine(30, 0, 1e6, 0, -30, 8.4e6), (200, 200)),
        ("EPSG:3857", Affine(8000, 0, -1e6, 0, -8000, 13e6), (1100, 900)),
        ("EPSG:3857", Affine(40_000, 0, -2e7, 0, -40_000, 2e7), (1000, 1000)),
    ],
)
def test_hectares_are_geodesic(tmp_path, crs, transform, shape):
    """Each block is a class and a polygon of its own."""
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    values = (1 + 4 * (rows * 20 // shape[0]) + cols * 4 // shape[1]).astype("uint8")
    result = isoseg.polygons(
        write(tmp_path / "map.tif", values, crs=crs, transform=transform), tmp_path / "p.gpkg"
    )
    shapes, fields, _ = read_shapes(result.path)
    to_degrees, geod = pyproj.Transformer.from_crs(crs, 4326, always_xy=True), pyproj.Geod(ellps="WGS84")
    outlines = map(shapely.get_coordinates, shapely.segmentize(shapes, transform.a / 4))
    true = np.array(
        [abs(geod.polygon_area_perimeter(*to_degrees.transform(*xy.T))[0]) / 1e4 for xy in outlines]
    )
    np.testing.assert_allclose(fields["area_ha"], true, rtol=0.005)
    np.testing.assert_allclose(
        [result.classes[value - 1].hectares for value in fields["class"]], true, rtol=0.005
    )


def test_overwriting_spares_a_geopackage_with_other_layers(tmp_path):
    labels = write(tmp_path / "map.tif", patches((20, 20)), nodata=0)
    isoseg.polygons(labels, tmp_path / "survey.gpkg")
    isoseg.polygons(labels, tmp_path / "survey.gpkg", overwrite=True)
    project = (tmp_path / "survey.gpkg").rename(tmp_path / "project.gpkg")
    before = project.read_bytes()
    with pytest.raises(FileError, match=r"other layers \(survey\)"):
        isoseg.polygons(labels, project, overwrite=True)
    assert project.read_bytes() == before
