"""Whether a scene's values are like those that a model was fitted on."""

import logging
from dataclasses import replace

import numpy as np

from isoseg.core import Labeller
from isoseg.errors import DataError
from isoseg.executor import Executor
from isoseg.model import RANGE_PERCENTILES, Model
from isoseg.options.classify import SampleOptions
from isoseg.pipeline.run import Run
from isoseg.pipeline.sample import Sample, draw_sample
from isoseg.pipeline.units import physical

_MOST_PIXELS = 2**15
_GLANCE = 2**14
# Median distances from the nearest centre, in RMS cluster radii. A model's own scene has 0.8, a
# neighbouring scene or day up to 2.2, another season 3, and Sentinel-2's offset of 1000 from 4 to 7.
_ILL_FITTING, _UNFIT = 2.5, 3.5
_ONE_CLASS = 0.8

log = logging.getLogger(__name__)


def band_ranges(sample: Sample) -> np.ndarray:
    """(bands, 2): low and high percentiles, in physical units."""
    ordered = np.sort(_some_values(sample), axis=1)  # NaN, a gap in a time series, sorts last.
    last = np.maximum(np.isfinite(ordered).sum(axis=1, keepdims=True) - 1, 0)
    places = np.rint(last * np.array(RANGE_PERCENTILES) / 100).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1))


def check_scenes(run: Run, model: Model, *, compare_ranges: bool, pixels: int = _GLANCE) -> None:
    """Glance at each scene before labelling it: note what is masked, and refuse what cannot work."""
    halo = model.recipe.halo if compare_ranges else 0
    for source in run.scenes:
        sample = draw_sample(replace(run, scenes=[source]), SampleOptions(), halo, pixels)
        source.scene.close()
        if compare_ranges:
            _check_ranges(sample, model, source.scene.name)
            _check_fit(sample, model, source.scene.name, run.executor)


def _check_ranges(sample: Sample, model: Model, name: str) -> None:
    """Refuse values in other units, which would all fall into one class.

    A season can move a band or two beyond the model's range, but not most of them, and not far.
    """
    values, found = _some_values(sample), band_ranges(sample)
    low, high = model.ranges.T
    span = high - low

    def mostly_beyond(margin: np.ndarray | float) -> np.ndarray:
        return ((low - margin > values.T) | (high + margin < values.T)).mean(axis=0) > 0.5

    varied = span > 0
    outside = mostly_beyond(0) & varied
    shrunk = np.abs(found).max(axis=1) < np.abs(model.ranges).max(axis=1) / 100
    far = (mostly_beyond(2 * span) | shrunk) & varied
    suspects = far if far.any() else outside
    if far.any() or 2 * outside.sum() > varied.sum():
        index = int(suspects.argmax())
        raise DataError(
            f"{name}: {sample.bands.used[index].label} spans {found[index, 0]:.4g} to {found[index, 1]:.4g}, "
            f"but the model was fitted on {low[index]:.4g} to {high[index]:.4g}; bring the scene to the "
            "same units, or go on with `range_check=False`"
        )


def _check_fit(sample: Sample, model: Model, name: str, executor: Executor) -> None:
    """An offset can leave each band within its range, and yet put the pixels far from every class."""
    fit = model.clustering
    if len(fit.centres) == 1:
        return
    radius = np.sqrt(max(fit.inertia / fit.sizes.sum(), 0.01 * fit.centres.var(axis=0).sum()))
    shaped = model.settings.get("metric") == "mahalanobis"
    labeller = Labeller(fit.centres, fit.covariances, "mahalanobis" if shaped else "euclidean")
    labels, distances, _ = labeller.scores(sample.features(model.recipe, executor))
    if (distance := np.sqrt(np.median(distances))) <= _ILL_FITTING * radius:
        return
    if distance > _UNFIT * radius and (share := np.bincount(labels).max() / len(labels)) > _ONE_CLASS:
        raise DataError(
            f"{name} is unlike all the model's classes, and {share:.0%} of it would fall into one; check its "
            "units and offset, or go on with `range_check=False`"
        )
    log.warning(
        f"most of {name} lies far from every class of the model, as in another season, so the classes may "
        "not mean the same; if so, fit a model to both scenes with `each`"
    )


def check_centres(centres: np.ndarray, ranges: np.ndarray) -> None:
    """Refuse starting centres (k, bands) in other units than the bands, which span `ranges` (bands, 2)."""
    if np.abs(centres).max(axis=1).min() > 100 * np.abs(ranges).max() > 0:
        raise DataError(
            f"the centres in `init` reach {np.abs(centres).max():.4g}, but the bands span {ranges.min():.4g} "
            f"to {ranges.max():.4g}; give them in those units, after any scale and offset"
        )


def _some_values(sample: Sample) -> np.ndarray:
    return physical(sample.stored_values[:, :: 1 + len(sample) // _MOST_PIXELS], sample.bands)
