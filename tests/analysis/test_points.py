import json

import numpy as np
import pytest
import shapely
from affine import Affine
from labelling import patches, read_shapes, write_shapes
from making import UTM, tiled, write
from scipy import ndimage, stats
from scipy.spatial.distance import pdist

import isoseg
from isoseg.errors import OptionError


def pixels_of(path, transform=UTM["transform"]):
    shapes, fields, _ = read_shapes(path)
    x, y = shapely.get_coordinates(shapes).T
    return (
        ((y - transform.f) // transform.e).astype(int),
        ((x - transform.c) // transform.a).astype(int),
        fields,
    )


@pytest.fixture(scope="module")
def values():
    """Five common classes, a thin one and one of two pixels."""
    values = patches((700, 600), 6, 9) - 1
    values[300], values[0, :2] = 6, 7
    return values


@pytest.fixture(scope="module")
def source(values, tmp_path_factory):
    return write(tmp_path_factory.mktemp("points") / "map.tif", values, nodata=0)


def test_typical_points_are_inside_their_patches_and_apart(source, values, tmp_path):
    result = isoseg.points(source, tmp_path / "points.gpkg")
    rows, cols, fields = pixels_of(result.path)
    assert (values[rows, cols] == fields["map_class"]).all()
    assert tuple(np.bincount(fields["map_class"])[1:]) == result.counts == (3, 3, 3, 3, 3, 3, 2)
    for value in range(1, 6):
        own = fields["map_class"] == value
        assert ndimage.binary_erosion(values == value, np.ones((7, 7)))[rows[own], cols[own]].all()
        assert pdist(np.column_stack([rows[own], cols[own]])).min() > 100


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_points_once_labelled_name_the_map(source, tmp_path, suffix):
    shapes, fields, crs = read_shapes(isoseg.points(source, tmp_path / f"points{suffix}").path)
    assert set(fields["class"]) == {None}
    fields["class"] = [("even", "odd")[value % 2] for value in fields["map_class"]]
    labelled = write_shapes(tmp_path / f"labelled{suffix}", shapes, crs, **fields)
    named = isoseg.name(source, tmp_path / "named.tif", reference=labelled)
    assert named.new_values == {value: 2 - value % 2 for value in range(1, 8)}


def test_a_random_sample_is_even_within_each_class(source, values, tmp_path):
    rows, cols, fields = pixels_of(
        isoseg.points(source, tmp_path / "s.gpkg", random=True, per_class=500).path
    )
    assert (values[rows, cols] == fields["stratum"]).all()
    assert np.bincount(fields["stratum"])[1:].tolist() == [500] * 6 + [2]
    assert len(set(zip(rows, cols, strict=True))) == len(rows)
    for value in range(1, 7):
        ranks = np.flatnonzero(values == value).searchsorted((rows * 600 + cols)[fields["stratum"] == value])
        assert stats.kstest(ranks / (values == value).sum(), "uniform").pvalue > 0.001


def test_chances_follow_area_on_the_ground(tmp_path):
    transform = Affine(0.1, 0, 0, 0, -0.1, 90)
    source = write(tmp_path / "north.tif", np.ones((900, 200), "uint8"), crs="EPSG:4326", transform=transform)
    rows, *_ = pixels_of(isoseg.points(source, tmp_path / "s.gpkg", random=True, total=4000).path, transform)
    assert (rows >= 600).mean() == pytest.approx(0.5, abs=0.03)  # Half a hemisphere lies below 30 degrees.


def test_a_total_goes_to_the_larger_classes(source, values, tmp_path, command):
    _, out, _ = command("points", source, "-o", tmp_path / "s.csv", "--random", "--total", 1052, "--json")
    counts, sizes = [item["points"] for item in json.loads(out)["classes"]], np.bincount(values.ravel())[1:6]
    assert counts[5:] == [50, 2]
    np.testing.assert_allclose(counts[:5], 1000 * sizes / sizes.sum(), atol=1)


def test_only_the_seed_changes_the_choice(source, values, tmp_path):
    other = write(tmp_path / "tiled.tif", values.astype("int16"), nodata=0, **tiled(128))
    runs = [(source, {}), (other, {"threads": 1, "tile_size": 64}), (source, {"seed": 1})]
    first, same, different = (
        isoseg.points(path, tmp_path / f"{index}.csv", random=True, **keywords).path.read_text()
        for index, (path, keywords) in enumerate(runs)
    )
    assert first == same != different


def test_a_sample_drawn_after_naming_is_independent_of_the_one_that_named(source, tmp_path):
    shapes, fields, crs = read_shapes(isoseg.points(source, tmp_path / "first.gpkg", random=True).path)
    labelled = write_shapes(tmp_path / "labelled.gpkg", shapes, crs, label=fields["stratum"])
    named = isoseg.name(source, tmp_path / "named.tif", reference=labelled).path
    second, *_ = read_shapes(isoseg.points(named, tmp_path / "second.gpkg", random=True).path)
    assert len(set(shapes) & set(second)) < 20


def test_a_name_in_a_csv_file_is_no_formula(source, tmp_path):
    named = isoseg.name(source, tmp_path / "named.tif", table={1: "=1+1"}).path
    assert isoseg.points(named, tmp_path / "p.csv").path.read_text(encoding="utf-8").count(",'=1+1\n") == 3


@pytest.mark.parametrize(
    ("output", "keywords", "cause"),
    [
        ("p.shp", {}, "end it in .gpkg or"),
        ("p.csv", {"total": 9}, "add `random`"),
        ("p.csv", {"per_class": 5000}, "at most 1,000"),
        ("p.csv", {"random": True, "per_class": 50, "total": 60}, "raise `total`"),
        ("p.csv", {"random": True, "per_class": 50_000}, "more than 100,000"),
    ],
)
def test_impossible_requests_write_nothing(source, tmp_path, output, keywords, cause):
    with pytest.raises(OptionError, match=cause):
        isoseg.points(source, tmp_path / output, **keywords)
    assert not any(tmp_path.iterdir())
