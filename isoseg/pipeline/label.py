"""The first stage of a map: pixels to features to labels, smoothed, one tile at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.patch import Patch, make_patch
from isoseg.features.recipe import Recipe
from isoseg.model import Model
from isoseg.pipeline.budget import step_shape
from isoseg.pipeline.chunks import ChunkedScene
from isoseg.pipeline.clean import smooth, smoothing_halo
from isoseg.pipeline.region import Region
from isoseg.tiles import Shape, Window, tiles_over


class Labelled(NamedTuple):
    labels: np.ndarray
    """(rows, cols) uint8: 0, or the cluster's number from 1."""
    confidence: np.ndarray | None
    """(rows, cols) uint16: 256 * the label before any clean-up + its confidence in percent."""
    features: np.ndarray | None
    """(features, rows, cols), if the model merges regions."""


@dataclass(frozen=True)
class Labelling:
    """Labels any window of a region. Its result for a pixel does not depend on the window."""

    model: Model
    with_confidence: bool = False

    @property
    def halo(self) -> int:
        return self.model.recipe.halo + smoothing_halo(self.model.finish)

    def __call__(self, task: tuple[ChunkedScene, Window]) -> Labelled:
        source, tile = task
        return self.label(source.region(tile.grown(self.halo)), tile, source.scene.bands)

    def label(self, region: Region, tile: Window, bands: BandSet) -> Labelled:
        result = self._blank(tile.shape)
        for step in tiles_over(tile.shape, step_shape(tile.shape, self.halo, len(bands))):
            if core := region.valid_box(step.shifted(tile.top, tile.left)):
                window = core.grown(smoothing_halo(self.model.finish)).clipped(region.bounds)
                patch = _cut_patch(region, window.grown(self.model.recipe.halo))
                for whole, part in zip(result, self._label_patch(patch, bands), strict=True):
                    if whole is not None and part is not None:
                        whole[..., *core.within(tile)] = part[..., *core.within(window)]
        return result

    def _blank(self, shape: Shape) -> Labelled:
        return Labelled(
            np.zeros(shape, np.uint8),
            np.zeros(shape, np.uint16) if self.with_confidence else None,
            np.zeros((len(self.model.recipe.names), *shape), np.float32)
            if self.model.finish.regions
            else None,
        )

    def _label_patch(self, patch: Patch, bands: BandSet) -> Labelled:
        model = self.model
        features = model.recipe.compute(patch, bands)
        inner = slice(model.recipe.halo, -model.recipe.halo or None)
        valid, table = patch.valid[inner, inner], features.reshape(len(features), -1)
        if self.with_confidence:
            clusters, clarity = model.labeller.label_with_confidence(table)
        else:
            clusters, clarity = model.labeller.label(table), None
        labels = clusters.reshape(valid.shape)
        labels += 1
        labels *= valid.view(np.uint8)
        confidence = None if clarity is None else 256.0 * labels + np.rint(100 * clarity.reshape(valid.shape))
        return Labelled(smooth(labels, model.finish, 0, features, model.centres), confidence, features)


def feature_tile(task: tuple[ChunkedScene, Window, Recipe]) -> tuple[np.ndarray, np.ndarray]:
    """A tile's features (features, rows, cols) and validity."""
    source, tile, recipe = task
    outer = tile.grown(recipe.halo)
    patch = _cut_patch(source.region(outer), outer)
    return recipe.compute(patch, source.scene.bands), patch.valid[tile.within(outer)]


def _cut_patch(region: Region, window: Window) -> Patch:
    rows, cols = np.arange(window.top, window.bottom), np.arange(window.left, window.right)
    return make_patch(*region.cut(window), rows, cols, region.bounds.shape)
