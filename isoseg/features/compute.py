"""Apply a recipe to a patch."""

from typing import TYPE_CHECKING

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.arrays import for_kernels
from isoseg.features.denoise import Denoiser
from isoseg.features.deviation import brightness, window_std
from isoseg.features.energy import described
from isoseg.features.gaps import filled
from isoseg.features.patch import Patch
from isoseg.features.pixelwise import Pixelwise
from isoseg.features.steps import LIMIT
from isoseg.tiles import Window

if TYPE_CHECKING:
    from isoseg.features.recipe import Recipe

_STRIP_VALUES = 200_000  # Features on their way to the denoiser: few enough to stay in the cache.


def compute(recipe: Recipe, patch: Patch, bands: BandSet) -> np.ndarray:
    values, valid = for_kernels(patch.values), for_kernels(patch.valid)
    if values.shape != (len(recipe.stretches), *valid.shape):  # The kernels do not check bounds.
        raise ValueError(f"values of shape {values.shape} do not fit the recipe and mask {valid.shape}")
    if recipe.fill_gaps:
        values = filled(values, bands)
    core, local = (Window.whole(valid.shape).grown(-halo) for halo in (recipe.halo, recipe.local_halo))
    if not core.area:
        return np.empty((len(recipe.names), *core.shape), np.float32)
    out = np.empty((recipe.local_count, *local.shape), np.float32)
    _write_pixelwise(recipe, values, valid, bands, local, out[: recipe.pixelwise_count])
    _write_textures(recipe, values, valid, bands, out[recipe.pixelwise_count :])
    if recipe.energy:
        out = described(recipe.energy, out, valid[local.slices])
    if recipe.position:
        places = [
            np.broadcast_to(recipe.position * axis, valid.shape)[core.slices] for axis in (patch.y, patch.x)
        ]
        out = np.concatenate([out, places], dtype=np.float32)
    return out


def _write_pixelwise(
    recipe: Recipe, values: np.ndarray, valid: np.ndarray, bands: BandSet, core: Window, out: np.ndarray
) -> None:
    pixelwise = Pixelwise(recipe, bands)
    if recipe.denoise is None:
        values, valid = for_kernels(values[:, *core.slices]), for_kernels(valid[core.slices])
        pixelwise.write(values.reshape(len(values), -1), valid.ravel(), 0, out.reshape(len(out), -1))
        return
    denoiser = Denoiser(recipe.denoise, valid, out)
    rows, cols = valid.shape
    height = max(_STRIP_VALUES // (len(out) * cols), 1)
    memory = np.empty(len(out) * height * cols, np.float32)
    for top in range(0, rows, height):
        strip = memory[: len(out) * (rows - top) * cols].reshape(len(out), -1)
        pixelwise.write(values.reshape(len(values), -1), valid.ravel(), top * cols, strip)
        denoiser.feed(strip.reshape(len(out), -1, cols))


def _write_textures(
    recipe: Recipe, values: np.ndarray, valid: np.ndarray, bands: BandSet, out: np.ndarray
) -> None:
    planes = iter(out)
    for texture in recipe.textures:
        source = brightness(values, bands, texture.terms)
        for size, scale in zip(texture.sizes, texture.scales, strict=True):
            plane = window_std(source, valid, size, next(planes))
            plane -= scale.centre
            plane *= scale.gain
            plane.clip(-LIMIT, LIMIT, out=plane)
