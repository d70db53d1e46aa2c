"""Labelled points or polygons from a vector file. Import it only when one is given."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np
import shapely

from isoseg.errors import DataError
from isoseg.io import grids, vectors
from isoseg.io.read.area import Area
from isoseg.io.redaction import redact
from isoseg.io.references.kinds import LABEL_FIELDS, Areas, Points, label_text, no_labels
from isoseg.io.references.points import on_map, strata_in
from isoseg.io.scene import Grid
from isoseg.io.tables import columns_headed
from isoseg.tiles import Window

log = logging.getLogger(__name__)


def read_labelled_shapes(
    source: str, field: str | None, crs: Any, grid: Grid
) -> tuple[Points | Areas, dict[str, str]]:
    """The shapes, and any names that the file gives to labels that are numbers."""
    name = redact(source)
    shapes = vectors.read_shapes(source, None)
    field = _label_field(list(shapes.fields), field, name)
    labels = np.array(_texts(shapes.fields[field], name), object)
    drawn = ~(shapely.is_missing(shapes.geometries) | shapely.is_empty(shapes.geometries))
    kept = np.flatnonzero(drawn & (labels != ""))
    if not kept.size:
        raise no_labels(name, field)
    names = _names_beside(labels[kept], {key: values[kept] for key, values in shapes.fields.items()}, name)
    geometries, crs = shapes.geometries[kept], crs or shapes.crs
    dimensions = set(shapely.get_dimensions(geometries).tolist())
    if dimensions == {2}:
        if len(kept) < len(labels):
            log.warning("%d polygons of %s have no label, and are left out", len(labels) - len(kept), name)
        return _Polygons(vectors.Shapes(geometries, crs, {}), labels[kept], kept + 1, grid, name), names
    if dimensions != {0}:
        raise DataError(f"{name} holds lines, or points among polygons; give only points or only polygons")
    coordinates, owners = shapely.get_coordinates(geometries, return_index=True)
    features, (x, y) = kept[owners], coordinates.T
    points = Points(
        [f"feature {index + 1}" for index in features],
        labels[features].tolist(),
        x,
        y,
        *on_map(x, y, crs, grid, name),
        strata_in({key.lower(): values[features].tolist() for key, values in shapes.fields.items()}, name),
        len(labels) - len(kept),
    )
    return points, names


def _label_field(fields: list[str], wanted: str | None, name: str) -> str:
    found = columns_headed(fields, [wanted] if wanted else LABEL_FIELDS)
    if found or (len(fields) == 1 and not wanted):
        return wanted if wanted in fields else fields[found[0] if found else 0]
    raise DataError(
        f"{name} has no field {wanted or 'class'!r}; choose `field` from {', '.join(fields[:20])}"
        if fields
        else f"{name} has no fields; add one called class, with each shape's label"
    )


def _texts(values: np.ndarray, name: str) -> list[str]:
    return [label_text(value, f"{name}, feature {number}") for number, value in enumerate(values, 1)]


def _names_beside(labels: np.ndarray, fields: dict[str, np.ndarray], name: str) -> dict[str, str]:
    """A field of names counts if it pairs off with the numbers, as in the polygons that isoseg writes."""
    found = columns_headed(fields, ("class name", "name"))
    if not found or not all(label.isdecimal() for label in labels):
        return {}
    pairs = set(zip(labels, _texts(list(fields.values())[found[0]], name), strict=True))
    names = dict(pairs)
    return names if len(pairs) == len(names) == len(set(names.values()) - {""}) else {}


class _Polygons(Areas):
    """A pixel takes the label of the polygons around its centre, and none if they disagree."""

    def __init__(
        self, shapes: vectors.Shapes, labels: np.ndarray, numbers: np.ndarray, grid: Grid, name: str
    ) -> None:
        self.warped = grids.crs_differ(shapes.crs, grid.crs)
        placed = shapely.make_valid(vectors.in_pixels(shapes, grid, "the map"))
        if grid.transform is None and shapely.total_bounds(placed)[3] <= 0:  # As QGIS shows such a map.
            placed = shapely.transform(placed, lambda points: points * (1, -1))
        on_grid = shapely.intersects(placed, shapely.box(0, 0, *grid.shape[::-1]))
        for lost, fault in (
            (~on_grid, "are off the map"),
            (on_grid & (shapely.area(placed) < 0.999), "are under a pixel in size, and may label none"),
        ):
            if first := ", ".join(map(str, numbers[lost][:10])):
                log.warning("%d polygons of %s %s, among them features %s", lost.sum(), name, fault, first)
        members = defaultdict(list)
        for index in np.flatnonzero(on_grid):
            members[labels[index]].append(index)
        self._labels = list(members)
        self._areas = [Area.within(vectors.rings(placed[group]), grid.shape) for group in members.values()]

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        codes = np.zeros(window.shape, np.min_scalar_type(len(self._areas)))
        claims = np.zeros_like(codes)
        for code, area in enumerate(self._areas):
            if area.rows.size and np.ptp(np.searchsorted(area.rows, (window.top, window.bottom))):
                outside = area.outside(window)
                inside = True if outside is None else ~outside
                np.copyto(codes, code, where=inside)
                claims += inside
        return codes, claims == 1

    def label(self, code: Any) -> str:
        return self._labels[code]
