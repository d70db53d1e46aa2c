"""Fitting models to imagery, and labelling imagery with them."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from isoseg.api.arrays import predict_cube
from isoseg.api.inputs import (
    Source,
    as_list,
    files_of,
    map_paths,
    open_scenes,
    recorded_inputs,
    recorded_options,
)
from isoseg.api.keywords import keywords_of
from isoseg.api.report import Pictures
from isoseg.errors import OptionError
from isoseg.features import halo_for
from isoseg.io.maps.record import MapRecord
from isoseg.io.maps.side_files import aux_path, stale_paths
from isoseg.io.maps.writer import Layout, draft_map, write_raster
from isoseg.io.scene import Scene
from isoseg.io.xarrays import Cube, is_xarray
from isoseg.model import Model
from isoseg.options.classify import (
    ClassifyOptions,
    FinishOptions,
    FitOptions,
    LabelFileOptions,
    PredictOptions,
)
from isoseg.pipeline.demand import mapping_demand, sampling_demand
from isoseg.pipeline.fit import fit_model, settled
from isoseg.pipeline.head_start import head_start
from isoseg.pipeline.predict import NO_CONFIDENCE, predict_scenes
from isoseg.pipeline.ranges import check_scenes
from isoseg.pipeline.run import Run, start_run
from isoseg.pipeline.sample import draw_sample
from isoseg.pipeline.save import own_layout, save_map
from isoseg.results import MapResult, MapsResult
from isoseg.staging import PathLike, Staging

log = logging.getLogger(__name__)


@keywords_of(ClassifyOptions)
def classify(source: Source, output: PathLike, **keywords: Any) -> MapResult | MapsResult:
    """Find the classes in a scene, and write their map to `output`.

    `source` is a raster, a product folder, an archive or a URL, or a list of layers. With
    `each=True` the list holds separate scenes, and `output` is a folder.
    """
    given = ClassifyOptions(**keywords)
    scenes = open_scenes(source, given, each=given.each, keep_gaps=given.fill_gaps)
    options = settled(given, scenes[0].bands)
    with Staging([*files_of(scenes), _centres_file(given.init)], overwrite=options.overwrite) as staging:
        files = _MapFiles(staging, scenes, output, options)
        model_draft = staging.draft(options.save_model) if options.save_model else None
        demand = files.pictures.added_to(mapping_demand(scenes, options, options, options), scenes[0])
        with head_start(options, demand) as demand, start_run(options, demand, scenes, files.scratch) as run:
            model = fit_model(draw_sample(run, options, halo_for(options)), options, run.executor)
            result = files.write(run, model, "classify", source, recorded_options(given))
        if model_draft:
            model.save(model_draft)
    return result


@keywords_of(FitOptions)
def fit(source: Source, output: PathLike | None = None, **keywords: Any) -> Model:
    """Find the classes in a scene without mapping them. The model is also saved to `output`, if given."""
    given = FitOptions(**keywords)
    scenes = open_scenes(source, given, each=given.each, keep_gaps=given.fill_gaps)
    options = settled(given, scenes[0].bands)
    with Staging([*files_of(scenes), _centres_file(given.init)], overwrite=options.overwrite) as staging:
        draft = None if output is None else staging.draft(output)
        with start_run(options, sampling_demand(scenes, options, options), scenes) as run:
            model = fit_model(draw_sample(run, options, halo_for(options)), options, run.executor)
        if draft:
            model.save(draft)
    return model


@keywords_of(PredictOptions)
def predict(source: Source, output: PathLike | None = None, **keywords: Any) -> Any:
    """Label a scene with `model`, a Model or the path of one. Clean-up options replace the model's.

    Returns what `classify` does; or, for an xarray input and no `output`, the labels as a DataArray.
    """
    options = PredictOptions(**keywords)
    model_file = options.model if isinstance(options.model, str) else None
    model = Model.load(model_file) if model_file else options.model
    changes = {
        name: getattr(options, name) for name in FinishOptions.specs() if keywords.get(name) is not None
    }
    model = replace(model, finish=replace(model.finish, **changes))
    if output is None:
        if not is_xarray(source) or options.confidence:
            raise OptionError(
                "give the path of the map to write; only an xarray input's labels are returned as such"
            )
        return predict_cube(Cube(source), model, options, compare_ranges=options.range_check)
    scenes = open_scenes(source, options, each=options.each, like=model.bands, keep_gaps=model.fill_gaps)
    with Staging([*files_of(scenes), model_file], overwrite=options.overwrite) as staging:
        files = _MapFiles(staging, scenes, output, options)
        demand = files.pictures.added_to(mapping_demand(scenes, model.recipe, model.finish), scenes[0])
        with start_run(options, demand, scenes, files.scratch) as run:
            check_scenes(run, model, compare_ranges=options.range_check)
            recorded = recorded_options(replace(options, model=model_file or "model.json"))
            return files.write(run, model, "predict", source, recorded)


def _centres_file(init: Any) -> str | None:
    return init if isinstance(init, str) and Path(init).is_file() else None


class _MapFiles:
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
