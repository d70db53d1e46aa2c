"""Small generated rasters, and short ways to open and read them."""

import warnings

import numpy as np
import rasterio
from affine import Affine

from isoseg.io.opening import open_scene
from isoseg.io.scene import Pixels
from isoseg.options.inputs import InputOptions
from isoseg.tiles import Window, tiles_over

UTM = "EPSG:32633"
WEST, NORTH = 500_000, 5_000_000


def pixels_of(size, west=WEST, north=NORTH):
    return Affine(size, 0, west, 0, -size, north)


def noise(bands=4, shape=(40, 60), dtype="uint8", seed=0):
    """Values from 1 to 199, so that 0 and 255 are free to mean something."""
    return np.random.default_rng(seed).integers(1, 200, (bands, *shape)).astype(dtype)


def collar(shape=(40, 60)):
    """True in the top left corner, as round a tilted scene."""
    return np.add(*np.indices(shape)) < 20


def write(path, values, *, attributes=None, mask=None, palette=None, **profile):
    """Write (bands, rows, cols) as a 10 m GeoTIFF, unless `profile` says otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = values.shape
    profile = {"driver": "GTiff", "crs": UTM, "transform": pixels_of(10)} | profile
    if profile["driver"] == "GTiff" and palette is None:
        profile.setdefault("photometric", "minisblack")
    with (
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        rasterio.open(
            path, "w", count=count, height=height, width=width, dtype=values.dtype, **profile
        ) as file,
    ):
        for name, value in (attributes or {}).items():
            setattr(file, name, value)
        if palette is not None:
            file.write_colormap(1, palette)
        file.write(values)
        if mask is not None:
            file.write_mask(mask)
    return path


def scene_of(source, like=None, keep_gaps=False, **options):
    return open_scene(source, InputOptions(**options), like=like, keep_gaps=keep_gaps)


def read_all(scene):
    return scene.read(Window.whole(scene.grid.shape))


def read_by_tiles(scene, tile_shape):
    values = np.empty((len(scene.bands), *scene.grid.shape), scene.dtype)
    excluded = np.empty(scene.grid.shape, np.uint8)
    for tile in tiles_over(scene.grid.shape, tile_shape):
        part = scene.read(tile)
        assert part.values.flags.c_contiguous and part.values.dtype == scene.dtype
        values[:, *tile.slices], excluded[tile.slices] = part
    return Pixels(values, excluded)


def valid_of(source, **options):
    return read_by_tiles(scene_of(source, **options), (17, 23)).valid


def labels_of(scene):
    return [band.label for band in scene.bands.used]


def reasons(scene):
    """How many pixels each reason excludes."""
    codes, counts = np.unique(read_all(scene).excluded, return_counts=True)
    return {scene.exclusions[code].reason: count for code, count in zip(codes, counts, strict=True) if code}
