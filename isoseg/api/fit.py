"""Fitting a model to imagery."""

from typing import Any

from isoseg.api.inputs import (
    Source,
    centres_file,
    files_of,
    open_scenes,
)
from isoseg.api.keywords import keywords_of
from isoseg.features import halo_for
from isoseg.model import Model
from isoseg.options.classify import (
    FitOptions,
)
from isoseg.pipeline.demand import sampling_demand
from isoseg.pipeline.fit import fit_model, settled
from isoseg.pipeline.run import start_run
from isoseg.pipeline.sample import draw_sample
from isoseg.staging import PathLike, Staging


@keywords_of(FitOptions)
def fit(source: Source, output: PathLike | None = None, **keywords: Any) -> Model:
    """Find the classes in a scene without mapping them. The model is also saved to `output`, if given."""
    given = FitOptions(**keywords)
    scenes = open_scenes(source, given, each=given.each, keep_gaps=given.fill_gaps)
    options = settled(given, scenes[0].bands)
    with Staging([*files_of(scenes), centres_file(given.init)], overwrite=options.overwrite) as staging:
        draft = None if output is None else staging.draft(output)
        with start_run(options, sampling_demand(scenes, options, options), scenes) as run:
            model = fit_model(draw_sample(run, options, halo_for(options)), options, run.executor)
        if draft:
            model.save(draft)
    return model
