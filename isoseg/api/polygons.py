"""Turning a map into polygons."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.analysis.census import Recoded, census, over_tiles, start_map_run
from isoseg.analysis.layers import Layer
from isoseg.analysis.polygons import on_the_ground
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError
from isoseg.io.class_names import same_name_key
from isoseg.io.maps.reader import LabelMap
from isoseg.io.outlines import outlines
from isoseg.io.vector_output import GEOJSON, GEOPACKAGE, draft_vectors, format_of, is_on_earth, write_shapes
from isoseg.options.analysis import PolygonsOptions
from isoseg.results import ClassArea
from isoseg.staging import PathLike, Staging

log = logging.getLogger(__name__)


@keywords_of(PolygonsOptions)
def polygons(source: PathLike, output: PathLike, **keywords: Any) -> Layer:
    """Write each patch of any integer label raster as a polygon, with its class, name and area."""
    options = PolygonsOptions(**keywords)
    with LabelMap(source) as labels, Staging(labels.files, overwrite=options.overwrite) as staging:
        draft = draft_vectors(staging, output, (GEOPACKAGE, GEOJSON))
        grid, on_earth = labels.grid, is_on_earth(labels.grid)
        if not on_earth:
            unit = "pixels" if grid.transform is None else "its own units"
            log.warning(
                "%s is not placed on Earth, so the polygons are in %s, with areas in pixels",
                labels.name,
                unit,
            )
        with start_map_run(options, labels) as run:
            classes = _chosen(census(run, labels).classes, options.only, labels.name)
            codes = Recoded(labels, {item.value: code for code, item in enumerate(classes, 1)})
            tiles = over_tiles(run, codes.read, run.map_windows(grid.shape), "Reading")
            reprojects = format_of(draft) == GEOJSON and on_earth and not grid.crs.is_geographic
            patches = outlines(tiles, grid.shape, codes.dtype, draft.parent)
            pixels = sum(item.pixels for item in classes)
            found = on_the_ground(patches, pixels, grid, every_corner=reprojects)
        fields = {
            "class": np.array([item.value for item in classes])[found.codes - 1],
            "name": np.array([item.name for item in classes], object)[found.codes - 1],
            "pixels": found.pixels,
            **({} if classes[0].hectares is None else {"area_ha": found.hectares}),
        }
        write_shapes(draft, found.shapes, "Polygon", fields, grid)
    return Layer(Path(output), "polygons", classes, tuple(np.bincount(found.codes)[1:].tolist()))


def _chosen(classes: tuple[ClassArea, ...], only: tuple[str, ...], map_name: str) -> tuple[ClassArea, ...]:
    present = {item: {str(item.value), same_name_key(item.name)} for item in classes if item.pixels}
    for wanted in only:
        if not any(same_name_key(wanted) in keys for keys in present.values()):
            known = ", ".join(f"{item.value} ({item.name})" for item in list(present)[:20])
            raise DataError(f"{map_name} has no pixel of class {wanted!r}; choose `only` from {known}")
    return tuple(item for item, keys in present.items() if not only or keys & set(map(same_name_key, only)))
