"""Labelled points, from a CSV file or from a vector file's features."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.references.kinds import (
    LABEL_FIELDS,
    STRATUM_FIELD,
    STRATUM_SIZE_FIELDS,
    Points,
    Strata,
    label_text,
    no_labels,
)
from isoseg.io.scene import Grid
from isoseg.io.tables import is_number, read_table

log = logging.getLogger(__name__)

LON_LAT = "EPSG:4326"
_LON, _LAT = ("lon", "longitude", "long", "lng"), ("lat", "latitude")
_X, _Y = ("x", "easting", "point x", "xcoord"), ("y", "northing", "point y", "ycoord")


def read_point_table(path: str, field: str | None, crs: Any, grid: Grid) -> Points:
    """From columns lon,lat, or x,y in the grid's CRS. `crs` overrules both."""
    label_headings = (field,) if field else LABEL_FIELDS
    table = read_table(path, (_LON + _X, _LAT + _Y, label_headings), f"lon,lat,{label_headings[0]}")
    in_degrees = None not in (table.column(_LON), table.column(_LAT))
    axes = [table.column(headings) for headings in ((_LON, _LAT) if in_degrees else (_X, _Y))]
    if axes[0] is None or axes[1] is None:
        raise DataError(f"{table.name} mixes two kinds of coordinates; head them lon,lat or else x,y")
    column = table.column(label_headings)
    labels = [label_text(row[column], f"{table.name}, line {row.line}") for row in table.rows]
    labelled = replace(table, rows=[row for row, label in zip(table.rows, labels, strict=True) if label])
    if not labelled.rows:
        raise no_labels(table.name, table.header[column] if table.header else "")
    in_degrees = in_degrees and crs is None
    x, y = np.array(labelled.numbers([axes[0], axes[1]], small=in_degrees))
    for index in np.flatnonzero(in_degrees & ((np.abs(y) > 90) | (np.abs(x) > 360))):
        raise table.error(
            labelled.rows[index],
            f"{x[index]:.9g}, {y[index]:.9g} is no longitude and latitude; check the columns' order, or "
            "give `reference_crs`",
        )
    design = {
        name: labelled.numbers([found])[0] if all(is_number(row[found]) for row in labelled.rows) else [None]
        for name in (STRATUM_FIELD, *STRATUM_SIZE_FIELDS.values())
        if (found := table.column([name])) is not None
    }
    crs = grids.parse_crs(LON_LAT, "reference_crs") if in_degrees else crs
    return Points(
        [f"line {row.line}" for row in labelled.rows],
        list(filter(None, labels)),
        x,
        y,
        *on_map(x, y, crs, grid, table.name),
        strata_in(design, table.name),
        labels.count(""),
    )


def on_map(x: np.ndarray, y: np.ndarray, crs: Any, grid: Grid, name: str) -> grids.Points:
    """Columns and rows. Coordinates without a CRS are in the grid's, or in pixels if it has no transform."""
    if grid.transform is None:
        if crs is not None:
            raise DataError(
                f"the map is not georeferenced, so {name} cannot be placed on it; give x,y in pixels, "
                "without a CRS"
            )
        return x, -y if (y <= 0).all() else y  # QGIS counts such a raster's rows downwards from 0.
    if grids.crs_differ(crs, grid.crs):
        x, y = grids.reproject(x, y, crs, grid.crs)
    if grid.crs and grid.crs.is_geographic:  # Its longitudes may run past 180.
        west = grids.apply(grid.transform, *grids.lattice(grid, count=2))[0].min()
        x = x - 360 * np.floor((x - west) / 360)
    return grids.apply(~grid.transform, x, y)


def strata_in(fields: Mapping[str, Sequence[Any]], name: str) -> Strata | None:
    """The design that `isoseg points` wrote beside a random sample."""
    unit = next((unit for unit, field in STRATUM_SIZE_FIELDS.items() if field in fields), None)
    if unit is None or STRATUM_FIELD not in fields:
        return None
    try:
        strata = [int(value) for value in fields[STRATUM_FIELD]]
        sizes = [float(value) for value in fields[STRATUM_SIZE_FIELDS[unit]]]
        pairs = set(zip(strata, sizes, strict=True))
    except TypeError, ValueError:
        pairs = set()
    if pairs and len(pairs) == len(dict(pairs)) and all(size > 0 for _, size in pairs):
        return Strata(strata, dict(pairs), unit)
    log.warning(
        "%s has points that are not of its random sample, or altered strata, so areas are not estimated", name
    )
    return None
