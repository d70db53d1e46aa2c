"""Cleaning up a map that exists already."""

from typing import Any

from isoseg.analysis.census import start_map_run
from isoseg.api.inputs import recorded_options
from isoseg.api.keywords import keywords_of
from isoseg.io.maps.reader import LabelMap
from isoseg.io.maps.writer import draft_map
from isoseg.options.classify import CleanOptions
from isoseg.pipeline.clean import in_pixels
from isoseg.pipeline.clean_map import cleaned_tiles, cleaning_demand, with_plain_defaults
from isoseg.pipeline.save import save_map, with_record
from isoseg.results import MapResult
from isoseg.staging import PathLike, Staging


@keywords_of(CleanOptions)
def clean(source: PathLike, output: PathLike, **keywords: Any) -> MapResult:
    """Smooth and sieve any integer label raster, keeping its type, values, nodata, palette and names.

    With neither `smooth` nor `min_area`, it applies a 3 x 3 majority and a 10-pixel sieve.
    """
    given = CleanOptions(**keywords)
    with LabelMap(source) as labels, Staging(labels.files, overwrite=given.overwrite) as staging:
        asked = with_plain_defaults(given)
        options = in_pixels(asked, labels.grid)
        draft = draft_map(staging, output, options, labels.dtype)
        record = labels.record.after("clean", [labels.name], recorded_options(asked))
        with start_map_run(options, labels, None, cleaning_demand(options, labels.grid), draft.parent) as run:
            tiles = cleaned_tiles(run, labels, options)
            return save_map(draft, with_record(labels.layout, record), tiles, labels.legend, options)
