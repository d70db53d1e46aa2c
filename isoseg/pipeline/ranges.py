"""Whether a scene's values are like those that a model was fitted on."""

from dataclasses import replace

import numpy as np

from isoseg.errors import DataError
from isoseg.model import RANGE_PERCENTILES, Model
from isoseg.options.classify import SampleOptions
from isoseg.pipeline.run import Run
from isoseg.pipeline.sample import Sample, draw_sample, physical

_MOST_PIXELS = 2**15
_GLANCE = 2**14


def band_ranges(sample: Sample) -> np.ndarray:
    """(bands, 2): low and high percentiles, in physical units."""
    ordered = np.sort(_some_values(sample), axis=1)  # NaN, a gap in a time series, sorts last.
    last = np.maximum(np.isfinite(ordered).sum(axis=1, keepdims=True) - 1, 0)
    places = np.rint(last * np.array(RANGE_PERCENTILES) / 100).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1))


def check_scenes(run: Run, model: Model, *, compare_ranges: bool, pixels: int = _GLANCE) -> None:
    """Glance at each scene before labelling it: note what is masked, and refuse what cannot work."""
    for source in run.scenes:
        sample = draw_sample(replace(run, scenes=[source]), SampleOptions(), 0, pixels)
        source.scene.close()
        if compare_ranges:
            _check_ranges(sample, model, source.scene.name)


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


def _some_values(sample: Sample) -> np.ndarray:
    return physical(sample.stored_values[:, :: 1 + len(sample) // _MOST_PIXELS], sample.bands)
