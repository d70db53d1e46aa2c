import json
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from labelling import ground, names_at_pixels, names_of, patches, write_points, write_shapes, write_table
from making import listing, read, write

import isoseg
from isoseg.errors import DataError, OptionError

AWKWARD = ["<b>R&D</b>", "=1+1", "森林", "007"]


@pytest.fixture(scope="module")
def classified(olinda, tmp_path_factory):
    return isoseg.classify(olinda, tmp_path_factory.mktemp("name") / "classes.tif", classes=6).path


@pytest.fixture
def stripes(tmp_path):
    """Another program's map: ten columns each of 1, 2, 3 and 4, and ten of nodata."""
    return write(tmp_path / "stripes.tif", np.tile(np.uint8([1, 2, 3, 4, 0]).repeat(10), (20, 1)), nodata=0)


def test_equal_names_merge_and_the_rest_stay_apart(stripes, tmp_path):
    table = {1: ("Forest", "#112233"), 2: "forest ", 4: "water"}
    result = isoseg.name(stripes, tmp_path / "named.tif", table=table)
    assert read(result.path)[0, ::10].tolist() == [1, 1, 2, 3, 0]
    assert [(item.name, item.pixels) for item in result.classes] == [
        ("Forest", 400),
        ("Class 2", 200),
        ("water", 200),
    ]
    assert (result.classes[0].color, result.unnamed) == ("#112233", (3,))


def test_names_that_are_numbers_become_the_values(stripes, tmp_path):
    isoseg.name(stripes, tmp_path / "named.tif", table={1: 40, 2: "sand", 3: 1, 4: 40.0})
    assert read(tmp_path / "named.tif")[0, ::10].tolist() == [40, 2, 1, 40, 0]


def test_a_changed_colour_wins_among_merged_classes(classified, tmp_path):
    old = sorted(isoseg.info(classified).facts["classes"], key=lambda item: item["pixels"])
    table = {item["value"]: ("land", item["color"]) for item in old}
    assert isoseg.name(classified, tmp_path / "a.tif", table=table).classes[0].color == old[-1]["color"]
    table[old[0]["value"]] = ("land", "red")
    assert isoseg.name(classified, tmp_path / "b.tif", table=table).classes[0].color == "#ff0000"


def test_awkward_names_stay_text_everywhere(stripes, tmp_path, command):
    table = write_table(tmp_path / "names.csv", **{"class": [1, 2, 3, 4], "name": AWKWARD})
    named = tmp_path / "named.tif"
    status, out, _ = command("name", stripes, "--table", table, "-o", named, "--json")
    assert status == 0
    assert [item["name"] for item in json.loads(out)["classes"]] == AWKWARD
    with rasterio.open(named) as raster:
        assert [item["name"] for item in json.loads(raster.tags()["ISOSEG_CLASSES"])] == AWKWARD
    assert [
        item.text for item in ElementTree.parse(f"{named}.aux.xml").iter("Category") if item.text
    ] == AWKWARD
    style = ElementTree.parse(named.with_suffix(".qml"))
    assert [item.get("label") for item in style.iter("paletteEntry")] == AWKWARD


def test_a_vote_lists_ties_silent_classes_and_lost_points(stripes, tmp_path, command):
    cols = [1, 2, 3, 11, 12, 31, 45, 70, 5]
    labels = ["sand", "Sand", "mud", "sand", "reed", "sand", "mud", "mud", ""]
    points = write_points(tmp_path / "points.csv", [3] * 9, cols, labels)
    _, out, err = command("name", stripes, "--reference", points, "-o", tmp_path / "named.tif", "--json")
    result = json.loads(out)
    assert [row["name"] for row in result["naming"]] == ["sand", "reed", "Class 3", "sand"]
    assert (result["ties"], result["no_label"]) == ([{"class": 2, "labels": ["reed", "sand"]}], [3])
    lost = [(point["place"], point["reason"]) for point in result["left_out"]["points"]]
    assert lost == [("line 8", "on nodata"), ("line 9", "off the map")]
    assert result["left_out"]["without_a_label"] == 1
    assert "tied" in err
    _, out, _ = command("name", stripes, "--reference", points, "-o", tmp_path / "again.tif")
    assert all(text in out for text in ("2 of 3", "tied with sand", "no label", "off the map"))


@pytest.mark.parametrize(("dtype", "step"), [("uint8", 1), ("int16", -300), ("int32", 100_000)])
def test_any_integer_map_takes_the_majority_of_a_raster(tmp_path, dtype, step):
    classes, truth = patches((600, 1100), 7, 50), patches((600, 1100), 3, 90, seed=1)
    source = write(tmp_path / "map.tif", classes.astype(dtype) * step, nodata=7 * step)
    reference = write(tmp_path / "truth.tif", truth.astype("float32"))
    isoseg.name(source, tmp_path / "named.tif", reference=reference, reference_names={1: "a", 2: "b", 3: "c"})
    winners = ["", *("_abc"[np.bincount(truth[classes == value]).argmax()] for value in range(1, 7)), ""]
    assert (names_at_pixels(tmp_path / "named.tif") == np.array(winners)[classes]).all()


def test_a_stored_mask_becomes_nodata(tmp_path):
    values = patches((30, 30), 3) - 1
    with rasterio.open(write(tmp_path / "map.tif", values), "r+") as raster:
        raster.write_mask(np.tri(30, dtype=bool))
    isoseg.name(tmp_path / "map.tif", tmp_path / "named.tif", table={0: "a", 1: "b", 2: "c", 9: "absent"})
    assert (read(tmp_path / "named.tif") == (values + 1) * np.tri(30)).all()


def test_polygons_vote_by_pixel_and_not_where_they_disagree(stripes, tmp_path):
    x, y = ground([0, 0, 0, 0, 19], [-0.5, 5.5, 3.5, 19.5, 0])
    boxes = [shapely.box(x[0], y[4], x[1], y[0]), shapely.box(x[2], y[4], x[3], y[0])]
    boxes = shapely.buffer(boxes, 1, join_style="mitre")
    reference = write_shapes(tmp_path / "areas.gpkg", boxes, cover=["reed", "mud"])
    ballots = isoseg.name(stripes, tmp_path / "named.tif", reference=reference).ballots
    assert ballots == {1: ("reed", 80, 160, ("mud",)), 2: ("mud", 200, 200, ())}


def test_cleaning_follows_merging(tmp_path):
    source = write(tmp_path / "map.tif", patches((80, 90), 6, 2), nodata=0)
    table = dict(zip(range(1, 7), "aabbcc", strict=True))
    merged = read(isoseg.name(source, tmp_path / "merged.tif", table=table).path)
    cleaned = read(isoseg.name(source, tmp_path / "cleaned.tif", table=table, smooth=3, min_area="1ha").path)
    assert (merged == (read(source) + 1) // 2).all()
    assert (cleaned == isoseg.postprocess.sieve(isoseg.postprocess.majority(merged, 3), 12)).all()


def test_a_model_named_twice_predicts_the_named_map(olinda, classified, tmp_path):
    isoseg.name(classified, tmp_path / "once.tif", table={1: "wet", 3: "wet", 2: "dry", 6: "bright"})
    twice = isoseg.name(
        tmp_path / "once.tif",
        tmp_path / "twice.tif",
        table={2: "land", 5: "land"},
        save_model=tmp_path / "m.json",
    )
    predicted = isoseg.predict(olinda, tmp_path / "predicted.tif", model=tmp_path / "m.json")
    assert (read(predicted.path) == read(twice.path)).all()
    assert predicted.classes == twice.classes
    assert list(names_of(predicted.path).values()) == ["wet", "land", "Class 3", "Class 4"]


def test_regions_can_be_named_but_give_no_model(olinda, stripes, tmp_path):
    regions = isoseg.classify(olinda, tmp_path / "regions.tif", classes=3, regions=5, preset="spectral").path
    assert isoseg.name(regions, tmp_path / "named.tif", table={5: "town"}).classes[4].name == "town"
    for source, cause in ((regions, "map of regions"), (stripes, "no isoseg model")):
        with pytest.raises(DataError, match=cause):
            isoseg.name(source, tmp_path / "other.tif", table={1: "a"}, save_model=tmp_path / "m.json")


def test_faults_leave_every_file_as_it_was(classified, tmp_path):
    table = write_table(tmp_path / "names.csv", **{"class": [1], "name": ["a"]})
    truth = write(tmp_path / "truth.tif", patches((9, 9)))
    before, output = listing(tmp_path), tmp_path / "named.tif"
    for error, cause, target, keywords in [
        (OptionError, "one of the two", output, {}),
        (OptionError, "describes a `reference`", output, {"table": table, "field": "x"}),
        (OptionError, "is an input", truth, {"reference": truth}),
        (OptionError, "is an input", output, {"table": table, "save_model": table}),
        (OptionError, "is an input", classified, {"table": table}),
        (DataError, r"lacks \(7\)", output, {"table": {1: "a", 7: "b"}}),
        (DataError, "control character", output, {"table": {1: "a\x00"}}),
        (DataError, "labels no class", output, {"reference": truth}),
    ]:
        with pytest.raises(error, match=cause):
            isoseg.name(classified, target, overwrite=True, **keywords)
    assert listing(tmp_path) == before


def test_a_table_that_counts_from_zero_is_refused(classified, tmp_path):
    with pytest.raises(DataError, match="counts from 0"):
        isoseg.name(classified, tmp_path / "named.tif", table=dict(enumerate("abcdef")))


def test_names_typed_in_qgis_merge_without_a_table(olinda, tmp_path):
    path = isoseg.classify(olinda, tmp_path / "map.tif", classes=3).path
    style = path.with_suffix(".qml")
    style.write_text(style.read_text().replace("Class 2", "land").replace("Class 3", "land"))
    assert [item.name for item in isoseg.name(path, tmp_path / "named.tif").classes] == ["Class 1", "land"]


def test_another_maps_unedited_style_lends_no_names(classified, tmp_path):
    isoseg.name(classified, tmp_path / "a.tif", table={1: "water"})
    isoseg.name(classified, tmp_path / "b.tif", table={1: "shadow"})
    (tmp_path / "b.qml").replace(tmp_path / "a.qml")
    assert names_of(tmp_path / "a.tif")[1] == "water"
