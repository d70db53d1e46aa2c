"""What a report says, and which maps it takes."""

import html
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from affine import Affine
from making import UTM, listing, read, tiled, write
from PIL import Image
from skimage.segmentation import find_boundaries

import isoseg
from isoseg.errors import DataError, FileError, MissingExtraError, OptionError
from isoseg.reporting import drawing


def means_of(result):
    return np.array([item["mean"] for item in result.to_dict()["signatures"]])


def true_means(values, labels):
    return np.array([values[:, labels == value].mean(axis=1) for value in np.unique(labels[labels > 0])])


def test_the_command_writes_the_page_that_classify_does(command, mapped, olinda, tmp_path):
    status, out, _ = command(
        "report", olinda, "--map", mapped / "map.tif", "-o", tmp_path / "r.html", "--json"
    )
    assert status == 0 and (tmp_path / "r.html").read_bytes() == (mapped / "report.html").read_bytes()

    found, labels, values = json.loads(out), read(mapped / "map.tif"), read(olinda, None)
    assert [item["pixels"] for item in found["classes"]] == np.bincount(labels.ravel())[1:].tolist()
    for item in found["signatures"]:
        pixels = values[:, labels == item["class"]]
        np.testing.assert_allclose(item["mean"], pixels.mean(axis=1), atol=0.5)
        np.testing.assert_allclose(item["median"], np.median(pixels, axis=1), atol=1)
        np.testing.assert_allclose(item["std"], pixels.std(axis=1), rtol=0.1)
    np.testing.assert_allclose(found["scene_signature"]["mean"], values.mean(axis=(1, 2)), atol=0.3)
    np.testing.assert_allclose(found["scene_signature"]["median"], np.median(values, axis=(1, 2)), atol=1)


def test_the_commands_on_the_page_make_the_map_again(command, olinda, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    isoseg.classify(olinda, "it's raw.tif", classes=(3, 5), bands="2-5", seed=4)
    isoseg.clean("it's raw.tif", "clean.tif", min_area=40)
    result = isoseg.report(olinda, "r.html", map="clean.tif")
    assert result.to_dict()["bands"] == ("band 2", "band 3", "band 4", "band 5")

    lines = re.search('<pre id="commands">(.*?)</pre>', result.report.read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "again").mkdir()
    monkeypatch.chdir(tmp_path / "again")
    assert [command(*shlex.split(line)[1:])[0] for line in html.unescape(lines).splitlines()] == [0, 0]
    np.testing.assert_array_equal(read("clean.tif"), read(tmp_path / "clean.tif"))


@pytest.mark.parametrize("georeferenced", [True, False])
def test_a_cropped_map_finds_its_place_in_the_scene(olinda, tmp_path, georeferenced):
    values = read(olinda, None)[:3]
    if georeferenced:
        scene = write(tmp_path / "scene.tif", values)
        box = 500_000 + 30 * 200, 5_000_000 - 30 * 250, 500_000 + 30 * 330, 5_000_000 - 30 * 150
    else:
        scene, box = tmp_path / "scene.png", (200, 150, 330, 250)
        Image.fromarray(np.moveaxis(values, 0, -1)).save(scene)
    isoseg.classify(scene, tmp_path / "map.tif", classes=3, aoi=box)
    result = isoseg.report(scene, map=tmp_path / "map.tif", preview=tmp_path / "p.jpg")
    expected = true_means(values[:, 150:250, 200:330], read(tmp_path / "map.tif"))
    np.testing.assert_allclose(means_of(result), expected)


def test_another_programs_map_on_another_grid_in_the_bands_own_units(tmp_path):
    labels = np.random.default_rng(0).choice(np.array([-5, 0, 70_000, -9999], np.int32), (40, 50))
    stored = np.stack([labels == -5, labels == 70_000]).repeat(3, 1).repeat(3, 2) * np.uint16(
        1000
    ) + np.uint16(8)
    scene = write(tmp_path / "scene.tif", stored)
    with rasterio.open(scene, "r+") as raster:
        raster.scales, raster.offsets = (0.001, 0.001), (2, 2)
    coarse = Affine(90, 0, UTM["transform"].c, 0, -90, UTM["transform"].f)
    result = isoseg.report(
        scene, tmp_path / "r.html", map=write(tmp_path / "m.tif", labels, transform=coarse, nodata=-9999)
    )
    assert [item.value for item in result.areas.classes] == [-5, 0, 70_000]
    np.testing.assert_allclose(means_of(result), [[3.008, 2.008], [2.008, 2.008], [2.008, 3.008]])


def test_a_class_of_one_pixel_in_a_large_scene_is_found_whatever_the_layout(scene, tmp_path):
    values = read(scene, None)
    labels = np.where(values[0] == 0, 0, 1 + (values[3] > 11_000)).astype(np.uint8)
    labels[1031, 1207] = 3
    path = write(tmp_path / "map.tif", labels, nodata=0, **tiled(256))
    result = isoseg.report(scene, tmp_path / "a.html", map=path)
    np.testing.assert_array_equal(means_of(result)[2], values[:, 1031, 1207])
    np.testing.assert_allclose(means_of(result), true_means(values, labels), rtol=0.005)

    isoseg.report(write(tmp_path / "scene.tif", values, nodata=0), tmp_path / "b.html", map=path, threads=1)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_the_worst_page_stays_under_five_megabytes(tmp_path):
    rng = np.random.default_rng(0)
    small = rng.integers(1, 256, (200, 280, 280), np.uint8)
    scene = write(tmp_path / "cube.tif", small, transform=Affine(150, 0, 500_000, 0, -150, 5_000_000))
    noise = write(tmp_path / "map.tif", rng.integers(1, 256, (1400, 1400), np.uint8))
    page = isoseg.report(scene, tmp_path / "r.html", map=noise).report
    assert page.stat().st_size < 5_000_000 and page.read_text("utf-8").count('<article class="card') == 255


def test_gaps_in_a_time_series_and_a_lone_class_leave_no_nan(tmp_path):
    values = np.full((3, 30, 30), 0.5, np.float32)
    values[1, :20] = np.nan
    scene = write(tmp_path / "series.tif", values)
    isoseg.classify(scene, tmp_path / "map.tif", classes=1, fill_gaps=True)
    result = isoseg.report(scene, tmp_path / "r.html", map=tmp_path / "map.tif")
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["silhouette"] is None and found["signatures"][0]["mean"] == [0.5] * 3
    assert not re.search(r"\bnan\b", re.sub('base64,[^"]*', "", result.report.read_text("utf-8")))


def test_previews_keep_the_pictures_size_and_colours(photo, tmp_path):
    Image.open(photo).save(photo := tmp_path / "photo.png")  # JPEG decoders differ a little.
    options = {"preset": "photo", "classes": 4, "preview": tmp_path / "mean.png", "preview_style": "mean"}
    isoseg.classify(photo, tmp_path / "map.tif", **options)
    isoseg.report(photo, map=tmp_path / "map.tif", preview=tmp_path / "lines.png", preview_style="outlines")
    labels = read(tmp_path / "map.tif")
    picture, mean, lines = (
        np.array(Image.open(path)) for path in (photo, options["preview"], tmp_path / "lines.png")
    )
    np.testing.assert_allclose(mean, true_means(np.moveaxis(picture, -1, 0), labels)[labels - 1], atol=1)
    drawn, near_a_border = (np.abs(lines.astype(int) - picture) > 4).any(axis=2), find_boundaries(labels)
    assert drawn[~near_a_border].mean() < 0.001 and drawn[near_a_border].mean() > 0.4


def test_a_preview_past_the_limit_is_thinned(olinda, mapped, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_PREVIEW_SIDE", 150)
    isoseg.report(olinda, map=mapped / "map.tif", preview=tmp_path / "p.png", preview_style="mean")
    thinned, labels = np.array(Image.open(tmp_path / "p.png")), read(mapped / "map.tif")[::3, ::3]
    assert [len(np.unique(thinned[labels == value], axis=0)) for value in range(1, 7)] == [1] * 6


def test_the_usual_preview_shows_each_class_in_its_share(mapped):
    picture = np.array(Image.open(mapped / "preview.png"))
    legend = isoseg.Model.load(mapped / "model.json").legend
    counts = np.array(
        [(picture[:, picture.shape[1] // 2 :] == item.rgb).all(axis=2).sum() for item in legend]
    )
    labels = read(mapped / "map.tif")
    np.testing.assert_allclose(
        counts / counts.sum(), np.bincount(labels.ravel())[1:] / labels.size, atol=0.005
    )


def test_refusals_name_the_cause_and_leave_nothing(olinda, photo, mapped, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    elsewhere = write(tmp_path / "elsewhere.tif", rng.integers(1, 99, (6, 20, 20), np.uint8))
    segments = write(tmp_path / "segments.tif", np.arange(400, dtype=np.uint16).reshape(20, 20))
    before, page, ours = listing(tmp_path), tmp_path / "r.html", mapped / "map.tif"
    monkeypatch.setitem(sys.modules, "umap", None)
    for error, message, source, output, options in [
        (DataError, "lies outside", elsewhere, page, {"map": ours}),
        (DataError, "400 classes", elsewhere, page, {"map": segments}),
        (DataError, "bands", photo, page, {"map": ours}),
        (DataError, "give a map", olinda, page, {"map": olinda}),
        (FileError, "exists already", olinda, segments, {"map": ours}),
        (OptionError, "is an input", olinda, ours, {"map": ours, "overwrite": True}),
        (OptionError, "nothing to write", olinda, None, {"map": ours}),
        (OptionError, "ends in .png", olinda, page, {"map": ours, "preview": "p.gif"}),
        (MissingExtraError, "umap", olinda, page, {"map": ours, "embedding": "umap"}),
    ]:
        with pytest.raises(error, match=message):
            isoseg.report(source, output, **options)
    with pytest.raises(OptionError, match="`each`"):
        isoseg.classify([olinda], tmp_path / "maps", each=True, report=page)
    assert listing(tmp_path) == before


def test_libraries_load_only_when_they_are_needed(olinda, tmp_path):
    script = """if True:
        import sys, isoseg
        isoseg.classify(sys.argv[1], "map.tif", classes=3)
        isoseg.tune(sys.argv[1], classes=(2, 3))
        assert "matplotlib" not in sys.modules
        isoseg.report(sys.argv[1], "r.html", map="map.tif")
        assert callable(isoseg.report) and not {"sklearn", "matplotlib.pyplot"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script, olinda], cwd=tmp_path, check=True)
