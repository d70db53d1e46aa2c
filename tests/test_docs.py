"""The manual's `sh` and `python` blocks run, its links work, and its generated parts are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pyogrio
import pytest
from making import read
from skimage import data, io

import isoseg

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "sample_rasters"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
RUNNABLE = [page for page in PAGES if page.name != "qgis.md"]  # Its examples need QGIS: see in_qgis.


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def fill_in_classes(points, labelled_map):
    """Do what the manual leaves to the reader, by copying the names from a map."""
    meta, _, places, columns = pyogrio.raw.read(points)
    fields = dict(zip(meta["fields"], columns, strict=True))
    names = {item.value: item.name for item in labelled_map.classes}
    values = fields["map_class"] if "map_class" in fields else fields["stratum"]
    fields["class"] = np.array([names[int(value)] for value in values], object)
    points.unlink()
    pyogrio.raw.write(
        points, places, list(fields.values()), list(fields), geometry_type="Point", crs=meta["crs"]
    )


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """A folder of the files that the examples speak of."""
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("docs") / "files")
    shutil.copy(folder / "olinda_landsat7.tif", folder / "scene.tif")
    shutil.copy(folder / "coffee.jpg", folder / "photo.jpg")
    io.imsave(folder / "mosaic.png", np.hstack([data.brick(), data.grass(), data.gravel()])[:200])
    (folder / "names.csv").write_text(blocks(ROOT / "docs" / "naming.md", "csv")[0])
    isoseg.classify(folder / "photo.jpg", folder / "labels.png", preset="photo")
    classes = isoseg.classify(folder / "scene.tif", folder / "classes.tif")
    named = isoseg.name(classes.path, folder / "named.tif", table=folder / "names.csv")
    for source, name, random in (classes, "points", False), (named, "checks", True), (named, "sample", True):
        isoseg.points(source.path, folder / f"{name}.gpkg", random=random)
        fill_in_classes(folder / f"{name}.gpkg", source)
    return folder


@pytest.fixture
def workspace(stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "files"))


def test_the_tutorial_leads_to_a_named_map_with_areas_polygons_and_a_report(command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "files"))
    for program, *words in commands(TUTORIAL):
        status, _, errors = command(*words)
        assert (program, status) == ("isoseg", 0), errors
    *_, (classes, names, pixels, hectares) = pyogrio.raw.read("final.gpkg")
    assert {"water", "trees", "town"} <= set(names)
    assert hectares.sum() == pytest.approx(349 * 352 * 28.5**2 / 10_000, rel=0.005)
    assert np.array_equal(np.bincount(classes, pixels), np.bincount(read("final.tif").ravel()))
    assert "town" in Path("final.html").read_text("utf-8")
    assert names[classes == read("final.tif")[-1, -1]][0] == "water"


@pytest.mark.parametrize(
    "words", [words for page in RUNNABLE if page != TUTORIAL for words in commands(page)], ids=" ".join
)
def test_a_command_runs(words, command, workspace):
    writes = "-o" in words or "--preview" in words
    status, output, errors = command(*words[1:], *["--overwrite"] * writes)
    assert (words[0], status) == ("isoseg", 0), errors
    assert output


@pytest.mark.parametrize("page", [page for page in RUNNABLE if blocks(page, "python")], ids=lambda p: p.name)
def test_a_pages_python_runs(page, workspace):
    matplotlib.use("agg")
    code = "".join(blocks(page, "python"))
    outputs = [Path(name) for name in re.findall(r'isoseg\.\w+\("[^"]+", "([^"]+)"', code)]
    for output in outputs:
        for file in Path().glob(f"{output.stem}.*"):
            file.unlink()
    exec(compile(code, page.name, "exec"), {"isoseg": isoseg})
    plt.close("all")
    assert all(output.exists() for output in outputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_generated_files_are_current():
    for path, make in runpy.run_path(str(ROOT / "scripts" / "generate.py"))["FILES"].items():
        assert path.read_text("utf-8") == make(), "run scripts/generate.py"
