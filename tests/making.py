"""Making and reading small rasters, and running the command."""

import os
import subprocess
import sys
import warnings

import numpy as np
import rasterio
from affine import Affine

UTM = {"crs": "EPSG:32633", "transform": Affine(30, 0, 500_000, 0, -30, 5_000_000)}
COMMAND = [sys.executable, "-m", "isoseg"]


def write(path, values, **profile):
    values = values[None] if values.ndim == 2 else values
    size = dict(zip(("count", "height", "width"), values.shape, strict=True))
    with rasterio.open(
        path, "w", **{"driver": "GTiff", "dtype": values.dtype} | size | UTM | profile
    ) as raster:
        raster.write(values)
    return path


def read(path, band=1):
    with warnings.catch_warnings(action="ignore"), rasterio.open(path) as raster:
        return raster.read(band)


def tiled(side):
    return {"tiled": True, "blockxsize": side, "blockysize": side}


def grown(sample, shape, seed=0):
    """The sample scene mirrored out to `shape`, as noisy uint16 with a slanted collar of zeros."""
    values = read(sample, None)
    padding = [
        (0, 0),
        *((0, max(0, wanted - have)) for wanted, have in zip(shape, values.shape[1:], strict=True)),
    ]
    values = np.pad(values, padding, "symmetric")[:, : shape[0], : shape[1]] * np.uint16(60) + np.uint16(7000)
    values += np.random.default_rng(seed).integers(0, 60, values.shape, np.uint16)
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    return values * (rows / shape[0] + cols / shape[1] > 0.35)


def run(*arguments, env=(), **keywords):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, env=os.environ | dict(env), **keywords)


def listing(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
