"""Merge a map's patches into a given number of connected regions."""

import numpy as np

from isoseg.errors import DataError
from isoseg.executor import Executor
from isoseg.options.cleanup import CleanupOptions
from isoseg.options.limits import MAX_CLASSES
from isoseg.postprocess.grain import GRAINS, sharpness_and_grain
from isoseg.postprocess.merging import Graph
from isoseg.postprocess.tiled import sieved_array

_MOST_PATCHES = 1500  # Merging takes time in proportion to the square of this.


def merge_regions(
    labels: np.ndarray, features: np.ndarray, count: int, connectivity: int, executor: Executor
) -> np.ndarray:
    """Merge the patches of uint8 `labels` (h, w), the most alike first, into regions 1..`count`.

    0 is nodata in both. `features` (d, h, w) are the picture. Patches are never split, so there may be
    fewer regions, and separate valid areas are never joined, so there may be more.
    """
    if not labels.all() and (islands := _components(labels != 0, connectivity).max()) > MAX_CLASSES:
        raise DataError(
            f"the valid pixels form {islands:,} separate areas, and `regions` can number {MAX_CLASSES}; "
            "mask the stray ones, or leave out `regions`"
        )
    sharpness, grain = sharpness_and_grain(features, labels != 0)
    patches = _starting_patches(labels, count, connectivity, executor)
    total = int(patches.max()) + 1
    classes = _tally(patches, total, labels, int(labels.max()) + 1)
    mixes = np.hstack([classes, _tally(patches, total, grain, GRAINS)])
    graph = Graph(classes.sum(axis=1), mixes, *_borders(patches, total, sharpness, connectivity))
    return graph.grouped(count).astype(np.uint8)[patches]


def _tally(patches: np.ndarray, total: int, kinds: np.ndarray, count: int) -> np.ndarray:
    """(total, count): how many pixels of each kind each patch has."""
    keys = patches * count
    keys += kinds
    return np.bincount(keys.ravel(), minlength=total * count).reshape(total, count)


def _components(labels: np.ndarray, connectivity: int) -> np.ndarray:
    from skimage.measure import label  # Slow to import, and only regions need it.

    return label(labels, connectivity=connectivity // 4)


def _starting_patches(labels: np.ndarray, count: int, connectivity: int, executor: Executor) -> np.ndarray:
    """Patches numbered from 1. Where there are too many, the sieve absorbs the smallest."""
    sieved = labels
    while (patches := _components(sieved, connectivity)).max() > _MOST_PATCHES:
        areas = np.bincount(patches.ravel())[1:]
        del patches
        smallest_kept = int(np.partition(areas, -_MOST_PATCHES)[-_MOST_PATCHES])
        sieved = sieved_array(
            sieved, CleanupOptions(min_area=2 * smallest_kept, connectivity=connectivity), executor
        )
    if patches.max() < count and sieved is not labels:  # Equal specks all went at once: bring some back.
        original = _components(labels, connectivity)
        restored = np.isin(original, np.unique(original[sieved != labels])[:count])
        return _components(np.where(restored, -original, patches), connectivity)
    return patches


def _borders(
    patches: np.ndarray, total: int, sharpness: np.ndarray, connectivity: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each border's two patches (n, 2), its length (n,), and the sharpness summed along it (n,)."""
    width = patches.shape[1]
    flat, sharpness = patches.ravel(), sharpness.ravel()
    pairs, contrasts = [], []
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))[: connectivity // 2]:
        step = down * width + right
        here = np.flatnonzero(flat[: max(flat.size - step, 0)] != flat[step:])
        column = here % width + right
        here = here[(column >= 0) & (column < width) & (flat[here] > 0) & (flat[here + step] > 0)]
        one, other = flat[here], flat[here + step]
        pairs.append(np.minimum(one, other) * total + np.maximum(one, other))
        contrasts.append(sharpness[here] + sharpness[here + step])
    keys = np.concatenate(pairs)
    lengths, contrast = np.bincount(keys), np.bincount(keys, np.concatenate(contrasts))
    found = np.flatnonzero(lengths)
    return np.column_stack(np.divmod(found, total)), lengths[found], contrast[found].astype(float)
