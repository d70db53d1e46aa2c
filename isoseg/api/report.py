"""The report and the preview of a map."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from isoseg.errors import MissingExtraError
from isoseg.io.maps.reader import LabelMap
from isoseg.options.report import PictureOptions
from isoseg.options.running import MIB
from isoseg.pipeline.budget import Demand
from isoseg.pipeline.run import Run
from isoseg.staging import Staging, final_path

_DRAWING_MEMORY = 110 * MIB


class Pictures:
    """The pictures that `options` ask for, claimed before any long work."""

    def __init__(self, staging: Staging, options: PictureOptions) -> None:
        if options.embedding == "umap" and not find_spec("umap"):
            raise MissingExtraError(
                "`embedding` umap needs an extra; pip install 'isoseg[umap]', or choose tsne"
            )
        self._options = options
        self._report = staging.draft(options.report) if options.report else None
        self._preview = staging.draft(options.preview) if options.preview else None

    def added_to(self, demand: Demand) -> Demand:
        """A job's `demand`, with room for drawing."""
        return replace(demand, shared=demand.shared + _DRAWING_MEMORY * bool(self._report or self._preview))

    def write(self, run: Run, map_draft: Path) -> None:
        """Draw the run's scene with its map, which is complete, side files too, but not yet in place."""
        if self._report or self._preview:
            from isoseg.reporting.drawing import draw

            with LabelMap(map_draft) as labels:
                draw(run, labels, final_path(map_draft), self._options, self._report, self._preview)
