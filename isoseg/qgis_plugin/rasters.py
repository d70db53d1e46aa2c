"""Raster layers as the project holds them, handed to a command that reads only files."""

from __future__ import annotations

import math
import re
from pathlib import Path

from qgis.core import QgsMapLayerStyle, QgsProcessingException, QgsRasterLayer, QgsRectangle

from .job import Job, crs_text
from .stand_ins import Nodata, write_pixels, write_virtual
from .styles import legend_of, saved_legend

_EXPORT_IT = "Export it first: right-click the layer, choose Export > Save As, and use the GeoTIFF."


class HeldRaster:
    """A layer's source and what the project changes of it. Make it on the main thread; use it on any."""

    def __init__(self, layer: QgsRasterLayer, job: Job) -> None:
        self.name, self.source, self._job = layer.name(), layer.source(), job
        if layer.providerType() != "gdal":
            raise QgsProcessingException(
                f"“{self.name}” is not a file, but web tiles, a service or a virtual layer. {_EXPORT_IT}"
            )
        self._provider = provider = layer.dataProvider().clone()
        # What follows a | is for QGIS alone, and /vsimem is its memory.
        self._is_file = not ("|" in self.source or "/vsimem/" in self.source)
        self._crs = crs = layer.crs()
        self._assigned_crs = crs_text(crs) if crs.isValid() and crs != provider.crs() else None
        # QGIS hangs a picture below the x axis, where the command would count rows upwards from it.
        is_picture = layer.extent() == QgsRectangle(0, -layer.height(), layer.width(), 0)
        # It also draws a photograph as stored, where the command would turn it upright.
        is_turned = is_picture and bool(re.search(r"EXIF_Orientation=[2-8]", provider.htmlMetadata()))
        self._needs_placing = is_turned or (is_picture and job.has_coordinates())

        bands = range(1, layer.bandCount() + 1)
        self._nodata = [Nodata.of(provider, band) for band in bands]
        self._tags = {
            provider.sourceNoDataValue(band) for band in bands if provider.useSourceNoDataValue(band)
        }
        # QGIS compares added values with the scaled pixels, and GDAL with the stored ones.
        scaled = any((provider.bandScale(band), provider.bandOffset(band)) != (1, 0) for band in bands)
        self._nodata_is_simple = all(band.is_simple and not (band.added and scaled) for band in self._nodata)

        # Processing opens a path without its style, so only a project's layer has a legend to trust.
        self._legend = legend_of(layer) if job.holds(layer) else []
        self._style = QgsMapLayerStyle()
        if self._legend:
            self._style.readFromLayer(layer)

    def as_options(self) -> dict[str, str] | None:
        """The options that make the command see the file as the layer does; None if none can."""
        first, *others = set(self._nodata)
        if others or self._needs_placing or not (self._is_file and self._nodata_is_simple):
            return None
        options = {"--crs": self._assigned_crs} if self._assigned_crs else {}
        if first.added or first.tag_is_off:
            # The option takes the place of the file's tag, and NaN is missing data anyway.
            values = {value for value, _ in first.added} | {tag for tag in self._tags if not math.isnan(tag)}
            if len(values) > 1:
                return None
            options["--nodata"] = repr(next(iter(values), math.nan))
        return options

    def as_file(self) -> str:
        """A file that needs no options: the source, or else a stand-in with the project's changes."""
        return self.source if self.as_options() == {} else str(self._stand_in())

    def as_map_file(self) -> str:
        """As `as_file`, with the names and colours that the layer's legend shows."""
        if self.as_options() == {} and (not self._legend or self._legend == saved_legend(self.source)):
            return self.source
        path = self._stand_in()
        if self._legend:
            path.with_suffix(".qml").write_text(self._style.xmlData(), encoding="utf-8")
        return str(path)

    def _stand_in(self) -> Path:
        path = self._job.stand_in(self.source, self.name, ".vrt")
        virtual = self._is_file and self._nodata_is_simple
        if virtual and write_virtual(
            self.source, path, self._nodata, self._assigned_crs, self._needs_placing
        ):
            return path
        nodata, *others = set(self._nodata)
        if others or nodata.tag_is_off:
            raise QgsProcessingException(
                f"The nodata settings of “{self.name}” do not fit a GeoTIFF. In its Transparency properties, "
                "tick the layer's own nodata value, and give every band the same additional one."
            )
        path = path.with_suffix(".tif")
        self._job.feedback.setProgressText(f"Copying “{self.name}” as the project shows it")
        if not write_pixels(self._provider, path, nodata, self._crs, self._job):
            raise QgsProcessingException(f"“{self.name}” could not be copied to {path.parent}. {_EXPORT_IT}")
        return path
