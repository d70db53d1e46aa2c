"""Raster layers as the project holds them, handed to a command that reads only files."""

from __future__ import annotations

import math
import shutil
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayerStyle,
    QgsProcessingException,
    QgsRasterBlockFeedback,
    QgsRasterDataProvider,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
    QgsRasterRange,
)

from .job import Job, crs_text
from .styles import legend_of, saved_legend

_PROVIDERS_OF_PIXELS = ("gdal", "virtualraster", "postgresraster")
_EXPORT_IT = "Export it first: right-click the layer, choose Export > Save As, and use the GeoTIFF."
_SIDE_FILES = (".tif.aux.xml", ".tif.msk", ".tfw", ".prj")


class _Nodata(NamedTuple):
    """What a layer's properties say of one band."""

    added: tuple[tuple[float, float], ...]
    tag_is_off: bool

    @classmethod
    def of(cls, provider: QgsRasterDataProvider, band: int) -> _Nodata:
        added = tuple((span.min(), span.max()) for span in provider.userNoDataValues(band))
        return cls(added, provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band))


class HeldRaster:
    """A layer's source and what the project changes of it. Make it on the main thread; use it on any."""

    def __init__(self, layer: QgsRasterLayer, job: Job) -> None:
        self.name, self._job = layer.name(), job
        if layer.providerType() not in _PROVIDERS_OF_PIXELS:
            raise QgsProcessingException(f"“{self.name}” is a web map or tiles, not a file. {_EXPORT_IT}")
        self._provider = provider = layer.dataProvider().clone()
        self._source = layer.source()
        self._bands = range(1, layer.bandCount() + 1)
        self._crs = layer.crs()
        self._crs_is_assigned = self._crs.isValid() and self._crs != provider.crs()
        self._nodata = {_Nodata.of(provider, band) for band in self._bands}
        self._nodata_is_edited = any(any(band) for band in self._nodata)
        # What follows a | is for QGIS alone, and /vsimem is its memory.
        self._is_file = layer.providerType() == "gdal" and not (
            "|" in self._source or "/vsimem/" in self._source
        )
        # Processing opens a path without its style, so only a project's layer has a legend to trust.
        self._legend = legend_of(layer) if job.holds(layer) else []
        self._style = QgsMapLayerStyle()
        if self._legend:
            self._style.readFromLayer(layer)

    def as_options(self) -> dict[str, str] | None:
        """The options that make the command see the file as the layer does; None if there are none."""
        options = {"--crs": crs_text(self._crs)} if self._crs_is_assigned else {}
        if self._nodata_is_edited:
            value = self._only_nodata()
            if value is None:
                return None
            options["--nodata"] = repr(value)
        return options if self._is_file else None

    def _only_nodata(self) -> float | None:
        """The one stored value that is missing data in every band, or NaN if none is."""
        provider, (nodata, *others) = self._provider, self._nodata
        values = {edge for span in nodata.added for edge in span}
        # QGIS compares added values with the scaled pixels, and the command with the stored ones.
        scaled = any((provider.bandScale(band), provider.bandOffset(band)) != (1, 0) for band in self._bands)
        if others or (values and scaled) or any(map(math.isnan, values)):
            return None
        tags = (
            provider.sourceNoDataValue(band) for band in self._bands if provider.useSourceNoDataValue(band)
        )
        values |= {tag for tag in tags if not math.isnan(tag)}
        return None if len(values) > 1 else next(iter(values), math.nan)

    def source(self) -> str:
        return self._source

    def as_file(self) -> str:
        """A file that needs no options: the source, or else a copy with the project's changes in it."""
        return self._source if self.as_options() == {} else str(self._export())

    def as_map_file(self) -> str:
        """As `as_file`, with the names and colours that the layer's legend shows."""
        relabelled = self._legend and not (self._is_file and self._legend == saved_legend(self._source))
        if self.as_options() == {} and not relabelled:
            return self._source
        plain = self._source.endswith(".tif") and Path(self._source).is_file() and not self._nodata_is_edited
        copy = self._copy() if plain else self._export()
        if self._legend:
            copy.with_suffix(".qml").write_text(self._style.xmlData(), encoding="utf-8")
        return str(copy)

    def _copy(self) -> Path:
        """Unlike an export, this keeps the map's record of its model and of the points that named it."""
        source, copy = Path(self._source), self._job.stand_in(self._source, self.name, ".tif")
        for suffix in (".tif", *_SIDE_FILES):
            if source.with_suffix(suffix).exists():
                shutil.copyfile(source.with_suffix(suffix), copy.with_suffix(suffix))
        if self._crs_is_assigned:
            _annotate(copy, crs=self._crs)
        return copy

    def _export(self) -> Path:
        provider, (nodata, *others) = self._provider, self._nodata
        if others or nodata.tag_is_off:
            raise QgsProcessingException(
                f"The nodata settings of “{self.name}” do not fit a GeoTIFF. In its Transparency properties, "
                "tick the layer's own nodata value, and give every band the same additional one."
            )
        self._job.feedback.setProgressText(f"Copying “{self.name}” as the project shows it")
        pipe, nuller = QgsRasterPipe(), QgsRasterNuller()
        for band in self._bands:
            nuller.setNoData(band, [QgsRasterRange(*span) for span in nodata.added])
        pipe.set(provider.clone())
        pipe.insert(1, nuller)
        copy = self._job.stand_in(self._source, self.name, ".tif")
        writer, watcher = QgsRasterFileWriter(str(copy)), QgsRasterBlockFeedback()
        self._job.pass_cancel_to(watcher)
        size = provider.xSize(), provider.ySize()
        fault = writer.writeRaster(pipe, *size, provider.extent(), self._crs, self._job.transforms, watcher)
        if fault != QgsRasterFileWriter.WriterError.NoError and not watcher.isCanceled():
            raise QgsProcessingException(f"“{self.name}” could not be copied to {copy.parent}. {_EXPORT_IT}")
        # QGIS shows a band as "Band 3: red".
        _annotate(copy, names=[provider.generateBandName(band).partition(": ")[2] for band in self._bands])
        return copy


def _annotate(
    raster: Path, crs: QgsCoordinateReferenceSystem | None = None, names: list[str] | None = None
) -> None:
    """Give a raster a CRS or band names, in the side file that GDAL prefers to the raster's own word."""
    path = raster.with_name(raster.name + ".aux.xml")
    root = ElementTree.parse(path).getroot() if path.exists() else ElementTree.Element("PAMDataset")
    if crs is not None:
        for earlier in root.findall("SRS"):
            root.remove(earlier)
        ElementTree.SubElement(root, "SRS").text = crs_text(crs)
    for number, name in enumerate(names or (), 1):
        band = ElementTree.SubElement(root, "PAMRasterBand", band=str(number))
        ElementTree.SubElement(band, "Description").text = name
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
