"""The pipeline for images and features in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isoseg.api.inputs import Source
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError
from isoseg.features.fitting import fit_recipe, halo_for
from isoseg.io.arrays import ArrayScene
from isoseg.io.opening import open_scene
from isoseg.options.classify import LoadFeaturesOptions, SampleOptions, SegmentOptions
from isoseg.options.presets import resolve
from isoseg.pipeline.demand import demand_of
from isoseg.pipeline.fit import fit_model, with_centres_read
from isoseg.pipeline.label import feature_tile
from isoseg.pipeline.predict import assembled, predict_scenes
from isoseg.pipeline.run import start_run
from isoseg.pipeline.sample import draw_sample


@keywords_of(SegmentOptions)
def segment(image: Any, *, channel_axis: int | None = -1, **keywords: Any) -> np.ndarray:
    """Segment an image in memory. Returns (rows, cols) uint8 labels from 1, and 0 where masked.

    `image` is (rows, cols), or has its bands along `channel_axis`; it may be a masked array.
    `mask` may be an array, True for the pixels to label. The default preset is photo.
    """
    valid = None if isinstance(keywords.get("mask"), str) else keywords.pop("mask", None)
    given = SegmentOptions.from_keywords(keywords)
    scene = open_scene(ArrayScene(_bands_first(image, channel_axis), valid), given, keep_gaps=given.fill_gaps)
    options = with_centres_read(resolve(replace(given, preset=given.preset or "photo")), scene.bands)
    halo = halo_for(options)
    with start_run(options, demand_of([scene], options, halo, options), [scene]) as run:
        model = fit_model(draw_sample(run, options, halo), options, run.executor)
        (labels,) = (assembled(prediction.tiles, scene) for prediction in predict_scenes(run, model))
    return labels


def _bands_first(image: ArrayLike, channel_axis: int | None) -> np.ndarray:
    image = np.asanyarray(image)
    if image.ndim == 2:
        return image[None]
    if image.ndim != 3 or channel_axis is None or not -3 <= channel_axis < 3:
        raise DataError(
            f"an image is (rows, cols), or has bands along channel_axis too; got the shape {image.shape}"
        )
    return np.moveaxis(image, channel_axis, 0)


@keywords_of(LoadFeaturesOptions)
def load_features(source: Source, **keywords: Any) -> tuple[np.ndarray, list[str], np.ndarray]:
    """The features that `classify` would cluster, for every valid pixel.

    Returns the (pixels, features) float32 table, in row order; the features' names; and the
    (rows, cols) mask of valid pixels, so that `labels[valid] = ...` puts a result back on the grid.
    """
    options = resolve(LoadFeaturesOptions.from_keywords(keywords))
    scene = open_scene(source, options, keep_gaps=options.fill_gaps)
    halo, shape = halo_for(options), scene.grid.shape
    with start_run(options, demand_of([scene], SampleOptions(), halo), [scene]) as run:
        recipe = fit_recipe(options, scene.bands, draw_sample(run, SampleOptions(), halo).patches)
        planes, valid = np.empty((len(recipe.names), *shape), np.float32), np.empty(shape, bool)
        tiles = run.tiles(run.scenes[0])
        results = run.executor.map(feature_tile, ((recipe, run.scenes[0], tile) for tile in tiles))
        for tile, result in zip(tiles, results, strict=True):
            planes[:, *tile.slices], valid[tile.slices] = result
    return planes.reshape(len(planes), -1).compress(valid.ravel(), axis=1).T, list(recipe.names), valid
