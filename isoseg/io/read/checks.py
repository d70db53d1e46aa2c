"""Refusing a file whose header promises more than it holds, or than memory could."""

import math
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import Interleaving

from isoseg.errors import DataError
from isoseg.io.read.blocks import block_extent
from isoseg.io.read.handles import GDAL_ERRORS, Handles, read_failure, truncated
from isoseg.io.read.names import is_path
from isoseg.options.limits import MAX_BLOCK_BYTES
from isoseg.tiles import Shape

_TEXT_GRIDS = ("AAIGrid", "GRASSASCIIGrid", "ISG")
_VAST = 2**30
"""In pixels: from here on, finding by reading that a raster is empty takes too long."""


def check_storage(name: str, dataset: Any) -> None:
    """`dataset` is rasterio's, with at least one band."""
    pixel_bytes = [np.dtype(dtype).itemsize for dtype in dataset.dtypes]
    together = sum(pixel_bytes) if dataset.interleaving is Interleaving.pixel else max(pixel_bytes)
    check_block(name, dataset.block_shapes[0], together)
    if math.prod(dataset.shape) > _VAST and _stores_nothing(dataset):
        raise DataError(
            f"{name} claims {dataset.width:,} x {dataset.height:,} pixels but stores none, so it has no "
            "valid pixel; export it again"
        )
    if dataset.driver in ("ENVI", "netCDF") and is_path(file := dataset.files[0]) and Path(file).is_file():
        _check_length(name, dataset, Path(file), math.prod(dataset.shape) * sum(pixel_bytes))
    if dataset.driver in _TEXT_GRIDS:
        _check_rows(name, dataset)
    for file in dataset.files if dataset.driver == "VRT" else ():
        if file.lower().endswith(".asc") and Path(file).is_file():
            with closing(Handles(file)) as source:
                _check_rows(file, source.get())


def check_block(name: str, shape: Shape, pixel_bytes: int) -> None:
    if math.prod(shape) * pixel_bytes > MAX_BLOCK_BYTES:
        raise DataError(
            f"{name} must be decoded {shape[1]:,} x {shape[0]:,} pixels at a time, over the limit of "
            f"{MAX_BLOCK_BYTES >> 20:,} MiB; if that size is right, save it as a tiled GeoTIFF"
        )


def _stores_nothing(dataset: Any) -> bool:
    if dataset.driver == "VRT":
        return (
            "<SourceFilename" not in (xml := str(dataset.tags(ns="xml:VRT"))) and "<SourceDataset" not in xml
        )
    if dataset.driver != "GTiff":
        return False
    rows, cols = dataset.block_shapes[0]
    return not any(
        block_extent(dataset, row, col, band)[0]
        for band in ([1] if dataset.interleaving is Interleaving.pixel else dataset.indexes)
        for row in range(math.ceil(dataset.height / rows))
        for col in range(math.ceil(dataset.width / cols))
    )


def _check_rows(name: str, dataset: Any) -> None:
    """Read them in order: asked for a row far past the end of the text, GDAL searches all but for ever."""
    try:
        dataset.read(1, window=((0, dataset.height), (0, 1)))
    except GDAL_ERRORS as error:
        raise read_failure(name, dataset.name, error) from None


def _check_length(name: str, dataset: Any, file: Path, pixel_bytes: int) -> None:
    """ENVI and classic NetCDF files read as zeros past their end, with no error."""
    length = file.stat().st_size
    if dataset.driver == "ENVI":
        header = dataset.tags(ns="ENVI")
        needed = pixel_bytes + int(header.get("header_offset", 0))
        if header.get("file_compression", "0") == "0" and length < needed:
            raise truncated(name, f"{length:,} bytes of {needed:,}")
        return
    with file.open("rb") as start:
        if start.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return
    from scipy.io import netcdf_file

    try:  # Mapping every variable reads none, but fails if one reaches past the end.
        netcdf_file(file, mmap=True).close()
    except TypeError, ValueError, IndexError:
        raise truncated(name, "a variable reaches past its end") from None
