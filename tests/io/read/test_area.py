import numpy as np
import pyogrio.raw
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from imagery import NORTH, UTM, WEST, noise, pixels_of, read_all, read_by_tiles, reasons, scene_of, write
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.control import GroundControlPoint
from rasterio.features import geometry_mask
from rasterio.rpc import RPC
from rasterio.transform import GCPTransformer, RPCTransformer
from rasterio.warp import transform, transform_geom

from isoseg.errors import DataError, FileError
from isoseg.io.arrays import ArrayScene
from isoseg.io.read.area import Area
from isoseg.io.vectors import rings
from isoseg.tiles import Window

CENTRE = shapely.Point(WEST + 301, NORTH - 203)
FIELDS = [
    CENTRE.buffer(150).difference(CENTRE.buffer(60)),
    shapely.box(WEST + 281, NORTH - 403, WEST + 322, NORTH - 99),
]


def save_shapes(path, shapes, crs=UTM, **keywords):
    if crs not in (UTM, None):
        shapes = [shapely.geometry.shape(transform_geom(UTM, crs, shape)) for shape in shapes]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [], [], geometry_type="Unknown", crs=crs, **keywords)
    return path


@pytest.fixture
def image(tmp_path):
    return write(tmp_path / "a.tif", noise())


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("name", "crs"),
    [("a.gpkg", "EPSG:3857"), ("a.geojson", "EPSG:4326"), ("a.shp", UTM), ("a.shp", None), ("a.gpkg", None)],
)
def test_polygons_in_any_crs_crop_and_mask_as_gdal_would(tmp_path, image, name, crs):
    scene = scene_of(image, aoi=save_shapes(tmp_path / name, FIELDS, crs))
    inside = geometry_mask(FIELDS, (40, 60), pixels_of(10), invert=True)
    assert scene.grid.shape == (35, 30) and scene.grid.transform == pixels_of(10, WEST + 150, NORTH - 50)
    pixels = read_by_tiles(scene, (4, 5))
    assert pixels.valid.sum() == inside.sum()
    assert_array_equal(pixels.values * pixels.valid, (noise() * inside)[:, 5:, 15:45])
    assert list(reasons(scene)) == ["outside the area of interest"]
    assert set(scene.files) == set(map(str, tmp_path.iterdir()))


@given(st.integers(0, 10_000), st.integers(0, 19), st.integers(0, 29))
def test_any_outline_gives_the_pixels_whose_centres_it_holds(seed, top, left):
    points = np.random.default_rng(seed).uniform(-10, 40, (2, 6, 2))
    shapes = shapely.make_valid(shapely.polygons(points))
    window = Window(top, left, 20, 30)
    outside = Area.within(rings(shapes), (20, 30)).outside(window)
    rows, cols = np.mgrid[window.slices] + 0.5
    expected = np.any([shapely.contains_xy(shape, cols, rows) for shape in shapes], axis=0)
    assert_array_equal(True if outside is None else ~outside, expected)


def test_a_box_in_degrees_keeps_its_curved_edges(tmp_path):
    path = write(tmp_path / "a.tif", noise(1, (80, 80)), transform=pixels_of(10_000, 100_000, 7_000_000))
    scene = scene_of(path, aoi="10,58,20,61,EPSG:4326")
    x, y = scene.grid.transform.c, scene.grid.transform.f
    rows, cols = np.indices(scene.grid.shape).reshape(2, -1) + 0.5
    lon, lat = np.array(transform(UTM, "EPSG:4326", x + cols * 10_000, y - rows * 10_000))
    assert_array_equal(read_all(scene).valid.ravel(), (abs(lon - 15) < 5) & (abs(lat - 59.5) < 1.5))
    assert read_all(scene_of(path, aoi=(-180, -90, 180, 90, 4326))).valid.sum() == 80 * 80


def test_a_box_on_a_rotated_grid_is_masked(tmp_path):
    rotated = Affine(8, 6, WEST, 6, -8, NORTH)
    box = WEST + 201.3, NORTH - 101.3, WEST + 402.3, NORTH + 53.3
    scene = scene_of(write(tmp_path / "a.tif", noise(), transform=rotated), aoi=box)
    expected = geometry_mask([shapely.box(*box)], scene.grid.shape, scene.grid.transform, invert=True)
    assert_array_equal(read_all(scene).valid, expected)
    assert expected.sum() == geometry_mask([shapely.box(*box)], (40, 60), rotated, invert=True).sum()


def test_a_crop_in_pixels_moves_control_points_and_rpcs(tmp_path):
    points = [
        GroundControlPoint(row, col, 15 + col / 100, 45 - row / 100)
        for row, col in [(0, 0), (40, 0), (0, 60)]
    ]
    one, lon, lat = np.eye(20)[:3].tolist()
    rpcs = RPC(0, 1, 45, -1, one, lat, 20, 20, 15, 1, one, lon, 30, 30)
    for place, key, convert in (
        ({"gcps": points}, "gcps", GCPTransformer),
        ({"rpcs": rpcs}, "rpcs", RPCTransformer),
    ):
        path = write(tmp_path / "a.tif", noise(), transform=None, crs="EPSG:4326", **place)
        whole, part = scene_of(path), scene_of(path, aoi="10,5,30,25")
        assert part.grid.transform is None
        assert_array_equal(read_all(part).values, noise()[:, 5:25, 10:30])
        with convert(getattr(whole.grid, key)) as before, convert(getattr(part.grid, key)) as after:
            assert_allclose(after.xy(0, 0), before.xy(5, 10))


def test_one_of_several_layers_is_named_as_in_qgis(tmp_path, image):
    path = save_shapes(tmp_path / "a.gpkg", FIELDS[:1], layer="ring")
    save_shapes(path, FIELDS[1:], layer="strip")
    with pytest.raises(DataError, match="ring, strip"):
        scene_of(image, aoi=path)
    assert scene_of(image, aoi=f"{path}|layername=strip").grid.shape == (30, 4)


def test_an_unusable_area_is_refused_with_its_cause(tmp_path, image):
    with pytest.raises(DataError, match=r"covers no pixel.*EPSG:4326"):
        scene_of(image, aoi=(14, 45, 16, 46))
    with pytest.raises(DataError, match="covers no pixel"):
        scene_of(image, aoi=(-60, -30, -59, -29, 4326))
    with pytest.raises(DataError, match="no polygon"):
        scene_of(image, aoi=save_shapes(tmp_path / "points.gpkg", [CENTRE]))
    with pytest.raises(DataError, match="no geotransform"):
        scene_of(ArrayScene(noise()), aoi=save_shapes(tmp_path / "fields.gpkg", FIELDS))
    with pytest.raises(FileError, match="does not exist"):
        scene_of(image, aoi=tmp_path / "gone.gpkg")
    with pytest.raises(FileError, match="cannot read shapes"):
        scene_of(image, aoi=image)


def test_a_western_area_is_found_on_a_grid_from_0_to_360_degrees(tmp_path):
    world = write(tmp_path / "a.tif", noise(1, (18, 36)), crs="EPSG:4326", transform=pixels_of(10, 0, 90))
    pixels = read_all(scene_of(world, aoi="-60,0,-30,20,EPSG:4326"))
    assert_array_equal(pixels.values, noise(1, (18, 36))[:, 7:9, 30:33])
