"""The sampled pixels that a recipe is fitted to."""

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.arrays import for_kernels
from isoseg.features.deviation import brightness, window_std
from isoseg.features.energy import measures, pooled
from isoseg.features.gaps import filled
from isoseg.features.patch import Patch
from isoseg.features.recipe import Recipe
from isoseg.features.statistics import thinned
from isoseg.features.steps import Energy, Term


class Sample:
    """Patches, each with a mask of the chosen pixels in its core, seen as one list of pixels."""

    def __init__(
        self, parts: list[tuple[Patch, np.ndarray]], bands: BandSet, halo: int, fill_gaps: bool
    ) -> None:
        self.bands = bands
        self.patches = [patch._replace(values=for_kernels(patch.values)) for patch, _ in parts]
        if fill_gaps:
            self.patches = [patch._replace(values=filled(patch.values, bands)) for patch in self.patches]
        self.masks = [chosen for _, chosen in parts]
        self._places = [np.flatnonzero(np.pad(chosen, halo)) for chosen in self.masks]

    def pixels(self, most: int | None = None) -> np.ndarray:
        """The stored values (bands, n) of the chosen pixels, or of at most so many of them."""
        return self._gather(self._thinned_places(most) if most else self._places)

    def neighbours(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Stored values (bands, n) of some chosen pixels, and of a valid pixel right of or below each."""
        sides = []
        for down in (False, True):
            own, other = [], []
            for patch, places in zip(self.patches, self._thinned_places(most // 2), strict=True):
                step = patch.valid.shape[1] if down else 1
                own.append(places[patch.valid.ravel()[places + step]])
                other.append(own[-1] + step)
            sides.append((self._gather(own), self._gather(other)))
        return np.hstack([own for own, _ in sides]), np.hstack([other for _, other in sides])

    def deviations(self, terms: tuple[Term, ...], sizes: tuple[int, ...]) -> np.ndarray:
        """The local deviation (sizes, n) of a brightness at the chosen pixels."""
        parts = []
        for patch, chosen in zip(self.patches, self.masks, strict=True):
            plane, out = brightness(patch.values, self.bands, terms), np.empty(chosen.shape, np.float32)
            parts.append([window_std(plane, patch.valid, size, out)[chosen] for size in sizes])
        return np.hstack(parts)

    def features(self, recipe: Recipe) -> np.ndarray:
        """The features (d, n) of the chosen pixels, by a recipe that needs at most the sample's halo."""
        pairs = zip(self.patches, self.masks, strict=True)
        return np.hstack(
            [_middle(recipe.compute(patch, self.bands), chosen)[:, chosen] for patch, chosen in pairs]
        )

    def pooled(self, recipe: Recipe, step: Energy, sizes: tuple[int, ...]) -> np.ndarray:
        """The step's measures of the recipe's features, pooled at the chosen pixels: (measures, sizes, n)."""
        parts = []
        for patch, chosen in zip(self.patches, self.masks, strict=True):
            features = recipe.compute(patch, self.bands)
            found = measures(step, features, _middle(patch.valid, features))
            parts.append([[_middle(pooled(*each, size), chosen)[chosen] for size in sizes] for each in found])
        return np.concatenate(parts, axis=2)

    def _thinned_places(self, most: int) -> list[np.ndarray]:
        """Thinned as one list, so that it does not matter how the pixels are divided among patches."""
        ends = np.cumsum([len(places) for places in self._places])
        kept = thinned(np.arange(ends[-1]), most)
        parts = np.split(kept, np.searchsorted(kept, ends[:-1]))
        return [places[part - end] for places, part, end in zip(self._places, parts, ends, strict=True)]

    def _gather(self, places: list[np.ndarray]) -> np.ndarray:
        flat = (patch.values.reshape(len(self.bands), -1) for patch in self.patches)
        return np.hstack([values.take(part, axis=1) for values, part in zip(flat, places, strict=True)])


def _middle(planes: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`planes` less the margin by which their last two axes exceed those of `like`."""
    margin = (planes.shape[-1] - like.shape[-1]) // 2
    inner = slice(margin, -margin or None)
    return planes[..., inner, inner]
