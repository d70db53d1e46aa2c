"""The outputs of `classify` and `predict`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from isoseg.api.inputs import (
    Source,
    as_list,
    map_paths,
    recorded_inputs,
)
from isoseg.api.report import Pictures
from isoseg.io.maps.record import MapRecord
from isoseg.io.maps.side_files import aux_path, stale_paths
from isoseg.io.maps.writer import Layout, draft_map, write_raster
from isoseg.io.scene import Scene
from isoseg.model import Model
from isoseg.options.classify import (
    LabelFileOptions,
)
from isoseg.pipeline.predict import NO_CONFIDENCE, predict_scenes
from isoseg.pipeline.run import Run
from isoseg.pipeline.save import own_layout, save_map
from isoseg.results import MapResult, MapsResult
from isoseg.staging import PathLike, Staging

log = logging.getLogger(__name__)


class MapFiles:
    """The files that labelling writes, claimed before any long work."""

    def __init__(
        self, staging: Staging, scenes: list[Scene], output: PathLike, options: LabelFileOptions
    ) -> None:
        self._options = options
        paths = map_paths(scenes, Path(output)) if options.each else [output]
        self._drafts = [draft_map(staging, path, options) for path in paths]
        self.scratch = self._drafts[0].parent
        self.pictures = Pictures(staging, options)
        self._confidence = None
        if options.confidence:
            path = Path(options.confidence)
            self._confidence = staging.draft(path, stale=(aux_path(path), *stale_paths(path)))

    def write(
        self, run: Run, model: Model, command: str, source: Source, recorded: dict[str, Any]
    ) -> MapResult | MapsResult:
        options, results = self._options, []
        stored_model = model.to_dict()
        predictions = predict_scenes(
            run, model, with_confidence=bool(self._confidence), keep_chunks=self.pictures.wanted
        )
        for index, (prediction, draft) in enumerate(zip(predictions, self._drafts, strict=True)):
            grid, legend = prediction.scene.grid, prediction.legend
            inputs = recorded_inputs(as_list(source)[index] if options.each else source)
            record = MapRecord(legend, stored_model).after(command, inputs, recorded)
            result = save_map(draft, own_layout(grid, record), prediction.tiles, legend, options)
            if self._confidence:
                write_raster(
                    self._confidence, Layout(grid, nodata=NO_CONFIDENCE), prediction.confidence, options
                )
            if empty := ", ".join(str(item.value) for item in result.classes if not item.pixels):
                log.warning("%s has no pixel of class %s, which stays in its legend", result.path, empty)
            self.pictures.write(run, draft)
            results.append(replace(result, model=model))
        return MapsResult(tuple(results), model) if options.each else results[0]
