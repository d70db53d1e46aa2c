"""Files that show a raster as its layer does, for when the command's options cannot."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from qgis import processing
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsRasterBlockFeedback,
    QgsRasterDataProvider,
    QgsRasterFileWriter,
    QgsRasterNuller,
    QgsRasterPipe,
    QgsRasterRange,
)

from .job import Job


class Nodata(NamedTuple):
    """What a layer's properties say of one band."""

    added: tuple[tuple[float, float], ...]
    """Ranges of values that are missing data, besides the file's own tag."""
    tag_is_off: bool

    @classmethod
    def of(cls, provider: QgsRasterDataProvider, band: int) -> Nodata:
        added = tuple((span.min(), span.max()) for span in provider.userNoDataValues(band))
        return cls(added, provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band))

    @property
    def is_simple(self) -> bool:
        """Whether at most one value is added, which is all that the properties dialog allows."""
        return len(self.added) <= 1 and all(low == high for low, high in self.added)


def write_virtual(source: str, path: Path, nodata: list[Nodata], crs: str | None, place: bool) -> bool:
    """A VRT takes no time, and keeps the grid and the metadata. False if QGIS's GDAL tools do not work."""
    with suppress(QgsProcessingException):
        values = {"INPUT": source, "OUTPUT": str(path)}
        processing.run("gdal:translate", values, context=QgsProcessingContext(), is_child_algorithm=True)
    if not path.exists():
        return False
    tree = ElementTree.parse(path)
    if crs:
        _replace(tree.getroot(), "SRS", crs)
    if place:
        _replace(tree.getroot(), "GeoTransform", "0, 1, 0, 0, 0, -1")
    for index, band in enumerate(tree.findall("VRTRasterBand")):
        _apply(nodata[index], band)
    tree.write(path, encoding="utf-8")
    return True


def _apply(nodata: Nodata, band: Element) -> None:
    if nodata.tag_is_off:
        _replace(band, "NoDataValue", None)
    for value, _ in nodata.added:
        if band.find("NoDataValue") is None:
            _replace(band, "NoDataValue", repr(value))
        # A source skips pixels of this value, which leaves them at the band's own nodata.
        for source in (child for child in band if child.tag.endswith("Source")):
            source.tag = "ComplexSource"
            _replace(source, "NODATA", repr(value))


def _replace(parent: Element, tag: str, text: str | None) -> None:
    for child in parent.findall(tag):
        parent.remove(child)
    if text is not None:
        SubElement(parent, tag).text = text


def write_pixels(
    provider: QgsRasterDataProvider, path: Path, nodata: Nodata, crs: QgsCoordinateReferenceSystem, job: Job
) -> bool:
    """A GeoTIFF of whatever QGIS reads, as Save As makes it. False if that fails."""
    bands = range(1, provider.bandCount() + 1)
    pipe, nuller, watcher = QgsRasterPipe(), QgsRasterNuller(), QgsRasterBlockFeedback()
    for band in bands:
        nuller.setNoData(band, [QgsRasterRange(*span) for span in nodata.added])
    pipe.set(provider.clone())
    pipe.insert(1, nuller)
    job.pass_cancel_to(watcher)
    grid = provider.xSize(), provider.ySize(), provider.extent(), crs
    fault = QgsRasterFileWriter(str(path)).writeRaster(pipe, *grid, job.transforms, watcher)

    names = Element("PAMDataset")
    for band in bands:
        name = provider.generateBandName(band).partition(": ")[2]  # As in "Band 3: red".
        _replace(SubElement(names, "PAMRasterBand", band=str(band)), "Description", name)
    ElementTree.ElementTree(names).write(f"{path}.aux.xml", encoding="utf-8")
    return fault == QgsRasterFileWriter.WriterError.NoError or watcher.isCanceled()
