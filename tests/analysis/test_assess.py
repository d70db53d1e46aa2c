import json
import shutil

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from labelling import ground, lon_lat, names_at_pixels, patches, write_points, write_shapes, write_table
from making import UTM, read, write
from rasterio.vrt import WarpedVRT
from sklearn import metrics

import isoseg
from isoseg.analysis import places
from isoseg.analysis.accuracy import Confusion
from isoseg.errors import DataError
from isoseg.io.scene import Grid
from isoseg.tiles import Window

NAMES = np.array(["", "forest", "urban", "water"])
SHAPE = (540, 600)  # Four tiles.


@pytest.fixture(scope="module")
def truth():
    return patches(SHAPE, 3, 20)


@pytest.fixture(scope="module")
def clusters(truth, tmp_path_factory):
    """Two clusters for each true class, a fifth of them wrong, and a border of nodata."""
    wrong = patches(SHAPE, 5, 4, seed=1) == 1
    values = np.where(wrong, patches(SHAPE, 6, 4, seed=2), 2 * truth - patches(SHAPE, 2, 7, seed=3) % 2)
    values[:, :10] = 0
    return write(tmp_path_factory.mktemp("assess") / "clusters.tif", values, nodata=0)


@pytest.fixture(scope="module")
def named(clusters):
    return isoseg.name(
        clusters, clusters.with_name("named.tif"), table=dict(enumerate(NAMES[1:].repeat(2), 1))
    ).path


@pytest.fixture
def truth_file(truth, tmp_path):
    write_table(tmp_path / "classes.csv", value=[1, 2, 3], name=NAMES[1:])
    return write(tmp_path / "truth.tif", truth, nodata=0)


def scattered(count, seed=0):
    """Rows and columns of pixels that are not neighbours, and not on nodata."""
    rows, cols = np.divmod(np.random.default_rng(seed).choice(170 * 190, count, replace=False), 190)
    return 3 * rows + 1, 3 * cols + 12


def assert_equal_to_scikit_learn(found, true, mapped):
    names = list(found.names)
    assert (found.counts == metrics.confusion_matrix(true, mapped, labels=names).T).all()
    assert found.overall == pytest.approx(metrics.accuracy_score(true, mapped))
    assert found.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(true, mapped))
    assert found.normalised_mutual_information == pytest.approx(
        metrics.normalized_mutual_info_score(true, mapped), abs=1e-9
    )
    assert found.baseline == pytest.approx(np.unique(true, return_counts=True)[1].max() / len(true))
    users, producers, *_ = metrics.precision_recall_fscore_support(
        true, mapped, labels=names, average=None, zero_division=np.nan
    )
    theirs = [metrics.cohen_kappa_score(true, mapped), *users, *producers]
    np.testing.assert_allclose(
        np.array([found.kappa, *found.users, *found.producers], float), theirs, atol=1e-12
    )


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_figures_equal_scikit_learns(pairs):
    mapped, true = np.array(pairs).T
    counts = np.bincount(4 * mapped + true, minlength=16).reshape(4, 4)
    assert_equal_to_scikit_learn(Confusion((0, 1, 2, 3), counts), true, mapped)


def test_figures_do_not_overflow():
    huge = Confusion(("a", "b"), np.array([[9, 1], [1, 9]]) * 10**10)
    assert (huge.kappa, huge.adjusted_rand) == pytest.approx((0.8, 0.64))


def test_a_map_named_from_points_is_scored_on_the_rest_of_a_raster(
    clusters, truth, truth_file, tmp_path, command
):
    rows, cols = scattered(60)
    lon, lat = lon_lat(*ground(rows, cols))
    points = write_table(tmp_path / "points.csv", lon=lon, lat=lat, label=NAMES[truth[rows, cols]])
    named = isoseg.name(clusters, tmp_path / "named.tif", reference=points).path
    scored = read(named) > 0
    scored[rows, cols] = False
    result = isoseg.assess(named, reference=truth_file)
    every_name = np.array(result.confusion.names)
    true, mapped = (
        every_name.searchsorted(names[scored]) for names in (NAMES[truth], names_at_pixels(named))
    )
    assert_equal_to_scikit_learn(Confusion((0, 1, 2), result.confusion.counts), true, mapped)
    printed = json.loads(command("assess", named, "--reference", truth_file, "--json")[1])
    assert (printed["left_out"]["used_for_naming"], printed["left_out"]["on_nodata"]) == (60, 5400)
    assert printed["estimates"] is None
    status, _, err = command("assess", named, "--reference", points)
    assert (status, "named this map" in err) == (1, True)
    assert isoseg.assess(named, reference=points, keep_used=True).confusion.total == 60


def test_bare_numbers_need_names_or_another_match(named, truth, tmp_path):
    reference = write(tmp_path / "truth.tif", truth, nodata=0)
    # This is the table that names the clusters, and says nothing of the reference.
    write_table(tmp_path / "classes.csv", **{"class": [1, 2, 3], "name": NAMES[:0:-1]})
    with pytest.raises(DataError, match=r"\(forest, urban, water\).*\(1, 2, 3\).*`reference_names`.*`match`"):
        isoseg.assess(named, reference=reference)
    right = (read(named) == truth)[:, 10:].mean()
    for keywords in ({"reference_names": {1: "FOREST", 2: "Urban", 3: "water"}}, {"match": "values"}):
        assert isoseg.assess(named, reference=reference, **keywords).confusion.overall == pytest.approx(right)


def test_an_unnamed_map_is_named_on_one_half_and_scored_on_the_other(clusters, truth_file):
    result = isoseg.assess(clusters, reference=truth_file)
    assert list(result.class_names.values()) == list(NAMES[1:].repeat(2))
    assert result.confusion.total == pytest.approx(540 * 590 / 2, rel=0.05)


def test_noise_scores_no_better_than_chance(tmp_path):
    """Naming and scoring on the same points would give about 70% here."""
    source = write(tmp_path / "noise.tif", patches(SHAPE, 200, 1), nodata=0)
    rows, cols = np.tile(scattered(500), 2)  # Each point twice, which must not straddle the halves.
    labels = np.tile(np.random.default_rng(0).choice(["a", "b"], 500), 2)
    found = isoseg.assess(source, reference=write_points(tmp_path / "p.csv", rows, cols, labels)).confusion
    assert (found.total, found.overall < 0.5) == (500, True)


def test_the_labels_that_qgis_gives_by_default_are_no_names(clusters, truth_file, tmp_path):
    entries = "".join(f'<paletteEntry value="{n}" label="{n}" color="#000000"/>' for n in range(1, 7))
    (tmp_path / "styled.qml").write_text(f"<qgis>{entries}</qgis>")
    assert isoseg.assess(shutil.copy(clusters, tmp_path / "styled.tif"), reference=truth_file).match == "vote"


def test_used_points_are_known_in_a_rounded_superset_in_another_crs(clusters, truth, tmp_path):
    rows, cols = scattered(300)
    labels = NAMES[truth[rows, cols]]
    at_corners = rows + 0.499, cols + 0.499
    first = write_points(tmp_path / "first.csv", *np.array(at_corners)[:, :200], labels[:200])
    isoseg.name(clusters, tmp_path / "named.tif", reference=first)
    isoseg.name(tmp_path / "named.tif", tmp_path / "renamed.tif", table={1: ("", "green")})
    cleaned = isoseg.clean(tmp_path / "renamed.tif", tmp_path / "cleaned.tif").path
    shapes = shapely.points(*np.round(lon_lat(*ground(*at_corners)), 5))
    result = isoseg.assess(
        cleaned, reference=write_shapes(tmp_path / "all.geojson", shapes, "EPSG:4326", Class=labels)
    )
    assert (result.confusion.total, result.left_out.counts["used for naming"]) == (100, 200)


def test_used_areas_are_known_when_warped(clusters, truth, truth_file, tmp_path):
    training = truth * (patches(SHAPE, 9, 3, seed=5) == 1)
    original = write(tmp_path / "training.tif", training, nodata=0)
    with rasterio.open(original) as raster, WarpedVRT(raster, crs="EPSG:4326") as view:
        warped = write(
            tmp_path / "warped.tif", view.read(1), crs=view.crs, transform=view.transform, nodata=0
        )
    for index, (first, second) in enumerate([(original, warped), (warped, original)]):
        named = isoseg.name(clusters, tmp_path / f"{index}.tif", reference=first).path
        with pytest.raises(DataError, match="named this map"):
            isoseg.assess(named, reference=second)
    rest = isoseg.assess(tmp_path / "0.tif", reference=truth_file)
    assert rest.confusion.total == (training[:, 10:] == 0).sum()


def test_polygons_in_another_crs_equal_their_raster(named, truth_file, tmp_path):
    source = isoseg.name(truth_file, tmp_path / "t.tif", table=tmp_path / "classes.csv").path
    outlines = isoseg.polygons(source, tmp_path / "truth.geojson").path
    by_raster, by_polygons = (
        isoseg.assess(named, reference=path).confusion for path in (truth_file, outlines)
    )
    assert by_polygons.names == by_raster.names
    assert (by_polygons.counts == by_raster.counts).all()


def test_a_named_model_carries_the_used_places_to_another_grid(olinda, tmp_path):
    classes = isoseg.classify(olinda, tmp_path / "classes.tif", classes=4).path
    with rasterio.open(olinda) as raster:
        crs, transform = raster.crs, raster.transform
    rows, cols = np.arange(40) * 5 + 50, np.arange(40) * 6 + 50
    x, y = ground(rows, cols, transform)
    labels = [f"cover {value}" for value in read(classes)[rows, cols]]
    first = write_table(tmp_path / "first.csv", x=x[:30], y=y[:30], label=labels[:30])
    isoseg.name(classes, tmp_path / "named.tif", reference=first, save_model=tmp_path / "model.json")
    coarser = Affine(2 * transform.a, 0, transform.c + 100, 0, 2 * transform.e, transform.f)
    other = write(tmp_path / "other.tif", read(olinda, None)[:, ::2, ::2], crs=crs, transform=coarser)
    predicted = isoseg.predict(other, tmp_path / "predicted.tif", model=tmp_path / "model.json").path
    both = write_table(tmp_path / "both.csv", x=x, y=y, label=labels)
    assert isoseg.assess(predicted, reference=both).confusion.total == 10


@given(st.integers(0, 99), st.sampled_from([0.0, 0.02, 0.5, 1.0]), st.sampled_from([20, 1000]))
def test_the_record_of_places_is_exact_or_else_bounded_and_generous(seed, share, most):
    mask, grid = np.random.default_rng(seed).random((30, 40)) < share, Grid((30, 40), UTM["transform"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(places, "MAX_RUNS", most)
        used = places.Places.none(grid, "areas")
        for window in (Window(0, 17, 30, 40), Window(0, 0, 30, 17)):
            used = used.with_runs(places.runs_in(mask[window.slices], window))
        used = places.Places.from_json(json.loads(json.dumps(used.to_json())))
    found = used.mask(Window.whole(grid.shape), grid)
    assert len(used.edges) <= 2 * most
    assert (found == mask).all() if most == 1000 else found[mask].all()


def test_zero_is_no_label_unless_it_is_named(tmp_path, caplog):
    values = patches((20, 20), 3) - 1
    source, reference = write(tmp_path / "map.tif", values), write(tmp_path / "truth.tif", values)
    assert isoseg.assess(source, reference=reference, match="values").confusion.total == (values > 0).sum()
    assert "0 is taken for no label" in caplog.text
    assert (
        isoseg.assess(source, reference=reference, match="values", reference_names={0: "sea"}).confusion.total
        == 400
    )


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_picture_takes_points_in_pixels(tmp_path):
    source = write(tmp_path / "map.tif", np.uint8([[1, 1], [2, 2]]), crs=None, transform=None)
    for y in ([0.5, 1.5], [-0.5, -1.5]):
        points = write_table(tmp_path / "p.csv", x=[0.5, 1.5], y=y, label=[1, 2])
        assert isoseg.assess(source, reference=points, match="values").confusion.overall == 1
    with pytest.raises(DataError, match="not georeferenced"):
        isoseg.assess(source, reference=write_table(tmp_path / "p.csv", lon=[1], lat=[1], label=[1]))


def test_unusable_references_are_explained(named, tmp_path):
    point, line = shapely.Point(500_500, 4_999_500), shapely.LineString([(0, 0), (1, 1)])
    for cause, reference in {
        "holds lines": write_shapes(tmp_path / "lines.gpkg", [line], label=["a"]),
        "choose `field` from kind, site": write_shapes(
            tmp_path / "two.gpkg", [point], kind=["a"], site=["b"]
        ),
        "no label in its field 'class'": isoseg.points(named, tmp_path / "empty.gpkg").path,
        "1 off the map": write_table(tmp_path / "swapped.csv", lon=[45.1], lat=[15.1], label=["a"]),
        "holds fractions": write(tmp_path / "heights.tif", np.full(SHAPE, 0.5)),
        "has 2 bands": write(tmp_path / "image.tif", np.ones((2, 9, 9), "uint8")),
        "over 1,000 different": write(
            tmp_path / "ids.tif", np.arange(10_000, dtype="int32").reshape(100, 100)
        ),
    }.items():
        with pytest.raises(DataError, match=cause):
            isoseg.assess(named, reference=reference)
