"""xarray's DataArrays and Datasets as scenes, and labels as DataArrays."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from isoseg.bands import BandSet, declared_nodata
from isoseg.errors import DataError, needing_extra
from isoseg.io.arrays import ArrayScene
from isoseg.io.scene import Grid, Scene
from isoseg.legend import Legend
from isoseg.tiles import Window

_SPATIAL_DIMS = (("y", "x"), ("latitude", "longitude"), ("lat", "lon"))
_HELD: ContextVar[tuple[Window, np.ndarray] | None] = ContextVar("held", default=None)


def is_xarray(source: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(source, xarray.DataArray | xarray.Dataset)


@dataclass(frozen=True)
class _OnDemand:
    """A Dask array that computes each window asked of it, unless the caller is `holding` that window."""

    array: Any
    in_task: bool

    def __getattr__(self, name: str) -> Any:
        if name not in ("dtype", "shape", "ndim"):
            raise AttributeError(name)
        return getattr(self.array, name)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: tuple[slice, slice, slice]) -> np.ndarray:
        bands, rows, cols = index
        window = Window(rows.start, cols.start, rows.stop, cols.stop)
        if (held := _HELD.get()) and window.clipped(held[0]) == window:
            return held[1][bands, *window.within(held[0])]
        # A task that waited for other tasks could deadlock a cluster.
        return self.array[index].compute(scheduler="synchronous" if self.in_task else None)


@contextmanager
def holding(window: Window, values: np.ndarray) -> Iterator[None]:
    """Serve a Dask-backed scene's reads within `window` from `values`, which Dask has computed already."""
    token = _HELD.set((window, values))
    try:
        yield
    finally:
        _HELD.reset(token)


def window_of(scene: Scene) -> Window:
    """Where a scene lies in the cube that `aoi` cropped it from."""
    return Window.whole(scene.grid.shape).shifted(*getattr(scene, "origin", (0, 0)))


class Cube:
    """Bands, rows and columns, as rioxarray, odc-stac and stackstac make them."""

    def __init__(self, source: Any) -> None:
        with needing_extra("xarray", "an xarray input"):
            import rioxarray  # noqa: F401 (it adds the .rio accessor)

        if hasattr(source, "data_vars"):
            self._dims = _spatial_dims(source)
            layers = [source[name] for name in source.data_vars if set(self._dims) <= set(source[name].dims)]
        else:
            self._dims, layers = _spatial_dims(source), [source]
        bands = [
            band for layer in layers for band in _bands_of(layer, self._dims, in_dataset=layer is not source)
        ]
        if not bands:
            raise DataError(
                f"the dataset has no variable over {' and '.join(self._dims)}; give it one for each band"
            )
        stacks = [_stacked(layer, self._dims) for layer in layers]
        self.values: Any = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
        self._details = {key: [band[key] for band in bands] for key in bands[0]}
        spatial = layers[0].rio.set_spatial_dims(y_dim=self._dims[0], x_dim=self._dims[1], inplace=False)
        placed = all(dim in spatial.coords for dim in self._dims) and spatial.rio.crs is not None
        self._grid = Grid(self.values.shape[1:], _transform(spatial) if placed else None, spatial.rio.crs)
        self._coords = layers[0].drop_vars(
            [name for name, c in layers[0].coords.items() if c.size > 1 and set(c.dims) - set(self._dims)]
        )

    @property
    def is_lazy(self) -> bool:
        return hasattr(self.values, "dask")

    def scene(self, like: BandSet | None = None, *, in_task: bool = False) -> ArrayScene:
        """`like`, a model's bands, says whether a fourth band is transparency without a look at it."""
        alpha = None if like is None else len(self.values) == 4 and like.offered == 3
        details = self._details | {"names": self._details["names"] if any(self._details["names"]) else None}
        values = _OnDemand(self.values, in_task) if self.is_lazy else self.values
        scene = ArrayScene(values, grid=self._grid, alpha=alpha, name="the xarray input", **details)
        if self.is_lazy:
            scene.raster.block_shape = self.values.chunksize[1:]
        return scene

    def labelled(self, labels: Any, window: Window, legend: Legend) -> Any:
        """`labels` of a window of this cube, as a DataArray with its coordinates, CRS and classes."""
        import xarray

        template = self._coords.isel(dict(zip(self._dims, window.slices, strict=True)))
        coords = {
            name: c.squeeze([d for d in c.dims if d not in self._dims]) for name, c in template.coords.items()
        }
        attrs = {
            "nodata": 0,
            "flag_values": [item.value for item in legend],
            "flag_meanings": " ".join("_".join(item.name.split()) for item in legend),
            "flag_colors": " ".join(item.color for item in legend),
        }
        variables = {name: coord.variable for name, coord in coords.items() if name != "band"}
        result = xarray.DataArray(labels, variables, self._dims, "classes", attrs).rio.write_nodata(0)
        return result.rio.write_crs(self._grid.crs) if self._grid.crs else result


def _transform(layer: Any) -> Any:
    """The stored transform is the more exact, but goes stale when an array is coarsened or flipped."""
    stored, measured = layer.rio.transform(), layer.rio.transform(recalc=True)
    slack = 0.01 * abs(measured.determinant) ** 0.5 / max(layer.rio.shape)
    return (
        stored if np.allclose(stored[:2] + stored[3:5], measured[:2] + measured[3:5], 0, slack) else measured
    )


def _spatial_dims(source: Any) -> tuple[str, str]:
    dims = [dim for dim in source.dims if dim not in ("band", "bands", "channel", "time")]
    for pair in (*_SPATIAL_DIMS, tuple(dims)):
        if len(pair) == 2 and set(pair) <= set(source.dims):
            return pair[0], pair[1]
    raise DataError(
        f"cannot tell rows and columns among the dimensions {tuple(source.dims)}; name them y and x"
    )


def _band_dim(layer: Any, spatial: tuple[str, str]) -> str | None:
    others = [dim for dim in layer.dims if dim not in spatial]
    long = [dim for dim in others if layer.sizes[dim] > 1]
    if len(long) > 1:
        raise DataError(
            f"the array has both {long[0]} and {long[1]} besides rows and columns; select or reduce one, "
            "as with .isel(time=0) or .median('time')"
        )
    return long[0] if long else "band" if "band" in others else None


def _stacked(layer: Any, spatial: tuple[str, str]) -> Any:
    """The layer's data as (bands, rows, cols)."""
    band_dim = _band_dim(layer, spatial)
    data = (
        layer.squeeze([dim for dim in layer.dims if dim not in (*spatial, band_dim)])
        .transpose(..., *spatial)
        .data
    )
    return data if band_dim else data[None]


def _bands_of(layer: Any, spatial: tuple[str, str], *, in_dataset: bool) -> list[dict[str, Any]]:
    """Each band's name, nodata, scale and offset, under the keywords of ArrayScene."""
    band_dim, attrs = _band_dim(layer, spatial), layer.attrs
    count = layer.sizes[band_dim] if band_dim else 1
    labels = layer[band_dim].to_numpy().tolist() if band_dim else []
    candidates = (labels, [layer.name] * in_dataset, np.atleast_1d(attrs.get("long_name", [])).tolist())
    names = next(
        (c for c in candidates if len(c) == count and all(isinstance(n, str) for n in c)), [None] * count
    )
    nodata = declared_nodata(layer)

    def per_band(each: str, common: str, default: float) -> list[float]:
        values = attrs.get(each, ())
        return list(values) if len(values) == count else [attrs.get(common, default)] * count

    numbers = zip(
        per_band("scales", "scale_factor", 1.0), per_band("offsets", "add_offset", 0.0), strict=True
    )
    return [
        {"names": name, "nodata": nodata, "scale": scale, "offset": offset}
        for name, (scale, offset) in zip(names, numbers, strict=True)
    ]
