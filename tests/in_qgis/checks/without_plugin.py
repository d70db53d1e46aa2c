"""Maps dragged into QGIS, and rasters that QGIS exports."""

import numpy as np
import processing
from kit import (
    COLS,
    ROWS,
    add_raster,
    add_scratch,
    cli,
    legend,
    legend_in,
    pixels,
    polygon,
    project,
    stripes,
    stripes_map,
    write,
)
from qgis.core import QgsMapRendererSequentialJob, QgsMapSettings, QgsRasterFileWriter, QgsRasterPipe
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor

INSIDE = np.add(*np.indices((ROWS, COLS))) >= 15
STRIPES = np.repeat([1, 2, 3], COLS // 3)


def save_as(layer, path, rendered=False, margin=0, options=()):
    """What Export > Save As does."""
    pipe = QgsRasterPipe()
    pipe.set(layer.dataProvider().clone())
    if rendered:
        pipe.set(layer.renderer().clone())
    writer = QgsRasterFileWriter(str(path))
    writer.setCreateOptions(list(options))
    size = COLS + 2 * margin, ROWS + 2 * margin
    extent = layer.extent().buffered(margin * layer.rasterUnitsPerPixelX())
    assert writer.writeRaster(pipe, *size, extent, layer.crs(), project.transformContext()) == 0
    return path


def labels_of(path):
    return pixels(cli("classify", path, "-o", path.with_suffix(".map.tif"), "-k", 3)["output"])


def collared(folder):
    return add_raster(write(folder / "scene.tif", np.where(INSIDE, stripes(), 255), nodata=255))


def check_a_dragged_map_is_drawn_in_its_colours(folder):
    source, result = stripes_map(folder)
    layer, settings = add_raster(source), QgsMapSettings()
    assert legend(layer) == legend_in(result)
    settings.setLayers([layer])
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(COLS, ROWS))
    settings.setBackgroundColor(QColor("#ff00ff"))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    drawn = [job.renderedImage().pixelColor(col, 2).name() for col in (2, 10, 30, 50)]
    assert drawn == ["#ff00ff", *(color for _, _, color in legend_in(result))]


def check_raw_data_in_tiles(folder):
    export = save_as(collared(folder), folder / "raw.tif", options=["TILED=YES"])
    assert np.array_equal(labels_of(export), INSIDE * STRIPES)


def check_raw_data_in_strips_with_a_margin(folder):
    scene = add_raster(write(folder / "scene.tif", stripes()))
    export = save_as(scene, folder / "striped.tif", margin=5, options=["COMPRESS=LZW", "BLOCKYSIZE=1"])
    assert np.array_equal(labels_of(export), np.pad(np.tile(STRIPES, (ROWS, 1)), 5))


def check_a_rendered_image(folder):
    export = save_as(collared(folder), folder / "rendered.tif", rendered=True, margin=5)
    assert len(pixels(export)) == 4
    assert np.array_equal(labels_of(export), np.pad(INSIDE * STRIPES, 5))


def check_clipped_by_a_mask(folder):
    scene = add_raster(write(folder / "scene.tif", stripes()))
    mask = add_scratch(
        "Polygon?crs=EPSG:32633", [(polygon((15.5, 0), (60, 0), (60, 40), (0, 40), (0, 15.5)),)]
    )
    for alpha in (False, True):  # Without alpha, the collar is zeros that nothing tags.
        clipped = folder / f"clipped {alpha}.tif"
        values = {"INPUT": scene, "MASK": mask, "ALPHA_BAND": alpha, "OUTPUT": str(clipped)}
        processing.run("gdal:cliprasterbymasklayer", values)
        assert np.array_equal(labels_of(clipped), INSIDE * STRIPES)
