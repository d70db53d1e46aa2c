"""The report and the preview of a map."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isoseg.analysis.embedding import check_embedding
from isoseg.api.inputs import Source, open_scenes
from isoseg.api.keywords import keywords_of
from isoseg.errors import OptionError
from isoseg.io.maps.reader import LabelMap
from isoseg.io.scene import Scene
from isoseg.model import Model
from isoseg.options.classify import SceneOptions
from isoseg.options.report import MAX_PREVIEW_SIDE, PictureOptions, ReportOptions
from isoseg.options.running import MIB
from isoseg.pipeline.budget import Demand, tile_demand
from isoseg.pipeline.run import Run, start_run
from isoseg.staging import PathLike, Staging, final_path

if TYPE_CHECKING:
    from isoseg.reporting.findings import ReportResult

_DRAWING_MEMORY = 90 * MIB
_READING_OPTIONS = ("nodata", "subdataset", "crs", "quality_mask", "guess")


@keywords_of(ReportOptions)
def report(source: Source, output: PathLike | None = None, **keywords: Any) -> ReportResult:
    """Write a web page to `output` that shows `map` over `source`, the scene that it was made from.

    The bands and the area are those of the map. Another program's map is shown with all bands.
    """
    from isoseg.reporting.alignment import under_map

    options = ReportOptions(**keywords)
    if output is None and not options.preview:
        raise OptionError(
            "there is nothing to write; name the page with `output`, or a picture with `preview`"
        )
    wanted = PictureOptions(
        report=None if output is None else os.fspath(output),
        preview=options.preview,
        preview_style=options.preview_style,
        embedding=options.embedding,
    )
    with LabelMap(options.map) as labels:
        scene = under_map(_open_as_mapped(source, labels, options), labels)
        with Staging([*scene.files, *labels.files], overwrite=options.overwrite) as staging:
            pictures = Pictures(staging, wanted)
            demand = pictures.added_to(Demand(0, tile_demand([scene]), "use fewer `bands`"), scene)
            with start_run(options, replace(demand, reads_once=True), [scene]) as run:
                return pictures.draw(run, labels, Path(labels.name))


def _open_as_mapped(source: Source, labels: LabelMap, options: ReportOptions) -> Scene:
    """Read the scene as the map's maker did. The map itself shows what a mask or an area left out."""
    is_ours = labels.record.model is not None and labels.record.steps
    recorded = labels.record.steps[0]["options"] if is_ours else {}
    # Without a geotransform, only the area tells where a cropped map lies.
    names = _READING_OPTIONS + ("aoi",) * (labels.grid.transform is None)
    reading = {name: recorded[name] for name in names if name in recorded} | SceneOptions.of(options).given()
    if not is_ours or options.bands:
        return open_scenes(source, SceneOptions(**reading))[0]
    model = Model.from_dict(labels.record.model, labels.name)
    with_bands = SceneOptions(**reading, bands=recorded.get("bands"))
    return open_scenes(source, with_bands, like=model.bands, keep_gaps=model.fill_gaps)[0]


class Pictures:
    """The pictures that `options` ask for, claimed before any long work."""

    def __init__(self, staging: Staging, options: PictureOptions) -> None:
        check_embedding(options.embedding)
        self._options = options
        self._report = staging.draft(options.report) if options.report else None
        self._preview = staging.draft(options.preview) if options.preview else None
        self.wanted = bool(self._report or self._preview)

    def added_to(self, demand: Demand, scene: Scene) -> Demand:
        """A job's `demand`, with room for drawing `scene` once the sample and the features have gone."""
        memory = _DRAWING_MEMORY if self.wanted else 0
        if self._options.preview_style != "classes":
            pixels = math.prod(min(length, MAX_PREVIEW_SIDE) for length in scene.grid.shape)
            memory += pixels * (3 * scene.dtype.itemsize + 10)
        return replace(demand, shared=max(demand.shared, memory - demand.per_thread // 2))

    def write(self, run: Run, map_draft: Path) -> None:
        """Draw the run's scene with its map, which is complete, side files too, but not yet in place."""
        if self.wanted:
            with LabelMap(map_draft) as labels:
                self.draw(run, labels, final_path(map_draft))

    def draw(self, run: Run, labels: LabelMap, path: Path) -> ReportResult:
        from isoseg.reporting.drawing import draw

        return draw(run, labels, path, self._options, self._report, self._preview)
