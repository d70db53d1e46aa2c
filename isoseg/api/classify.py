"""From imagery to its map, in one job."""

from typing import Any

from isoseg.api.inputs import Source, centres_file, files_of, open_scenes, recorded_options
from isoseg.api.keywords import keywords_of
from isoseg.options.classify import ClassifyOptions
from isoseg.pipeline.read_ahead import reading_ahead, reading_on
from isoseg.pipeline.run import start_run
from isoseg.results import MapResult, MapsResult
from isoseg.staging import PathLike, Staging


@keywords_of(ClassifyOptions)
def classify(source: Source, output: PathLike, **keywords: Any) -> MapResult | MapsResult:
    """Find the classes in a scene, and write their map to `output`.

    `source` is a raster, a product folder, an archive or a URL, or a list of layers. With
    `each=True` the list holds separate scenes, and `output` is a folder.
    """
    given = ClassifyOptions(**keywords)
    scenes = open_scenes(source, given, each=given.each, keep_gaps=given.fill_gaps)
    with reading_ahead(scenes[0], given) as decoded:  # These bring in Numba, which takes a while.
        from isoseg.api.map_files import MapFiles
        from isoseg.features import halo_for
        from isoseg.pipeline.demand import mapping_demand
        from isoseg.pipeline.fit import fit_model, settled
        from isoseg.pipeline.head_start import head_start
        from isoseg.pipeline.sample import draw_sample

    options = settled(given, scenes[0].bands)
    with Staging([*files_of(scenes), centres_file(given.init)], overwrite=options.overwrite) as staging:
        files = MapFiles(staging, scenes, output, options)
        model_draft = staging.draft(options.save_model) if options.save_model else None
        demand = files.pictures.added_to(mapping_demand(scenes, options, options, options), scenes[0])
        with head_start(options, demand) as demand, start_run(options, demand, scenes, files.scratch) as run:
            run.scenes[0].take_over(decoded)
            sample = draw_sample(run, options, halo_for(options))
            with reading_on(run):
                model = fit_model(sample, options, run.executor)
            del sample  # Labelling counts on its memory.
            result = files.write(run, model, "classify", source, recorded_options(given))
        if model_draft:
            model.save(model_draft)
    return result
