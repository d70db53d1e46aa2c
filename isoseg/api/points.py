"""Proposing points to label."""

from pathlib import Path
from typing import Any

import numpy as np

from isoseg.analysis.census import Recoded, census, start_map_run
from isoseg.analysis.layers import Layer
from isoseg.analysis.places import places_that_named
from isoseg.analysis.points import random_pixels, share_out, typical_pixels
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError, OptionError
from isoseg.io.ground import PixelAreas
from isoseg.io.maps.reader import LabelMap
from isoseg.io.references.kinds import LABEL_FIELDS, STRATUM_FIELD, STRATUM_SIZE_FIELDS
from isoseg.io.vector_output import (
    CSV,
    GEOJSON,
    GEOPACKAGE,
    draft_vectors,
    format_of,
    is_on_earth,
    to_ground,
    write_points,
)
from isoseg.options.analysis import MAX_POINTS, RANDOM_PER_CLASS, TYPICAL_PER_CLASS, PointsOptions
from isoseg.results import ClassArea
from isoseg.staging import PathLike, Staging


@keywords_of(PointsOptions)
def points(source: PathLike, output: PathLike, **keywords: Any) -> Layer:
    """Write points in each class of a map, with an empty field `class` for their labels.

    By default they are typical ones, for `name`. With `random=True` they are a sample for `assess`.
    """
    options = PointsOptions(**keywords)
    with LabelMap(source) as labels, Staging(labels.files, overwrite=options.overwrite) as staging:
        if format_of(output) == GEOJSON and not is_on_earth(labels.grid):
            raise DataError(
                f"GeoJSON needs longitudes and latitudes, which {labels.name} lacks; write a .gpkg"
            )
        draft = draft_vectors(staging, output, (GEOPACKAGE, GEOJSON, CSV))
        with start_map_run(options, labels) as run:
            classes = tuple(item for item in census(run, labels).classes if item.pixels)
            codes = Recoded(labels, {item.value: code for code, item in enumerate(classes, 1)})
            counts = _counts(classes, options)
            if options.random:
                # A sample drawn after naming must not favour the pixels of one that did the naming.
                seed = (options.seed, 1 + len(places_that_named(labels.record, labels.name)))
                picks = random_pixels(run, codes, counts, PixelAreas.of(labels.grid), seed)
                # Whoever labels them should not guess the class from the order, and may stop part way.
                picks = picks.take(np.random.default_rng(options.seed).permutation(len(picks.rows)))
            else:
                picks = typical_pixels(run, codes, counts, (options.seed, 0))
        x, y = to_ground(np.column_stack([picks.cols, picks.rows]) + 0.5, labels.grid).T
        fields = {"id": np.arange(1, len(x) + 1), LABEL_FIELDS[0]: np.full(len(x), None)}
        fields |= {key: column[picks.classes - 1] for key, column in _about(classes, options.random).items()}
        write_points(draft, x, y, fields, labels.grid)
    return Layer(Path(output), "points", classes, tuple(counts))


def _counts(classes: tuple[ClassArea, ...], options: PointsOptions) -> list[int]:
    usual = RANDOM_PER_CLASS if options.random else TYPICAL_PER_CLASS
    least = options.per_class or (
        max(1, min(usual, options.total // len(classes))) if options.total else usual
    )
    counts = share_out(classes, least, options.total or 0)
    if sum(counts) > (most := options.total or MAX_POINTS):
        raise OptionError(
            f"{least:,} points in each of {len(classes):,} classes are more than {most:,}; "
            f"lower `per_class`{', or raise `total`' if options.total else ''}"
        )
    return counts


def _about(classes: tuple[ClassArea, ...], random: bool) -> dict[str, np.ndarray]:
    """Fields by class. A random sample carries its design, and hides the names from whoever labels it."""
    values = np.array([item.value for item in classes])
    if not random:
        return {"map_class": values, "map_name": np.array([item.name for item in classes], object)}
    unit = "pixels" if classes[0].hectares is None else "hectares"
    return {
        STRATUM_FIELD: values,
        STRATUM_SIZE_FIELDS[unit]: np.array([getattr(item, unit) for item in classes]),
    }
