"""Vector layers as the project holds them: selected, filtered, edited, or in no file at all."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from .job import Job

_READ_AS_THEY_ARE = (".gpkg", ".shp", ".geojson", ".csv")


class HeldVector:
    """The features of a parameter. Make it on the main thread; use it on any."""

    def __init__(self, name: str, job: Job) -> None:
        self._job = job
        features = job.algorithm.parameterAsSource(job.values, name, job.context)
        if features is None:
            raise QgsProcessingException(job.algorithm.invalidSourceError(job.values, name))
        layer = job.algorithm.parameterAsVectorLayer(job.values, name, job.context)
        self._file = _whole_file(layer, features) if layer else None
        self._features, self._name = features, features.sourceName()
        self._shape = features.fields(), features.wkbType(), features.sourceCrs()
        # The command mends invalid polygons, which Processing would refuse.
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        self._iterator = None if self._file else features.getFeatures(QgsFeatureRequest(), unchecked)

    def as_file(self) -> str:
        if self._file:
            return self._file
        fields, geometry, crs = self._shape
        has_shapes = geometry != QgsWkbTypes.Type.NoGeometry
        copy = self._job.stand_in("", self._name, ".gpkg" if has_shapes else ".csv")
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding = "GPKG" if has_shapes else "CSV", "UTF-8"
        options.layerName = "features"
        options.layerOptions = (
            ["FID=isoseg_fid", "SPATIAL_INDEX=NO"] if has_shapes else []
        )  # A fid may repeat.
        writer = QgsVectorFileWriter.create(str(copy), fields, geometry, crs, self._job.transforms, options)
        failed = writer.hasError() != QgsVectorFileWriter.WriterError.NoError
        if failed or not writer.addFeatures(self._iterator):
            raise QgsProcessingException(f"“{self._name}” could not be copied: {writer.errorMessage()}")
        del writer  # This is what closes the file.
        return str(copy)


def _whole_file(layer: QgsVectorLayer, features: QgsProcessingFeatureSource) -> str | None:
    """The layer's file, as the command names it, if that holds just these features."""
    provider = layer.dataProvider()
    unchanged = (
        layer.providerType() == "ogr"
        and not layer.isModified()
        and features.featureCount() == layer.featureCount()
        and layer.crs() == provider.crs()
        and layer.fields().count() == provider.fields().count()
    )
    if not unchanged:
        return None
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    path, table = Path(parts["path"]), parts.get("layerName")
    # Anything else in the source is a filter, an archive or an option.
    plain = layer.source() == parts["path"] + (f"|layername={table}" if table else "")
    if not (plain and path.suffix.lower() in _READ_AS_THEY_ARE and path.is_file()):
        return None
    return layer.source() if path.suffix.lower() == ".gpkg" else str(path)
