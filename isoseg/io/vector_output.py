"""Writing points and polygons as a GeoPackage, GeoJSON or CSV file."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.errors import OptionError
from isoseg.io import grids
from isoseg.io.references.points import LON_LAT
from isoseg.io.scene import Grid
from isoseg.io.tables import write_csv
from isoseg.staging import PathLike, Staging

GEOPACKAGE, GEOJSON, CSV = ".gpkg", ".geojson", ".csv"

Fields = Mapping[str, np.ndarray]


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    return GEOJSON if suffix == ".json" else suffix


def draft_vectors(staging: Staging, path: PathLike, formats: Sequence[str]) -> Path:
    if format_of(path) not in formats:
        raise OptionError(f"the format of {path} is not one written here; end it in {' or '.join(formats)}")
    # SQLite would apply an old database's journal to the new one.
    return staging.draft(path, stale=[Path(f"{path}-{ending}") for ending in ("wal", "shm", "journal")])


def crs_of(grid: Grid) -> Any:
    """That of the shapes drawn on a grid, if it places them on a globe."""
    placed = grid.transform is not None and grid.crs and (grid.crs.is_geographic or grid.crs.is_projected)
    return grid.crs if placed else None


def to_ground(places: np.ndarray, grid: Grid) -> np.ndarray:
    """From (n, 2) columns and rows to x and y."""
    return places if grid.transform is None else np.column_stack(grids.apply(grid.transform, *places.T))


def write_points(path: Path, x: np.ndarray, y: np.ndarray, fields: Fields, crs: Any) -> None:
    """A CSV file has lon,lat, or x,y where those are unknown."""
    if format_of(path) != CSV:
        import shapely

        write_shapes(path, shapely.to_wkb(shapely.points(x, y)), "Point", fields, crs)
    elif crs:
        lon, lat = np.round(grids.reproject(x, y, crs, grids.parse_crs(LON_LAT, "crs")), 9)
        write_csv(path, {"lon": lon, "lat": lat, **fields})
    else:
        write_csv(path, {"x": x, "y": y, **fields})


def write_shapes(path: Path, shapes: np.ndarray, kind: str, fields: Fields, crs: Any) -> None:
    """Write WKB `shapes`. GeoJSON is converted to longitude and latitude, as its standard asks."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    settings: dict[str, Any]
    if format_of(path) == GEOPACKAGE:
        # Older releases of QGIS warn of newer versions. Layers may not begin with gpkg.
        layer = path.stem if path.stem[:1].isalpha() and not path.stem.startswith("gpkg") else f"_{path.stem}"
        settings = {"driver": "GPKG", "layer": layer, "dataset_options": {"VERSION": "1.2"}}
    else:
        standard = {"RFC7946": "YES", "COORDINATE_PRECISION": "9"} if crs else {}
        settings = {"driver": "GeoJSON", "layer": path.stem, "layer_options": standard}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.raw.write(
                str(path.absolute()),
                shapes,
                list(fields.values()),
                list(fields),
                geometry_type=kind,
                crs=crs.to_wkt() if crs else None,
                **settings,
            )
    except (DataSourceError, DataLayerError) as error:
        raise OSError(" ".join(str(error).split())[:200]) from error
