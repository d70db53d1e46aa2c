"""One run of an algorithm: the values that QGIS gives, and the files made for the command."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProperty,
)
from qgis.PyQt.QtCore import Qt, QThread

_PLACES = ("extent", "source", "vectorDestination")


class Job:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        values: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.algorithm, self.values, self.context, self.feedback = algorithm, values, context, feedback
        self.transforms = context.transformContext()
        self.outputs: dict[str, str] = {}
        """The paths that will be written, by parameter."""
        self.succeeded = False
        self._scratch: list[Path] = []
        project = context.project()
        layers = project.mapLayers().values() if project else ()
        self._project = project
        self._files = {layer.id(): layer.source().split("|")[0] for layer in layers}
        self._edited = {layer.id() for layer in layers if layer.isEditable()}

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.values, name, self.context)

    def is_given(self, name: str) -> bool:
        value = self.values.get(name)
        value = getattr(value, "sink", value)  # Batch mode wraps even an output that is left empty.
        if isinstance(value, QgsProperty):
            value, _ = value.value(self.context.expressionContext())
        return bool(value)

    def has_coordinates(self) -> bool:
        """Whether shapes or an extent go in or come out."""
        rows = self.algorithm.parameterDefinitions()
        return any(row.type() in _PLACES and self.is_given(row.name()) for row in rows)

    def holds(self, layer: QgsMapLayer) -> bool:
        """Whether the layer is in the project."""
        project = self.context.project()
        return project is not None and project.mapLayer(layer.id()) is not None

    def layers_on(self, path: str) -> list[QgsMapLayer]:
        """The project's layers that show this file, if this is their thread."""
        layers = filter(None, (self._project.mapLayer(key) for key in self._ids_on(path)))
        return [layer for layer in layers if layer.thread() == QThread.currentThread()]

    def is_being_edited(self, path: str) -> bool:
        return not self._edited.isdisjoint(self._ids_on(path))

    def _ids_on(self, path: str) -> list[str]:
        return [key for key, file in self._files.items() if Path(file) == Path(path)]

    def pass_cancel_to(self, other: QgsFeedback) -> None:
        self.feedback.canceled.connect(other.cancel, Qt.ConnectionType.DirectConnection)

    def stand_in(self, source: str, name: str, suffix: str) -> Path:
        """Where to put a copy of a layer, under a name that the user will know in messages."""
        # The command guards its inputs, but will not see this one.
        for output in map(Path, self.outputs.values()):
            if output.exists() and output.resolve() == Path(source).resolve():
                raise QgsProcessingException(f"{output} is an input; choose another output name.")
        self._scratch.append(Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder())))
        return self._scratch[-1] / (re.sub(r"[^\w -]", "_", name)[:60] + "_copy" + suffix)

    def remove_copies(self) -> None:
        for folder in self._scratch:
            shutil.rmtree(folder, ignore_errors=True)


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """Codes such as USER:100000 mean something only in one QGIS profile."""
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
