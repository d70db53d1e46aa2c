"""A Processing algorithm for one isoseg command."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
)
from qgis.PyQt.QtGui import QIcon

from . import fields, outputs
from .command import find_command, run
from .job import Job
from .rasters import HeldRaster
from .styles import refresh

COMMAND_SETTING = "ISOSEG_COMMAND"
ICON = str(Path(__file__).with_name("icon.svg"))

_FIELDS: dict[str, type[fields.Field]] = {
    "area": fields.Area,
    "choice": fields.Choice,
    "crs": fields.Crs,
    "flag": fields.Flag,
    "input": fields.File,
    "integer": fields.Integer,
    "label_field": fields.LabelField,
    "mask": fields.Mask,
    "number": fields.Text,  # A spin box would round it, and cannot hold nan.
    "reference": fields.Reference,
    "text": fields.Text,
    "map_output": outputs.MapOutput,
    "output": outputs.FileOutput,
    "printed_output": outputs.PrintedOutput,
    "raster_output": outputs.RasterOutput,
    "vector_output": outputs.VectorOutput,
}


class Algorithm(QgsProcessingAlgorithm):
    """QGIS makes one for each run."""

    def __init__(self, dialog: dict[str, Any]) -> None:
        super().__init__()
        self._dialog = dialog
        self._fields = [_FIELDS[entry["widget"]](entry) for entry in dialog["fields"]]

    def createInstance(self) -> Algorithm:
        return Algorithm(self._dialog)

    def name(self) -> str:
        return self._dialog["command"]

    def displayName(self) -> str:
        return self._dialog["title"]

    def shortDescription(self) -> str:
        return self._dialog["summary"]

    def tags(self) -> list[str]:
        return ["isodata", "unsupervised", "classification", "cluster", "land cover"]

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def shortHelpString(self) -> str:
        everyday = (
            field for field in self._fields if field.entry.get("help") and not field.entry["advanced"]
        )
        rows = (f"<b>{field.label}.</b> {html.escape(field.entry['help'])}" for field in everyday)
        return "\n".join([self._dialog["summary"], *rows, "Hover over any parameter for its help."])

    def initAlgorithm(self, config: Any = None) -> None:
        takes_layers = self._dialog["takes_layers"]
        self.addParameter(QgsProcessingParameterRasterLayer("INPUT", "Imagery" if takes_layers else "Map"))
        if takes_layers:
            rasters = QgsProcessing.SourceType.TypeRaster
            more = QgsProcessingParameterMultipleLayers("LAYERS", "More bands", rasters, optional=True)
            more.setHelp("Further layers of the same scene, such as one for each band.")
            self.addParameter(more)
        for field in self._fields:
            for parameter in field.parameters():
                parameter.setHelp(html.escape(field.entry.get("help", "")))
                if field.entry.get("advanced"):
                    parameter.setFlags(parameter.flags() | fields.Parameter.Flag.FlagAdvanced)
                self.addParameter(parameter)

    def validateInputCrs(self, values: dict[str, Any], context: QgsProcessingContext) -> bool:
        """The command reprojects whatever needs it."""
        return True

    def prepareAlgorithm(
        self, values: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self._job = Job(self, values, context, feedback)
        self._refusal = None
        try:
            self._prepare(self._job)
        except QgsProcessingException as refusal:
            self._refusal = refusal  # Raised from here, its words would not reach a script.
        return True

    def _prepare(self, job: Job) -> None:
        self._command = find_command(ProcessingConfig.getSetting(COMMAND_SETTING))
        values, context = job.values, job.context
        layers = [self.parameterAsRasterLayer(values, "INPUT", context)]
        if layers[0] is None:
            raise QgsProcessingException(self.invalidRasterError(values, "INPUT"))
        if job.is_given("LAYERS"):
            # Ticking every layer in the list includes the first.
            more = self.parameterAsLayerList(values, "LAYERS", context)
            layers += [layer for layer in more if layer.source() != layers[0].source()]
        self._rasters = [HeldRaster(layer, job) for layer in layers]
        for field in self._fields:
            field.prepare(job)

    def processAlgorithm(
        self, values: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, str]:
        if self._refusal:
            raise self._refusal
        job = self._job
        job.context = context  # In the background QGIS lends a copy, and takes the results from that.
        written = [field for field in self._fields if isinstance(field, outputs.FileOutput)]
        for field in written:
            field.locate(job)
        try:
            inputs, settings = self._inputs()
            # Of two values for an option the later counts, so the dialog outranks the layer.
            arguments = [*settings, *(word for field in self._fields for word in field.arguments())]
            if feedback.isCanceled():
                return {}
            command = [*self._command, self.name(), "--progress=lines", *arguments, "--", *inputs]
            controls = {field.flag: field.control for field in self._fields}
            printed = run(command, [Path(path) for path in job.outputs.values()], controls, feedback)
            if printed is None:
                return {}
            job.succeeded = True
            for field in written:
                field.finish(job, printed, inputs[0])
        finally:
            job.remove_copies()
        feedback.pushConsoleInfo(printed.replace(" ", "\N{NO-BREAK SPACE}"))  # The log is HTML.
        self._name_result(context)
        feedback.setProgress(100)
        return job.outputs

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, str]:
        """A layer that shows a replaced file would keep its old legend, and lend it to the next algorithm."""
        job = self._job
        for path in job.outputs.values() if job.succeeded else ():
            for layer in job.layers_on(path):
                refresh(layer)
        return {}

    def _inputs(self) -> tuple[list[str], list[str]]:
        """The files to read, and the options that stand for their layers' settings."""
        if not self._dialog["takes_layers"]:
            return [self._rasters[0].as_map_file()], []
        shared, *others = (raster.as_options() for raster in self._rasters)
        if shared is None or any(options != shared for options in others):
            return [raster.as_file() for raster in self._rasters], []
        return [raster.source for raster in self._rasters], [
            f"{flag}={text}" for flag, text in shared.items()
        ]

    def _name_result(self, context: QgsProcessingContext) -> None:
        """A temporary layer is called after its input, unless the user has named it."""
        path = self._job.outputs["OUTPUT"]
        if context.willLoadLayerOnCompletion(path):
            details = context.layerToLoadOnCompletionDetails(path)
            if details.name == self.parameterDefinition("OUTPUT").description():
                details.name = f"{self._rasters[0].name} {details.name.lower()}"
