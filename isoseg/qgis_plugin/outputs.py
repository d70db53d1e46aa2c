"""The rows of a dialog that name what is written."""

from __future__ import annotations

import html
from pathlib import Path

from qgis.core import (
    QgsProcessingException,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterVectorDestination,
)

from .fields import Field, Parameter
from .job import Job
from .styles import on_loading, saved_legend, style_features, style_map


class FileOutput(Field):
    def parameters(self) -> list[Parameter]:
        options = {"optional": self.optional, "createByDefault": not self.optional}
        return [self._parameter(options)]

    def _parameter(self, options: dict[str, bool]) -> Parameter:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, self.entry["file_filter"], **options
        )

    def _path(self, job: Job) -> str:
        return job.algorithm.parameterAsFileOutput(job.values, self.name, job.context)

    def prepare(self, job: Job) -> None:
        """Nothing yet: QGIS forgets to load an output that was named before the background run."""

    def locate(self, job: Job) -> None:
        if job.is_given(self.name):
            job.outputs[self.name] = self._path(job)  # Asking twice would give a temporary output two names.
            self._values = [job.outputs[self.name]]

    def finish(self, job: Job, printed: str, source: str) -> None:
        """Called when the command has succeeded, with what it printed and the file that it read."""


class RasterOutput(FileOutput):
    def _parameter(self, options: dict[str, bool]) -> Parameter:
        return QgsProcessingParameterRasterDestination(self.name, self.label, **options)

    def _path(self, job: Job) -> str:
        return job.algorithm.parameterAsOutputLayer(job.values, self.name, job.context)


class MapOutput(RasterOutput):
    def finish(self, job: Job, printed: str, source: str) -> None:
        on_loading(job.outputs[self.name], job.context, style_map)


class VectorOutput(RasterOutput):
    def _parameter(self, options: dict[str, bool]) -> Parameter:
        return QgsProcessingParameterVectorDestination(self.name, self.label, **options)

    def locate(self, job: Job) -> None:
        super().locate(job)
        if job.is_being_edited(path := job.outputs[self.name]):
            raise QgsProcessingException(f"{path} is being edited; stop editing it, or choose another name.")

    def finish(self, job: Job, printed: str, source: str) -> None:
        legend = saved_legend(source)
        on_loading(job.outputs[self.name], job.context, lambda layer: style_features(layer, legend))


class PrintedOutput(FileOutput):
    """A page for the results viewer, from a command that only prints."""

    def _parameter(self, options: dict[str, bool]) -> Parameter:
        return QgsProcessingParameterFileDestination(self.name, self.label, "HTML files (*.html)", **options)

    def arguments(self) -> list[str]:
        if Path(self._values[0]).exists():
            raise QgsProcessingException(f"{self._values[0]} exists already; choose another name.")
        return []

    def finish(self, job: Job, printed: str, source: str) -> None:
        page = Path(job.outputs[self.name])
        head = f'<!doctype html><meta charset="utf-8"><title>{self.label}</title>'
        try:
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(f"{head}\n<pre>{html.escape(printed)}</pre>\n", encoding="utf-8")
        except OSError as error:
            raise QgsProcessingException(f"Cannot write {page}: {error.strerror}.") from None
