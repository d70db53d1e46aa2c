"""The pipeline for images and features in memory."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from isoseg.api.inputs import Source, open_scenes
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError
from isoseg.features import check_request, fit_recipe, halo_for
from isoseg.io.arrays import ArrayScene
from isoseg.io.xarrays import Cube, is_xarray, window_of
from isoseg.model import Model
from isoseg.options.classify import (
    FinishOptions,
    LoadFeaturesOptions,
    SampleOptions,
    SceneOptions,
    SegmentOptions,
)
from isoseg.options.presets import resolve
from isoseg.pipeline.demand import mapping_demand
from isoseg.pipeline.fit import fit_model, settled
from isoseg.pipeline.label import feature_tile
from isoseg.pipeline.predict import predict_array
from isoseg.pipeline.ranges import check_scenes
from isoseg.pipeline.run import start_run
from isoseg.pipeline.sample import draw_sample

_CODED_MODES = ("P", "PA", "LA", "CMYK", "YCbCr", "HSV", "RGBX")  # Pillow's, whose values are not colours.


class _Default(int):
    """A value that the caller did not choose."""


_LAST = _Default(-1)


@keywords_of(SegmentOptions)
def segment(image: Any, *, channel_axis: int | None = _LAST, **keywords: Any) -> Any:
    """Segment an image in memory. Returns (rows, cols) uint8 labels from 1, and 0 where masked.

    `image` is (rows, cols), or has its bands along `channel_axis`; it may be a masked array.
    `mask` may be an array, True for the pixels to label. The default preset is photo. `classes` is
    a count or a pair (low, high); `regions=N` merges the result into N connected regions.
    For an xarray input the result is a DataArray, and is lazy if the input is.
    """
    valid = None if isinstance(keywords.get("mask"), str | os.PathLike) else keywords.pop("mask", None)
    given = SegmentOptions(**keywords)
    cube = Cube(image if valid is None else image.where(valid)) if is_xarray(image) else None
    source = cube.scene() if cube else ArrayScene(_bands_first(image, channel_axis), valid)
    (scene,) = open_scenes(source, given, keep_gaps=given.fill_gaps)
    options = settled(replace(given, preset=given.preset or "photo"), scene.bands)
    with start_run(options, mapping_demand([scene], options, options, options), [scene]) as run:
        model = fit_model(draw_sample(run, options, halo_for(options)), options, run.executor)
        if cube and cube.is_lazy:
            return predict_cube(cube, model, options, compare_ranges=False)
        labels, legend = predict_array(run, model)
    return cube.labelled(labels, window_of(scene), legend) if cube else labels


def predict_cube(cube: Cube, model: Model, options: SceneOptions, *, compare_ranges: bool) -> Any:
    """The labels as a DataArray, lazy if the cube is."""
    if cube.is_lazy:
        from isoseg.pipeline.lazy import lazy_labels

        labels, window = lazy_labels(cube, model, SceneOptions.of(options), compare_ranges=compare_ranges)
        return cube.labelled(labels, window, model.legend)
    scenes = open_scenes(cube.scene(model.bands), options, like=model.bands, keep_gaps=model.fill_gaps)
    with start_run(options, mapping_demand(scenes, model.recipe, model.finish), scenes) as run:
        check_scenes(run, model, compare_ranges=compare_ranges)
        labels, legend = predict_array(run, model)
    return cube.labelled(labels, window_of(scenes[0]), legend)


def _bands_first(image: Any, channel_axis: int | None) -> np.ndarray:
    if isinstance(image, str | os.PathLike):
        raise DataError("segment takes an image in memory; read the file first, or give its path to classify")
    image = np.asanyarray(image.convert("RGBA") if getattr(image, "mode", None) in _CODED_MODES else image)
    if image.ndim == 2:
        return image[None]
    if image.ndim != 3 or channel_axis is None or not -3 <= channel_axis < 3:
        raise DataError(
            f"an image is (rows, cols), or has bands along channel_axis too; got the shape {image.shape}"
        )
    if channel_axis is _LAST and len(image) <= 16 and min(image.shape[1:]) >= 32:
        raise DataError(
            f"the shape {image.shape} looks like bands, rows and columns; say so with channel_axis=0, "
            "or give channel_axis=-1"
        )
    return np.moveaxis(image, channel_axis, 0)


@keywords_of(LoadFeaturesOptions)
def load_features(source: Source, **keywords: Any) -> tuple[np.ndarray, list[str], np.ndarray]:
    """The features that `classify` would cluster, for every valid pixel.

    Returns the (pixels, features) float32 table, in row order; the features' names; and the
    (rows, cols) mask of valid pixels, so that `labels[valid] = ...` puts a result back on the grid.
    """
    options = resolve(LoadFeaturesOptions(**keywords))
    (scene,) = open_scenes(source, options, keep_gaps=options.fill_gaps)
    check_request(options, scene.bands)
    halo, shape = halo_for(options), scene.grid.shape
    with start_run(options, mapping_demand([scene], options, FinishOptions()), [scene]) as run:
        recipe = fit_recipe(options, scene.bands, draw_sample(run, SampleOptions(), halo).patches)
        planes, valid = np.empty((len(recipe.names), *shape), np.float32), np.empty(shape, bool)
        tiles = run.tiles(run.scenes[0])
        results = run.map_tiles(feature_tile, ((run.scenes[0], tile, recipe) for tile in tiles))
        for tile, result in zip(tiles, results, strict=True):
            planes[:, *tile.slices], valid[tile.slices] = result
    return planes.reshape(len(planes), -1).compress(valid.ravel(), axis=1).T, list(recipe.names), valid
