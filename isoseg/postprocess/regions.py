"""Merge a map's patches into a given number of connected regions."""

import numpy as np

from isoseg.errors import DataError
from isoseg.jit import kernel
from isoseg.options.limits import MAX_CLASSES
from isoseg.postprocess.grain import GRAINS, sharpness_and_grain
from isoseg.postprocess.patches import sieve

_MOST_PATCHES = 1500  # Merging takes time in proportion to the square of this.
_SIZE_POWER = 0.7  # At 1, as in Ward's method, a large background is cut up to even out the areas.
_CONTRAST_POWER = 1.5


def merge_regions(labels: np.ndarray, features: np.ndarray, count: int, connectivity: int = 8) -> np.ndarray:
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
    patches = _starting_patches(labels, connectivity)
    total = int(patches.max()) + 1
    classes, grains = (
        _tally(patches, total, labels, int(labels.max()) + 1),
        _tally(patches, total, grain, GRAINS),
    )
    mixes, areas = np.hstack([classes, grains]), classes.sum(axis=1)
    ends, borders = _borders(patches, total, sharpness, connectivity)
    perimeters = np.bincount(ends.ravel(), np.repeat(borders[:, 0], 2), total).astype(float)
    owners, costs, slots = np.arange(total), np.empty(len(ends)), np.empty(total, int)
    _merge(ends, borders, mixes, areas, perimeters, total - 1 - count, owners, costs, slots)
    return np.unique(owners, return_inverse=True)[1].astype(np.uint8)[patches]


def _tally(patches: np.ndarray, total: int, kinds: np.ndarray, count: int) -> np.ndarray:
    """(total, count): how many pixels of each kind each patch has."""
    keys = patches * count
    keys += kinds
    return np.bincount(keys.ravel(), minlength=total * count).reshape(total, count)


def _components(labels: np.ndarray, connectivity: int) -> np.ndarray:
    from skimage.measure import label  # Slow to import, and only regions need it.

    return label(labels, connectivity=connectivity // 4)


def _starting_patches(labels: np.ndarray, connectivity: int) -> np.ndarray:
    """Patches numbered from 1. Where there are too many, the sieve absorbs the smallest."""
    while (patches := _components(labels, connectivity)).max() > _MOST_PATCHES:
        areas = np.bincount(patches.ravel())[1:]
        del patches
        smallest_kept = int(np.partition(areas, -_MOST_PATCHES)[-_MOST_PATCHES])
        labels = sieve(labels, 2 * smallest_kept, connectivity=connectivity, nodata=0)
    return patches


def _borders(
    patches: np.ndarray, total: int, sharpness: np.ndarray, connectivity: int
) -> tuple[np.ndarray, np.ndarray]:
    """The two patches (n, 2) at each border, lower first, and its length and summed contrast (n, 2)."""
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
    return np.column_stack(np.divmod(found, total)), np.column_stack(
        [lengths[found], contrast[found]]
    ).astype(float)


@kernel
def _cost(
    one: int,
    other: int,
    length: float,
    contrast: float,
    mixes: np.ndarray,
    areas: np.ndarray,
    perimeters: np.ndarray,
) -> float:
    """High for large regions with unlike mixes of class and grain, whose common border is short and sharp."""
    unlikeness = 0.0  # The chi-squared distance.
    for code in range(mixes.shape[1]):
        first, second = mixes[one, code] / areas[one], mixes[other, code] / areas[other]
        if first + second > 0:
            unlikeness += (first - second) ** 2 / (first + second)
    size = areas[one] * areas[other] / (areas[one] + areas[other])
    shared = length / min(perimeters[one], perimeters[other])
    return size**_SIZE_POWER * unlikeness * (contrast / length) ** _CONTRAST_POWER / shared


@kernel
def _merge(
    ends: np.ndarray,
    borders: np.ndarray,
    mixes: np.ndarray,
    areas: np.ndarray,
    perimeters: np.ndarray,
    merges: int,
    owners: np.ndarray,
    costs: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Dissolve the cheapest border, `merges` times. `owners` follows the region that holds each patch.

    A border that is gone has 0 at both ends.
    """
    kept = -1
    for _ in range(merges):
        cheapest = -1
        for edge in range(len(ends)):
            one, other = ends[edge, 0], ends[edge, 1]
            if one != 0:
                if kept < 0 or one == kept or other == kept:
                    costs[edge] = _cost(
                        one, other, borders[edge, 0], borders[edge, 1], mixes, areas, perimeters
                    )
                if cheapest < 0 or costs[edge] < costs[cheapest]:
                    cheapest = edge
        if cheapest < 0:
            return
        kept, gone = ends[cheapest, 0], ends[cheapest, 1]
        ends[cheapest, 0] = ends[cheapest, 1] = 0
        areas[kept] += areas[gone]
        perimeters[kept] += perimeters[gone] - 2 * borders[cheapest, 0]
        for code in range(mixes.shape[1]):
            mixes[kept, code] += mixes[gone, code]
        for patch in range(len(owners)):
            owners[patch] = kept if owners[patch] == gone else owners[patch]
            slots[patch] = -1
        for edge in range(len(ends)):
            one, other = owners[ends[edge, 0]], owners[ends[edge, 1]]
            if one == kept or other == kept:
                neighbour = one + other - kept
                twin = slots[neighbour]
                if twin < 0:
                    slots[neighbour] = edge
                    ends[edge, 0], ends[edge, 1] = min(one, other), max(one, other)
                else:  # Both halves bordered this neighbour.
                    borders[twin, 0] += borders[edge, 0]
                    borders[twin, 1] += borders[edge, 1]
                    ends[edge, 0] = ends[edge, 1] = 0
