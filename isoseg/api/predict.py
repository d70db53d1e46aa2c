"""Labelling imagery with a model."""

from dataclasses import replace
from typing import Any

from isoseg.api.arrays import predict_cube
from isoseg.api.inputs import (
    Source,
    files_of,
    open_scenes,
    recorded_options,
)
from isoseg.api.keywords import keywords_of
from isoseg.api.map_files import MapFiles
from isoseg.errors import OptionError
from isoseg.io.xarrays import Cube, is_xarray
from isoseg.model import Model
from isoseg.options.classify import (
    FinishOptions,
    PredictOptions,
)
from isoseg.pipeline.demand import mapping_demand
from isoseg.pipeline.ranges import check_scenes
from isoseg.pipeline.run import start_run
from isoseg.staging import PathLike, Staging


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
        files = MapFiles(staging, scenes, output, options)
        demand = files.pictures.added_to(mapping_demand(scenes, model.recipe, model.finish), scenes[0])
        with start_run(options, demand, scenes, files.scratch) as run:
            check_scenes(run, model, compare_ranges=options.range_check)
            recorded = recorded_options(replace(options, model=model_file or "model.json"))
            return files.write(run, model, "predict", source, recorded)
