"""What the checks share: layers, the two ways to run isoseg, and reading the results."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import processing
from osgeo import gdal
from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsPalettedRasterRenderer,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

gdal.UseExceptions()

# A copy, because QGIS leaves statistics beside what it opens.
_SCRATCH = tempfile.TemporaryDirectory()
OLINDA = Path(
    shutil.copy(Path(__file__).parents[3] / "sample_rasters" / "olinda_landsat7.tif", _SCRATCH.name)
)
PYTHON = os.environ["ISOSEG_PYTHON"]
TEMPORARY = "TEMPORARY_OUTPUT"
ROWS, COLS, PIXEL, WEST, NORTH = 40, 60, 10, 500_000, 5_000_000
QUICK = {"CLASSES": "3", "PRESET": "spectral"}

project = QgsProject.instance()


class Feedback(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.stages, self.percents, self.notes, self.errors, self.commands = [], [], [], [], []
        self.progressChanged.connect(self.percents.append)

    def setProgressText(self, text):
        self.stages.append(text)

    def pushWarning(self, text):
        self.notes.append(text)

    def reportError(self, text, fatal=False):
        self.errors.append(text)

    def pushCommandInfo(self, text):
        self.commands.append(text)


def cli(*arguments, as_json=True):
    command = [PYTHON, "-m", "isoseg", *map(str, arguments), *["--json"] * as_json]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GDAL", "PROJ"))}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if as_json else done.stdout


def run(algorithm, feedback=None, **values):
    return processing.runAndLoadResults(f"isoseg:{algorithm}", {"OUTPUT": TEMPORARY} | values, feedback)


def refusal(algorithm, **values):
    try:
        run(algorithm, **values)
    except QgsProcessingException as error:
        return str(error)
    raise AssertionError("it ran")


def classified(layer, **values):
    return pixels(run("classify", INPUT=layer, **QUICK | values)["OUTPUT"])


def loaded(path):
    (layer,) = (layer for layer in project.mapLayers().values() if layer.source().split("|")[0] == str(path))
    return layer


def pixels(path):
    return gdal.Open(str(path)).ReadAsArray()


def legend(layer):
    assert isinstance(layer.renderer(), QgsPalettedRasterRenderer)
    return [(item.value, item.label, item.color.name()) for item in layer.renderer().classes()]


def legend_in(result):
    return [(item["value"], item["name"], item["color"]) for item in result["classes"]]


def stripes(bands=3):
    """Three upright stripes of cover, in values from 30 to 190."""
    levels = np.repeat([30, 100, 170], COLS // 3)
    return (levels + np.random.default_rng(0).integers(0, 20, (bands, ROWS, COLS))).astype(np.uint8)


def write(path, values, nodata=None, crs="EPSG:32633", names=()):
    raster = gdal.GetDriverByName("GTiff").Create(str(path), COLS, ROWS, len(values), gdal.GDT_Byte)
    raster.SetGeoTransform((WEST, PIXEL, 0, NORTH, 0, -PIXEL))
    if crs:
        raster.SetProjection(crs)
    for number, band in enumerate(values, 1):
        raster.GetRasterBand(number).WriteArray(band)
        if nodata is not None:
            raster.GetRasterBand(number).SetNoDataValue(nodata)
    for number, name in enumerate(names, 1):
        raster.GetRasterBand(number).SetDescription(name)
    return path


def add_raster(source, name="scene", provider="gdal"):
    layer = QgsRasterLayer(str(source), name, provider)
    assert layer.isValid()
    return project.addMapLayer(layer)


def add_scratch(kind, rows):
    """A layer in memory, from rows of a geometry's WKT and then attributes."""
    layer = QgsVectorLayer(kind, "drawn: 1/2", "memory")
    for shape, *attributes in rows:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(shape))
        feature.setAttributes(attributes)
        assert layer.dataProvider().addFeature(feature)
    return project.addMapLayer(layer)


def place(col, row):
    return f"{WEST + col * PIXEL} {NORTH - row * PIXEL}"


def polygon(*corners):
    return f"POLYGON (({', '.join(place(*corner) for corner in (*corners, corners[0]))}))"


def box(left, top, right, bottom):
    return polygon((left, top), (right, top), (right, bottom), (left, bottom))


@cache
def _stripes_map():
    folder = Path(QgsApplication.qgisSettingsDirPath(), "stripes")
    folder.mkdir(exist_ok=True)
    values = stripes()
    values[:, :5, :5] = 255
    scene = write(folder / "scene.tif", values, nodata=255)
    return folder, cli("classify", scene, "-o", folder / "map.tif", "-k", 3, "--preset", "spectral")


def stripes_map(folder):
    """A map of `stripes` with a corner of nodata, and what the command said of it."""
    original, result = _stripes_map()
    shutil.copytree(original, folder, dirs_exist_ok=True)
    return folder / "map.tif", result


@contextmanager
def command_set_to(path):
    ProcessingConfig.setSettingValue("ISOSEG_COMMAND", str(path))
    try:
        yield
    finally:
        ProcessingConfig.setSettingValue("ISOSEG_COMMAND", "")


@contextmanager
def command_replaced(folder, source):
    """Run this Python source in place of isoseg."""
    script = folder / "mock isoseg"
    script.write_text(f"#!{PYTHON}\n{source}")
    script.chmod(0o755)
    with command_set_to(script):
        yield
