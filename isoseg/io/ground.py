"""The true ground area of a grid's pixels, in any projection."""

from dataclasses import dataclass

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.warp import transform

from isoseg.io.scene import Grid
from isoseg.tiles import Shape

SQUARE_METRES_PER_HECTARE = 10_000

_WGS84_RADIUS = 6_378_137.0
_WGS84_ECCENTRICITY_SQUARED = 0.00669437999014
_LON_LAT = "+proj=longlat +ellps=WGS84"  # With no datum, PROJ need not search for a shift.
# Area changes fastest from north to south. These keep a world map in Web Mercator within 0.2%.
_LATTICE_SHAPE = (129, 33)
_SLIGHT_BEND = 1e-5  # Then, as on a small scene, nine pixels give every area to about a millionth.
_STEP = 0.1  # Of a pixel.


@dataclass(frozen=True)
class PixelAreas:
    """Square metres per pixel: measured on the ellipsoid at a lattice of pixels, interpolated between."""

    rows: np.ndarray
    cols: np.ndarray
    areas: np.ndarray

    @classmethod
    def of(cls, grid: Grid) -> PixelAreas | None:
        """None where the grid has no known place on Earth."""
        if not grid.crs or grid.transform is None:
            return None
        coarse = cls._measured(grid, (3, 3))
        if coarse and coarse._is_nearly_linear():
            return coarse
        fine = cls._measured(grid, _LATTICE_SHAPE)
        if fine is None or not (known := np.isfinite(fine.areas)).any():
            return None
        # Points off the globe, as in a geostationary view, take after their neighbours.
        order = np.arange(known.size)
        filled = np.interp(order, order[known.ravel()], fine.areas[known])
        return cls(fine.rows, fine.cols, filled.reshape(known.shape))

    @classmethod
    def _measured(cls, grid: Grid, lattice: Shape) -> PixelAreas | None:
        """Its areas are NaN off the globe."""
        rows, cols = (
            np.linspace(0, n - 1, min(n, most)) for n, most in zip(grid.shape, lattice, strict=True)
        )
        x, y = np.meshgrid(cols + 0.5, rows + 0.5)
        try:
            here, east, south = _on_ellipsoid(grid, np.stack([x, x + _STEP, x]), np.stack([y, y, y + _STEP]))
        except CPLE_BaseError:
            return None
        return cls(rows, cols, np.linalg.norm(np.cross(east - here, south - here), axis=-1) / _STEP**2)

    def _is_nearly_linear(self) -> bool:
        bends = (abs(np.diff(self.areas, 2, axis)).max(initial=0) for axis in (0, 1))
        return bool(
            max(bends) < _SLIGHT_BEND * self.areas.min() and np.ptp(self.areas) < 0.01 * self.areas.min()
        )

    def at(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The areas at each of `rows` crossed with each of `cols`."""
        across = _interpolate(self.areas.T, self.cols, cols)
        return _interpolate(across.T, self.rows, rows)

    @property
    def typical(self) -> float:
        return float(np.sort(self.areas, axis=None)[self.areas.size // 2])


def _interpolate(values: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Linear interpolation along the first axis."""
    places = np.interp(wanted, known, np.arange(len(known)))
    below, above, share = np.floor(places).astype(int), np.ceil(places).astype(int), (places % 1)[:, None]
    return (1 - share) * values[below] + share * values[above]


def _on_ellipsoid(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Earth-centred metres (..., 3) of places in the grid; NaN off the globe."""
    assert grid.transform is not None
    a, b, c, d, e, f = tuple(grid.transform)[:6]
    x, y = a * cols + b * rows + c, d * cols + e * rows + f
    degrees = np.reshape(transform(grid.crs, _LON_LAT, x.ravel(), y.ravel()), (2, *x.shape))
    lon, lat = np.radians(np.where(np.abs(degrees[1]) <= 90, degrees, np.nan))
    radius = _WGS84_RADIUS / np.sqrt(1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    ring = radius * np.cos(lat)
    height = radius * (1 - _WGS84_ECCENTRICITY_SQUARED) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)
