"""Writing a one-band raster, tile by tile."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import DTypeLike
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from isoseg.errors import OptionError, ignoring
from isoseg.executor import Executor, usable_cores
from isoseg.io.maps.side_files import aux_path, stale_paths, style_path
from isoseg.io.read.blocks import block_extent
from isoseg.io.scene import Grid
from isoseg.options.outputs import MapFileOptions
from isoseg.staging import PathLike, Staging
from isoseg.tiles import Window

BLOCK_SIDE = 512

Tiles = Iterable[tuple[Window, np.ndarray]]
Palette = dict[int, tuple[int, ...]]

_MOST_THREADS = 8  # For compression.
_TIFF_SUFFIXES = (".tif", ".tiff", ".gtif", ".geotiff")
# Level 1 is six times as fast as the usual 6, for a file a quarter larger.
_TIFF = {
    "tiled": "yes",
    "blockxsize": BLOCK_SIDE,
    "blockysize": BLOCK_SIDE,
    "compress": "deflate",
    "zlevel": 1,
}
_COG = {"compress": "deflate", "level": 1, "resampling": "nearest", "bigtiff": "if_safer"}


@dataclass(frozen=True)
class Layout:
    """Everything about a raster but its pixels."""

    grid: Grid
    dtype: str = "uint8"
    nodata: float | None = 0
    palette: Palette | None = None
    tags: dict[str, str] = field(default_factory=dict)


def draft_map(staging: Staging, path: PathLike, options: MapFileOptions, dtype: DTypeLike = "uint8") -> Path:
    """Claim a map's name and those of its side files, and check that it can be written as asked."""
    final = Path(path)
    if final.suffix.lower() not in (*_TIFF_SUFFIXES, ".png"):
        raise OptionError(f"{path} is not a name for a map; end it in .tif, or in .png for a picture")
    if _is_png(final) and np.dtype(dtype) != np.uint8:
        raise OptionError(f"a palette PNG cannot hold {dtype} labels; end the output's name in .tif")
    if _is_png(final) and options.cog:
        raise OptionError("`cog` makes a GeoTIFF; end the output's name in .tif")
    draft = staging.draft(path, (aux_path(final), style_path(final)), stale_paths(final))
    if options.co:
        _try_creation_options(draft, options)
    return draft


def write_raster(path: Path, layout: Layout, tiles: Tiles, options: MapFileOptions) -> None:
    """Write `tiles`, which follow BLOCK_SIDE, as a GeoTIFF, or as a PNG if `path` says so.

    A masked array's mask is written too.
    """
    creation = {name.lower(): value for name, value in (pair.split("=", 1) for pair in options.co)}
    path = path.absolute()  # So that GDAL cannot take its start for a protocol.
    # GDAL's pool of threads lasts as long as the process, and a forked child would wait on it for ever.
    threads = min(options.threads or usable_cores(), _MOST_THREADS) if Executor.owns_process else 1
    with _gdal_writing():
        if not (_is_png(path) or options.cog):
            _write_tiff(path, layout, tiles, creation, threads)
            return
        # These drivers can only copy; opened for writing, they would buffer the whole raster.
        with TemporaryDirectory(dir=path.parent) as folder:
            plain = Path(folder, "plain.tif")
            _write_tiff(plain, layout, tiles, {}, threads)
            driver, defaults = ("PNG", {}) if _is_png(path) else ("COG", _COG)
            rasterio.shutil.copy(plain, path, driver=driver, **defaults | creation)
        _check_complete(path)


def _is_png(path: Path) -> bool:
    return path.suffix.lower() == ".png"


def _write_tiff(path: Path, layout: Layout, tiles: Tiles, creation: dict[str, Any], threads: int) -> None:
    grid = layout.grid
    profile = {"height": grid.shape[0], "width": grid.shape[1], "crs": grid.crs, "transform": grid.transform}
    profile |= {
        "count": 1,
        "dtype": layout.dtype,
        "nodata": layout.nodata,
        "bigtiff": "if_safer",
        "num_threads": threads,
    }
    with rasterio.open(path, "w", driver="GTiff", **profile | _TIFF | creation) as raster:
        if grid.gcps and grid.transform is None:
            raster.gcps = (list(grid.gcps), grid.gcp_crs or rasterio.CRS())
        if grid.rpcs:
            raster.rpcs = grid.rpcs
        if layout.palette:
            raster.write_colormap(1, layout.palette)
        raster.update_tags(**layout.tags)
        for window, values in tiles:
            place = ((window.top, window.bottom), (window.left, window.right))
            raster.write(np.asarray(values)[None], window=place)
            if hasattr(values, "mask"):
                raster.write_mask(~np.ma.getmaskarray(values), window=place)
    _check_complete(path)


def _check_complete(path: Path) -> None:
    """GDAL does not report a write that fails as the file closes, so look for the file's end."""
    if _is_png(path):
        with rasterio.open(path) as raster:
            raster.read(window=((raster.height - 1, raster.height), (0, 1)))
        return
    with rasterio.open(path, GEOREF_SOURCES="NONE") as raster:  # Reading its CRS would take longer.
        size = path.stat().st_size
        if any(sum(block_extent(raster, *place)) > size for place, _ in raster.block_windows(1)):
            raise OSError("the file was cut short")


@contextmanager
def _gdal_writing() -> Iterator[None]:
    try:
        with (
            ignoring(NotGeoreferencedWarning),
            rasterio.Env(GDAL_PAM_ENABLED=True, GDAL_TIFF_INTERNAL_MASK=True),
        ):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError("the write failed part way") from error


def _try_creation_options(draft: Path, options: MapFileOptions) -> None:
    """GDAL only warns of options that it does not know, and some that it knows would alter labels."""
    labels = np.random.default_rng(0).permutation(256).astype(np.uint8).reshape(16, 16)
    layout = Layout(Grid(labels.shape), palette={0: (0, 0, 0)})
    complaints = BufferingHandler(capacity=1000)
    complaints.setLevel(logging.WARNING)
    logging.getLogger("rasterio").addHandler(complaints)
    try:
        with TemporaryDirectory(dir=draft.parent) as folder, _gdal_writing():
            trial = Path(folder, draft.name)
            write_raster(trial, layout, [(Window.whole(labels.shape), labels)], options)
            with rasterio.open(trial) as raster:
                fault = "" if np.array_equal(raster.read(1), labels) else "it would alter the labels"
    except (OSError, ValueError) as error:
        fault = str(error.__cause__ or error)
    finally:
        logging.getLogger("rasterio").removeHandler(complaints)
    if fault or complaints.buffer:
        cause = fault or complaints.buffer[0].getMessage()
        raise OptionError(
            f"`co` {' '.join(options.co)} cannot be used: {cause}; see GDAL's options for the format"
        )
