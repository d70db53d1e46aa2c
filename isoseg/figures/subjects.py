"""The things that figures take, each brought to one form."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from isoseg.analysis.class_sample import ClassSample
from isoseg.errors import DataError
from isoseg.model import Model

_SCENE_PIXELS = 2**16


def sample_of(data: Any, classes: Any, *, centres_suffice: bool = False) -> ClassSample:
    """From a table with labels or an estimator, a scene with a model, or a model or estimator alone."""
    if isinstance(data, ClassSample):
        return data
    if classes is None:
        if not (centres_suffice and (isinstance(data, Model) or hasattr(data, "cluster_centers_"))):
            raise DataError(
                "this figure needs data and its classes: give a table with its labels or a fitted ISODATA, "
                "or a scene with a Model"
            )
        return _model_centres(data) if isinstance(data, Model) else _estimator_centres(data)
    if isinstance(classes, Model):
        return _labelled_scene(data, classes)
    return ClassSample.of_table(data, classes.predict(data) if hasattr(classes, "predict") else classes)


def _estimator_centres(estimator: Any) -> ClassSample:
    centres = estimator.cluster_centers_
    sample = ClassSample.of_table(centres, np.arange(len(centres)))
    columns = tuple(getattr(estimator, "feature_names_in_", sample.columns))
    return replace(sample, sizes=np.bincount(estimator.labels_, minlength=len(centres)), columns=columns)


def _model_centres(model: Model) -> ClassSample:
    """One row for each class: the mean of its clusters."""
    weights = np.equal.outer([item.value for item in model.legend], model.class_of_cluster)
    weights = weights * np.maximum(model.clustering.sizes, 1)
    sizes = weights.sum(axis=1)
    means, centres = (weights @ rows / sizes[:, None] for rows in (model.means, model.centres))
    return ClassSample(means, centres, np.arange(len(sizes)), model.legend, sizes, _band_labels(model))


def _labelled_scene(source: str | os.PathLike[str], model: Model) -> ClassSample:
    """A sample of a scene as the model labels it, before clean-up."""
    from isoseg.io.opening import open_scene
    from isoseg.options.classify import SampleOptions, SceneOptions
    from isoseg.pipeline.demand import sampling_demand
    from isoseg.pipeline.run import start_run
    from isoseg.pipeline.sample import draw_sample
    from isoseg.pipeline.units import physical

    scene = open_scene(source, SceneOptions(), like=model.bands, keep_gaps=model.fill_gaps)
    with start_run(SceneOptions(), sampling_demand([scene], model.recipe), [scene]) as run:
        pixels = draw_sample(run, SampleOptions(), model.recipe.halo, _SCENE_PIXELS)
        features = pixels.features(model.recipe, run.executor)
    labels = np.array(model.class_of_cluster)[model.labeller.label(features)]
    sample = ClassSample.of_table(physical(pixels.stored_values, pixels.bands).T, labels)
    by_value = {item.value: item for item in model.legend}
    legend = tuple(by_value[item.value] for item in sample.legend)
    return replace(sample, features=features.T, legend=legend, columns=_band_labels(model))


def _band_labels(model: Model) -> tuple[str, ...]:
    return tuple(band.label for band in model.bands.used)
