import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from making import listing, read, write
from numpy.testing import assert_array_equal

import isoseg
from isoseg.options.commands import COMMANDS


def test_the_map_lies_on_the_scenes_grid_from_dark_to_bright(command, olinda, tmp_path):
    status, out, _ = command("classify", olinda, "-o", tmp_path / "map.tif", "-k", 8, "--json")
    assert status == 0
    assert set(listing(tmp_path)) == {"map.tif", "map.tif.aux.xml", "map.qml"}
    with rasterio.open(tmp_path / "map.tif") as result, rasterio.open(olinda) as source:
        assert (result.crs, result.transform, result.shape) == (source.crs, source.transform, source.shape)
        assert (result.dtypes, result.nodata, result.profile["tiled"]) == (("uint8",), 0, True)
        labels, brightness = result.read(1), source.read().mean(axis=0)
    assert [item["pixels"] for item in json.loads(out)["classes"]] == np.bincount(labels.ravel())[1:].tolist()
    assert (np.diff([brightness[labels == value].mean() for value in range(1, 9)]) > -1).all()


@pytest.mark.parametrize(("classes", "allowed"), [("5-12", range(5, 13)), (None, range(4, 21)), (255, [255])])
def test_the_class_count(olinda, classes, allowed):
    assert isoseg.fit(olinda, classes=classes).n_classes in allowed


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="GDAL's programs are not installed")
@pytest.mark.parametrize("name", ["map.tif", "map.png"])
def test_gdalinfo_shows_place_palette_and_names(olinda, name, tmp_path):
    result = isoseg.classify(olinda, tmp_path / name, classes=3)
    shown = json.loads(subprocess.check_output(["gdalinfo", "-json", result.path]))
    (band,) = shown["bands"]
    assert "UTM zone 25S" in shown["coordinateSystem"]["wkt"]
    assert shown["geoTransform"][1] == pytest.approx(28.5)
    assert (band["noDataValue"], band["categories"]) == (0, ["", "Class 1", "Class 2", "Class 3"])
    assert band["colorTable"]["entries"][1:4] == [[*item.rgb, 255] for item in result.classes]
    assert [row["f"][1] for row in shown["rat"]["row"]] == [item.pixels for item in result.classes]


def test_a_cog_has_overviews_of_real_classes(scene, tmp_path):
    result = isoseg.classify(scene, tmp_path / "map.tif", classes=3, cog=True, co={"COMPRESS": "ZSTD"})
    with rasterio.open(result.path) as cog:
        assert (cog.tags(ns="IMAGE_STRUCTURE")["LAYOUT"], cog.compression.name) == ("COG", "zstd")
        assert cog.overviews(1)
        assert np.mean(cog.read(1, out_shape=(550, 650)) == cog.read(1)[::2, ::2]) > 0.95
    assert isoseg.info(result.path).facts["model"] == json.loads(json.dumps(result.model.to_dict()))


def test_the_recorded_command_makes_the_same_map(command, olinda, tmp_path):
    source = shutil.copy(olinda, tmp_path / "it's a $cene.tif")
    options = {
        "classes": (4, 6),
        "bands": [1, 3, 4],
        "min_area": "1ha",
        "guess": False,
        "texture": (3, 5),
        "seed": 3,
    }
    first = isoseg.classify(source, tmp_path / "first.tif", **options)
    line = dict(isoseg.info(first.path).tables()[0].rows)["made by"]
    assert command(*shlex.split(line)[1:], "-o", tmp_path / "second.tif")[0] == 0
    assert_array_equal(read(tmp_path / "second.tif"), read(first.path))


def test_confidence_is_the_margin_and_zero_where_cleanup_moved_a_pixel(scene, tmp_path):
    from scipy.spatial.distance import cdist

    options = {"preset": "spectral", "classes": 5, "smooth": 3}
    result = isoseg.classify(scene, tmp_path / "map.tif", confidence=tmp_path / "sure.tif", **options)
    table, _, valid = isoseg.load_features(scene, preset="spectral")
    distances, confidence = cdist(table, result.model.centres), read(tmp_path / "sure.tif")
    nearest, second = np.sort(distances, axis=1).T[:2]
    kept = distances.argmin(axis=1) + 1 == read(result.path)[valid]
    assert 0 < kept.mean() < 1
    np.testing.assert_allclose(confidence[valid], 100 * (1 - nearest / second) * kept, atol=0.51)
    assert (confidence[~valid] == 255).all()


def test_likelihood_labelling_is_that_of_gaussian_classes(olinda, tmp_path):
    from scipy.stats import multivariate_normal

    result = isoseg.classify(
        olinda, tmp_path / "map.tif", preset="spectral", classes=5, labelling="likelihood"
    )
    table, _, _ = isoseg.load_features(olinda, preset="spectral")
    shapes = zip(result.model.centres, result.model.clustering.covariances, strict=True)
    likeliest = np.argmax([multivariate_normal(*shape).logpdf(table) for shape in shapes], axis=0) + 1
    assert np.mean(likeliest == read(result.path).ravel()) > 0.995


def test_classic_starts_from_centres_in_the_bands_own_units(command, tmp_path):
    points = np.array([(0, 0), (1, 1), (2, 2), (4, 3), (5, 3), (4, 4), (5, 4), (6, 5)], np.uint8) + 1
    (tmp_path / "start.csv").write_text("1,1\n")
    settings = "-k 2 --algorithm classic --min-cluster-size 1 --split-std 1 --merge-distance 4"
    settings += " --max-merges 0 --max-iter 4"
    path = write(tmp_path / "points.tif", points.T[:, None])
    command("fit", path, "-o", tmp_path / "model.json", "--init", tmp_path / "start.csv", *settings.split())
    np.testing.assert_allclose(
        isoseg.Model.load(tmp_path / "model.json").centres, [(2, 2), (5.8, 4.8)], rtol=1e-6
    )


def test_each_shares_one_model_between_scenes_of_one_name_and_other_units(olinda, tmp_path):
    values = read(olinda, None).astype(np.uint16)
    for folder, offset in ("a", 0), ("b", 1000):
        (tmp_path / folder).mkdir()
        with rasterio.open(write(tmp_path / folder / "scene.tif", values + offset), "r+") as raster:
            raster.offsets = [-offset] * 6
    sources = [tmp_path / folder / "scene.tif" for folder in "ab"]
    first, second = isoseg.classify(sources, tmp_path / "maps", each=True, classes=5).maps
    assert (first.path.name, second.path.name) == ("a_scene_classes.tif", "b_scene_classes.tif")
    assert np.mean(read(first.path) == read(second.path)) > 0.9999
    assert all(item.pixels for item in first.classes)


def test_segment_takes_what_scikit_image_does(photo):
    from skimage.measure import label

    rgb = np.moveaxis(read(photo, None), 0, -1)[::2, ::2]
    inside = np.hypot(*np.ogrid[-100:100, -150:150]) < 90
    labels = isoseg.segment(rgb, mask=inside, regions=7)
    assert_array_equal(labels > 0, inside)
    assert label(labels).max() == labels.max() == 7
    hidden = np.ma.masked_array(rgb, np.dstack([~inside] * 3))
    for same in hidden, np.dstack([rgb, inside * np.uint8(255)]):
        assert_array_equal(isoseg.segment(same, regions=7), labels)
    assert set(np.unique(isoseg.segment(rgb[..., 0] / 255, classes=3))) == {1, 2, 3}


def test_info_describes_scenes_maps_and_models(command, scene, tmp_path):
    isoseg.classify(scene, tmp_path / "map.tif", classes=3, save_model=tmp_path / "model.json")
    paths = {"scene": scene, "map": tmp_path / "map.tif", "model": tmp_path / "model.json"}
    facts = {kind: json.loads(command("info", path, "--json")[1]) for kind, path in paths.items()}
    assert [item["kind"] for item in facts.values()] == list(paths)
    assert facts["scene"]["valid_share"] == pytest.approx(np.mean(read(scene) > 0), abs=0.005)
    assert facts["map"]["unlabelled"]["pixels"] == np.sum(read(scene) == 0)
    assert "EPSG:32633" in command("info", scene)[1]
    assert "Class 3" in command("info", paths["model"])[1]


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_imports_nothing_heavy(name):
    words = [sys.executable, "-X", "importtime", "-m", "isoseg", *name.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "Usage: isoseg" in done.stdout
    assert not {"numpy", "numba", "rasterio"} & set(done.stderr.split())


def test_numba_is_imported_only_once_the_scene_is_open():
    check = "import sys, isoseg.api.classify; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"


def test_classify_does_not_import_scikit_learn_or_matplotlib(olinda, tmp_path):
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "isoseg",
        "classify",
        olinda,
        "-v",
        "-o",
        tmp_path / "map.tif",
    ]
    imported = set(subprocess.run(words, capture_output=True, text=True, check=True).stderr.split())
    assert imported & {"sklearn", "matplotlib", "skimage", "pandas", "dask", "numba"} == {"numba"}
