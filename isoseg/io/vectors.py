"""Reading vector files, and placing their shapes on a grid. Import it only when one is given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio.crs import CRS

from isoseg.errors import DataError, FileError, ignoring
from isoseg.io import grids
from isoseg.io.read.names import is_path, local_file
from isoseg.io.redaction import redact
from isoseg.io.scene import Grid

_LAYER_MARK = "|layername="  # As QGIS spells it.
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_STEPS_ALONG_AN_EDGE = 200


class Shapes(NamedTuple):
    geometries: np.ndarray
    """Shapely's, one for each feature; None where it has none."""
    crs: CRS | None
    fields: dict[str, np.ndarray]


def read_shapes(source: str, fields: Sequence[str] | None = ()) -> Shapes:
    """The features of a file's one layer, or of FILE|layername=LAYER. None asks for every field."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    path, _, layer = source.partition(_LAYER_MARK)
    name = redact(path)
    if is_path(path) and not Path(path).exists():
        raise FileError(f"{name} does not exist; check the path")
    try:
        # Heights and measures are dropped, of which pyogrio would warn.
        with ignoring():
            layers = [found for found, kind in pyogrio.list_layers(path) if kind is not None]
            if (layer not in layers) if layer else len(layers) != 1:
                raise DataError(
                    f"{name} has {len(layers)} layers of shapes ({', '.join(layers)}); "
                    f"name one as in {name}{_LAYER_MARK}NAME"
                )
            meta, _, shapes, values = pyogrio.raw.read(
                path, layer or layers[0], columns=fields, force_2d=True
            )
        geometries = shapely.from_wkb(shapes)
    except (DataSourceError, DataLayerError, shapely.errors.ShapelyError) as error:
        detail = redact(" ".join(str(error).split())).partition(";")[0].rstrip(".")
        raise FileError(f"cannot read shapes from {name} ({detail}); save them as a GeoPackage") from None
    crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    undefined = crs is not None and "undefined" in crs.to_wkt()[:40].lower()  # A GeoPackage's "no CRS".
    return Shapes(geometries, None if undefined else crs, dict(zip(meta["fields"], values, strict=True)))


def read_polygons(source: str) -> Shapes:
    shapes = read_shapes(source)
    polygons = _polygons_in(shapes.geometries)
    if not polygons.size:
        raise DataError(f"{redact(source)} holds no polygon; buffer points or lines to give them an area")
    return Shapes(polygons, shapes.crs, {})


def box_polygon(bounds: Sequence[float], crs: CRS) -> Shapes:
    return Shapes(np.array([shapely.box(*bounds)]), crs, {})


def vector_files(source: str) -> list[str]:
    """The local files that `read_shapes` reads."""
    file = local_file(source.partition(_LAYER_MARK)[0])
    if file is None or not file.lower().endswith(".shp"):
        return [file] if file else []
    parts = (Path(file).with_suffix(case) for part in _SHAPEFILE_PARTS for case in (part, part.upper()))
    return [str(part) for part in parts if part.exists()]


def in_pixels(shapes: Shapes, grid: Grid, name: str) -> np.ndarray:
    """The geometries in columns and rows of the grid of `name`, cut off well outside it.

    Shapes without a CRS are taken to be in the grid's, or in pixels if it has no transform.
    """
    if grid.transform is None:
        if shapes.crs is not None:
            raise DataError(
                f"{name} has no geotransform, so shapes cannot be placed on it; warp it first, or give "
                "pixel coordinates without a CRS"
            )
        return shapes.geometries
    geometries = shapes.geometries
    if grids.crs_differ(shapes.crs, grid.crs):
        geometries = _reprojected(geometries, shapes.crs, grid)
    if (
        grid.crs
        and grid.crs.is_geographic
        and grids.apply(grid.transform, *grids.lattice(grid))[0].max() > 180
    ):
        # On a grid whose longitudes run on past 180, a western shape lies one turn further east.
        whole = shapely.make_valid(geometries)
        geometries = shapely.union(
            whole, shapely.transform(whole, lambda points: points + np.array([360, 0]))
        )
    inverse = ~grid.transform
    return shapely.transform(geometries, lambda points: np.column_stack(grids.apply(inverse, *points.T)))


def _reprojected(geometries: np.ndarray, crs: CRS, grid: Grid) -> np.ndarray:
    """Far from the grid a projection may fold or fail, and near it straight edges must bend."""
    assert grid.transform is not None
    x, y = grids.reproject(*grids.apply(grid.transform, *grids.lattice(grid)), grid.crs, crs)
    if np.isnan(x).all():
        return np.full_like(geometries, None)
    low, high = np.array([np.nanmin(x), np.nanmin(y)]), np.array([np.nanmax(x), np.nanmax(y)])
    margin = (high - low) / 10
    near = shapely.intersection(
        shapely.make_valid(geometries), shapely.box(*(low - margin), *(high + margin))
    )
    bent = shapely.segmentize(near, (high - low).min() / _STEPS_ALONG_AN_EDGE)

    def convert(points: np.ndarray) -> Any:
        converted = np.column_stack(grids.reproject(points[:, 0], points[:, 1], crs, grid.crs))
        if np.isnan(converted).any():
            raise DataError(
                "some of the shapes have no place in the scene's projection; clip them to the scene"
            )
        return converted

    return shapely.transform(bent, convert)


def rings(geometries: np.ndarray) -> list[np.ndarray]:
    """The (n, 2) outlines of the polygons, with holes wound the other way from their shells."""
    polygons = shapely.normalize(_polygons_in(shapely.make_valid(geometries)))
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons)]


def _polygons_in(geometries: np.ndarray) -> np.ndarray:
    parts = shapely.get_parts(shapely.get_parts(geometries))  # A collection may hold multipolygons.
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]
