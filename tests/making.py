"""Making and reading small rasters, and running the command."""

import os
import subprocess
import sys
import warnings

import imagery
import numpy as np
import rasterio

UTM = {"crs": imagery.UTM, "transform": imagery.pixels_of(30)}
COMMAND = [sys.executable, "-m", "isoseg"]


def write(path, values, **profile):
    """A 30 m GeoTIFF of (bands, rows, cols), or of one band."""
    return imagery.write(path, values.reshape(-1, *values.shape[-2:]), **UTM | profile)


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
    values = np.pad(values, padding, "symmetric")[:, : shape[0], : shape[1]].astype(np.uint16) * 60 + 7000
    values += np.random.default_rng(seed).integers(0, 60, values.shape, np.uint16)
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    return values * (rows / shape[0] + cols / shape[1] > 0.35)


def run(*arguments, env=(), **keywords):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, env=os.environ | dict(env), **keywords)


def listing(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
