"""The rows of a dialog. Each kind makes its QGIS parameters, and spells their values as arguments."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from .job import Job, crs_text
from .rasters import HeldRaster
from .vectors import HeldVector


class Field:
    """An entry of dialogs.json, and what one run gives for it."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.entry = entry
        self.name: str = entry["keyword"].upper()
        self.label: str = entry["label"]
        self.flag: str = entry["flag"]
        self.default = entry.get("default")
        self.optional = self.default is None and not entry["required"]
        self._values: list[str] = []

    @property
    def control(self) -> str:
        """How to find it in the dialog."""
        where = " under Advanced" * self.entry.get("advanced", False)
        return f"“{self.label}”{where}" + ", unticked" * (self.default is True)

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def prepare(self, job: Job) -> None:
        """Take the value. This runs on the main thread, where layers live."""
        text = job.text(self.name).strip()
        # A default is left unsaid, so that a preset or a saved model decides as on the command line.
        self._values = [] if text in ("", str(self.default)) else [text]

    def arguments(self) -> list[str]:
        """This runs in the background, so it may take time."""
        return [f"{self.flag}={value}" for value in self._values]


class Text(Field):
    def parameters(self) -> list[Parameter]:
        hint = self.entry["hint"]
        label = f"{self.label} ({hint})" if hint else self.label
        default = None if self.default is None else str(self.default)
        return [QgsProcessingParameterString(self.name, label, default, optional=self.optional)]

    def prepare(self, job: Job) -> None:
        super().prepare(job)
        if self.entry["repeatable"]:  # As QGIS's own tools separate creation options.
            self._values = [part.strip() for text in self._values for part in text.split("|")]


class Integer(Field):
    def parameters(self) -> list[Parameter]:
        options = {"defaultValue": self.default, "optional": self.optional, "minValue": 0}
        return [QgsProcessingParameterNumber(self.name, self.label, **options)]


class Choice(Field):
    def parameters(self) -> list[Parameter]:
        default = None if self.default is None else str(self.default)
        options = {"defaultValue": default, "optional": self.optional, "usesStaticStrings": True}
        return [QgsProcessingParameterEnum(self.name, self.label, self.entry["choices"], **options)]


class Flag(Field):
    def parameters(self) -> list[Parameter]:
        return [QgsProcessingParameterBoolean(self.name, self.label, self.default)]

    def prepare(self, job: Job) -> None:
        self._changed = job.algorithm.parameterAsBoolean(job.values, self.name, job.context) != self.default

    def arguments(self) -> list[str]:
        return [self.flag] * self._changed


class File(Field):
    def parameters(self) -> list[Parameter]:
        options = {"optional": self.optional, "fileFilter": self.entry["file_filter"]}
        return [QgsProcessingParameterFile(self.name, self.label, **options)]


class Crs(Field):
    def parameters(self) -> list[Parameter]:
        return [QgsProcessingParameterCrs(self.name, self.label, optional=True)]

    def prepare(self, job: Job) -> None:
        if job.is_given(self.name):
            crs = job.algorithm.parameterAsCrs(job.values, self.name, job.context)
            # The dialog's "not set" is an invalid CRS; other text is for the command to judge.
            self._values = (
                [crs_text(crs)] if crs.isValid() else [text for text in [job.text(self.name)] if text]
            )


class LabelField(Field):
    def parameters(self) -> list[Parameter]:
        return [QgsProcessingParameterField(self.name, self.label, None, "REFERENCE", optional=True)]


class _Layers(Field):
    """An option that a layer stands for."""

    _layer: HeldRaster | HeldVector | None = None

    def _raster(self, name: str, job: Job) -> HeldRaster:
        layer = job.algorithm.parameterAsRasterLayer(job.values, name, job.context)
        if layer is None:
            raise QgsProcessingException(job.algorithm.invalidRasterError(job.values, name))
        return HeldRaster(layer, job)

    def _one_of(self, other: str, job: Job) -> str | None:
        given = [name for name in (self.name, other) if job.is_given(name)]
        if len(given) > 1 or not (given or self.optional):
            first, second = (
                job.algorithm.parameterDefinition(name).description() for name in (self.name, other)
            )
            raise QgsProcessingException(f"Give “{first}” or “{second}”" + (", not both." if given else "."))
        return given[0] if given else None

    def arguments(self) -> list[str]:
        if self._layer is not None:
            self._values = [self._layer.as_file()]
        return super().arguments()


class Mask(_Layers):
    def parameters(self) -> list[Parameter]:
        return [QgsProcessingParameterRasterLayer(self.name, self.label, optional=True)]

    def prepare(self, job: Job) -> None:
        if job.is_given(self.name):
            self._layer = self._raster(self.name, job)


class Area(_Layers):
    def parameters(self) -> list[Parameter]:
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        return [
            QgsProcessingParameterFeatureSource(
                self.name, f"{self.label}, as polygons", polygons, optional=True
            ),
            QgsProcessingParameterExtent("EXTENT", f"{self.label}, as an extent", optional=True),
        ]

    def prepare(self, job: Job) -> None:
        given = self._one_of("EXTENT", job)
        if given == self.name:
            self._layer = HeldVector(self.name, job)
        elif given:
            self._values = [self._box(job)]

    def _box(self, job: Job) -> str:
        def extent_in(crs: QgsCoordinateReferenceSystem) -> Any:
            return job.algorithm.parameterAsExtent(job.values, "EXTENT", job.context, crs)

        box = extent_in(QgsCoordinateReferenceSystem())
        parts = [repr(edge) for edge in (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())]
        if box != extent_in(job.algorithm.parameterAsRasterLayer(job.values, "INPUT", job.context).crs()):
            parts.append(crs_text(job.algorithm.parameterAsExtentCrs(job.values, "EXTENT", job.context)))
        return ",".join(parts)


class Reference(_Layers):
    def parameters(self) -> list[Parameter]:
        any_table = [QgsProcessing.SourceType.TypeVector]
        return [
            QgsProcessingParameterFeatureSource(
                self.name, f"{self.label}, as features", any_table, optional=True
            ),
            QgsProcessingParameterRasterLayer(
                "REFERENCE_RASTER", f"{self.label}, as a raster", optional=True
            ),
        ]

    def prepare(self, job: Job) -> None:
        given = self._one_of("REFERENCE_RASTER", job)
        if given:
            self._layer = HeldVector(given, job) if given == self.name else self._raster(given, job)

    def arguments(self) -> list[str]:
        if isinstance(self._layer, HeldRaster):
            return [f"{self.flag}={self._layer.as_map_file()}"]
        return super().arguments()
