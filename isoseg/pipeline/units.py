"""Stored values as physical ones, and the units of scenes that share a model."""

from itertools import permutations

import numpy as np

from isoseg.bands import BandSet
from isoseg.errors import DataError
from isoseg.features.patch import Patch
from isoseg.io.scene import Pixels, Scene
from isoseg.tiles import Window

_OTHER_UNITS = 15  # Bytes against reflectance x 10,000 differ by about this much, or more.


def physical(stored: np.ndarray, bands: BandSet) -> np.ndarray:
    """Apply each band's scale and offset, along the first axis."""
    scales, offsets = np.array([(band.scale, band.offset) for band in bands.used]).T
    return (stored.T * scales + offsets).T


def check_units(scenes: list[Scene], pieces: list[list[tuple[Window, Pixels]]]) -> None:
    """Scenes that are stored differently, and differ vastly in value, would each keep classes to itself."""
    storage = [(scene.dtype.kind, scene.dtype.itemsize, scene.bands.used[0].scale == 1) for scene in scenes]
    if len(set(storage)) == 1:
        return
    sizes = {}
    for index, (scene, found) in enumerate(zip(scenes, pieces, strict=True)):
        if found:
            values = physical(np.hstack([pixels.values[:, pixels.valid] for _, pixels in found]), scene.bands)
            sizes[index] = np.nanpercentile(np.abs(values), 99)
    for low, high in permutations(sizes, 2):
        if storage[low] != storage[high] and sizes[high] > _OTHER_UNITS * sizes[low] > 0:
            raise DataError(
                f"{scenes[low].name} reaches {sizes[low]:.4g} but {scenes[high].name} {sizes[high]:.4g}, "
                "so one model cannot serve both; bring them to the same units"
            )


def in_units_of(patch: Patch, own: BandSet, common: BandSet) -> Patch:
    """Scenes that share a model may store their values with different scales and offsets."""
    own_units, units = ([(band.scale, band.offset) for band in bands.used] for bands in (own, common))
    if own_units == units:
        return patch
    scales, offsets = np.array(units).T
    stored = (physical(np.where(patch.valid, patch.values, 0), own).T - offsets) / scales
    return patch._replace(values=np.ascontiguousarray(stored.T))
