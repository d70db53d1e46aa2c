"""Opening one file, URL or GDAL name as a raster."""

import logging
import math
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.read import guesses
from isoseg.io.read.area import find_area
from isoseg.io.read.files import FileRaster
from isoseg.io.read.handles import UnknownFormatError
from isoseg.io.read.layer import Layer
from isoseg.io.read.names import gdal_name, is_path
from isoseg.io.read.pictures import (
    Paletted,
    PillowRaster,
    Transparent,
    Upright,
    exif_orientation,
    is_for_pillow,
)
from isoseg.io.read.raster import Raster
from isoseg.options.inputs import InputOptions
from isoseg.tiles import Window

log = logging.getLogger(__name__)

_USUAL_FILLS = (-999, -9999, -32767, -32768, -99999)


def open_raster(source: str, name: str | None = None) -> Raster:
    """A raster of codes, such as a mask or a reference map: upright, with no palette applied."""
    (raster,) = open_stored(source, name)
    return _upright(_transparent(raster), raster)


def open_stored(source: str, name: str | None = None, subdataset: str | None = None) -> list[Raster]:
    """The file as it is stored, or those of its subdatasets that a comma-separated list names."""
    try:
        file = FileRaster(source, name)
    except UnknownFormatError as unknown:
        if not is_path(path := gdal_name(source)):
            raise
        try:
            return [PillowRaster(path, name or source)]
        except LookupError:
            raise unknown from None
    if is_for_pillow(file):
        file.close()
        return [PillowRaster(file.path, file.name)]
    if file.channels and not (subdataset and file.subdatasets):
        return [file]
    file.close()
    return [_open_subdataset(file, short, full) for short, full in _choose_subdatasets(file, subdataset)]


def as_imagery(stored: Raster, options: InputOptions) -> Raster:
    """A raster of measurements or colours, with the options that overrule its tags applied."""
    raster = stored if options.nodata is None else stored.with_nodata(options.nodata)
    if options.crs:
        raster = raster.with_crs(grids.parse_crs(options.crs, "crs"))
    if options.guess and grids.is_georeferenced(raster.grid):
        raster = _with_false_alpha_as_data(raster, options)
        raster = _with_untagged_fill(raster) if options.nodata is None else raster
    raster = _transparent(raster)
    if isinstance(stored, FileRaster) and stored.palette is not None:
        raster = Paletted(raster, stored.palette)
    return _upright(raster, stored)


def _with_false_alpha_as_data(raster: Raster, options: InputOptions) -> Raster:
    suspects = [index for index, channel in enumerate(raster.channels) if channel.alpha]
    if not suspects:
        return raster
    within = Window.whole(raster.grid.shape)
    if options.aoi:
        with suppress(DataError):  # A box may be in the coordinates of another layer.
            within = find_area(options.aoi, raster.grid, raster.name).window
    data = [i for i in suspects if guesses.is_data(guesses.sample_channel(raster, i, within))]
    if not data:
        return raster
    log.warning(
        f"band {data[0] + 1} of {raster.name} is tagged as alpha but looks like data, such as near infrared, "
        "and is used as data; if it is transparency, use `guess=False`"
    )
    # Whatever tagged that band as alpha tagged the others as red, green and blue just as blindly.
    return raster.with_channels(
        replace(
            channel, alpha=channel.alpha and i not in data, common_name=channel.name and channel.common_name
        )
        for i, channel in enumerate(raster.channels)
    )


def _with_untagged_fill(raster: Raster) -> Raster:
    """A collar of -9999 or the like is plainly fill. A white one may be snow, paper or a roof."""
    if any(
        channel.alpha or not (channel.nodata is None or math.isnan(channel.nodata))
        for channel in raster.channels
    ):
        return raster
    layer = Layer(raster, range(len(raster.channels)))
    if layer.dtype.kind == "u" and len(layer) == 1:
        return raster
    corners = list(guesses.corner_values([layer], raster.grid.shape))
    for fill in filter(corners.count, _USUAL_FILLS):
        log.warning(
            f"{raster.name} has a corner of {fill}, which is taken for nodata; if not, use `guess=False`"
        )
        return raster.with_nodata(fill)
    if layer.dtype.kind == "u" and corners.count(white := np.iinfo(layer.dtype).max) > 1:
        log.warning(
            f"{raster.name} has white corners, which get a class; if they are fill, give `nodata` {white}"
        )
    return raster


def _transparent(raster: Raster) -> Raster:
    alpha = [channel.alpha for channel in raster.channels]
    return Transparent(raster) if any(alpha) and not all(alpha) else raster


def _upright(raster: Raster, stored: Raster) -> Raster:
    orientation = exif_orientation(stored) if isinstance(stored, FileRaster) else 1
    return raster if orientation == 1 else Upright(raster, orientation)


def _choose_subdatasets(file: FileRaster, wanted: str | None) -> list[tuple[str, str]]:
    """Their short names, and the names that GDAL opens."""
    known = {_short_name(full): full for full in file.subdatasets}
    if not known:
        raise DataError(f"{file.name} holds no raster; give an image")
    names = ", ".join(known)
    if wanted is None:
        if len(known) > 1:
            raise DataError(f"{file.name} holds {len(known)} subdatasets: {names}; choose with `subdataset`")
        return list(known.items())
    chosen = []
    for part in [wanted] if wanted in known or wanted in known.values() else wanted.split(","):
        key = part.strip().strip("/")
        exact = [item for item in known.items() if key in item]
        found = exact or [item for item in known.items() if f"/{item[0]}".lower().endswith(f"/{key}".lower())]
        if len(found) != 1:
            raise DataError(f"{file.name} has no one subdataset {part!r}; choose `subdataset` from {names}")
        chosen += found
    return chosen


def _short_name(full: str) -> str:
    """As in NETCDF:"file.nc":red, GPKG:file.gpkg:red, or the page number of GTIFF_DIR:2:file.tif."""
    page = re.match(r"\w+:(\d+):", full)
    return page[1] if page else full.rpartition(":")[2].strip('/"')


def _open_subdataset(container: FileRaster, short: str, full: str) -> Raster:
    raster = FileRaster(full, f"{container.name}:{short}")
    if not raster.channels:
        raise DataError(f"{raster.name} holds no raster; choose another `subdataset`")
    if len(raster.channels) == 1 and not raster.channels[0].name:
        return raster.with_channels([raster.channels[0].named(short.rpartition("/")[2])])
    return raster
