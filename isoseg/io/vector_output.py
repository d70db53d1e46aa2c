"""Writing points and polygons as a GeoPackage, GeoJSON or CSV file."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.errors import FileError, OptionError, ignoring
from isoseg.io import grids
from isoseg.io.ground import PixelAreas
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
    if format_of(path) == GEOPACKAGE and (others := _layers_in(Path(path)) - {_layer_name(Path(path))}):
        raise FileError(
            f"{path} holds other layers ({', '.join(sorted(others))}), which would be lost; name a new file"
        )
    # SQLite would apply an old database's journal to the new one.
    return staging.draft(path, stale=[Path(f"{path}-{ending}") for ending in ("wal", "shm", "journal")])


def _layer_name(path: Path) -> str:
    """A GeoPackage's layers must begin with a letter, but not with gpkg."""
    return path.stem if path.stem[:1].isalpha() and not path.stem.startswith("gpkg") else f"_{path.stem}"


def _layers_in(path: Path) -> set[str]:
    """Vector and raster layers, less the styles that QGIS saves. Empty if there is no such GeoPackage."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as file,
    ):
        return {name for (name,) in file.execute("SELECT table_name FROM gpkg_contents")} - {"layer_styles"}
    return set()


def is_on_earth(grid: Grid) -> bool:
    """Whether its pixels have a longitude and latitude."""
    return PixelAreas.of(grid) is not None


def to_ground(places: np.ndarray, grid: Grid) -> np.ndarray:
    """From (n, 2) columns and rows to x and y."""
    return places if grid.transform is None else np.column_stack(grids.apply(grid.transform, *places.T))


def write_points(path: Path, x: np.ndarray, y: np.ndarray, fields: Fields, grid: Grid) -> None:
    """A CSV file has lon,lat, or x,y where those are unknown."""
    if format_of(path) != CSV:
        import shapely

        write_shapes(path, shapely.to_wkb(shapely.points(x, y)), "Point", fields, grid)
    elif is_on_earth(grid):
        lon, lat = np.round(grids.reproject(x, y, grid.crs, grids.parse_crs(LON_LAT, "crs")), 9)
        write_csv(path, {"lon": lon, "lat": lat, **fields})
    else:
        write_csv(path, {"x": x, "y": y, **fields})


def write_shapes(path: Path, shapes: np.ndarray, kind: str, fields: Fields, grid: Grid) -> None:
    """Write WKB `shapes`. GeoJSON is converted to longitude and latitude, as its standard asks."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    settings: dict[str, Any]
    if format_of(path) == GEOPACKAGE:
        crs = None if grid.transform is None else grid.crs
        # Older releases of QGIS warn of newer versions.
        settings = {"driver": "GPKG", "layer": _layer_name(path), "dataset_options": {"VERSION": "1.2"}}
    else:
        crs = grid.crs if is_on_earth(grid) else None
        standard = {"RFC7946": "YES", "COORDINATE_PRECISION": "9"} if crs else {}
        settings = {"driver": "GeoJSON", "layer": path.stem, "layer_options": standard}
    try:
        with ignoring(message="'crs' was not provided"):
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
