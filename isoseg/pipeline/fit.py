"""From a sample to a model."""

import logging
from dataclasses import replace

import numpy as np

from isoseg.bands import BandSet
from isoseg.core import Clustering, Labeller, class_covariances, isodata
from isoseg.core.labelling import Rule
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.features import Recipe, check_request, fit_recipe
from isoseg.io.centres import read_centres
from isoseg.legend import MapClass
from isoseg.model import Model
from isoseg.options.classify import ClusterOptions, FinishOptions, ModelOptions
from isoseg.options.clustering import INIT_METHODS, IsodataOptions
from isoseg.options.limits import MAX_CLASSES
from isoseg.options.presets import resolve
from isoseg.palette import class_colors
from isoseg.pipeline.ranges import band_ranges, check_centres
from isoseg.pipeline.sample import Sample
from isoseg.pipeline.units import physical

log = logging.getLogger(__name__)


def settled[Settings: ClusterOptions](given: Settings, bands: BandSet) -> Settings:
    """Options ready for a fit: with the preset's filled in, checked against the bands, and centres read."""
    options = resolve(given)
    check_request(options, bands)
    if isinstance(options.init, str):
        is_method = options.init in INIT_METHODS
        return options if is_method else replace(options, init=read_centres(options.init, bands))
    if len(options.init[0]) != len(bands):
        raise OptionError(f"each centre in `init` needs {len(bands)} values, one for each band")
    return options


def fit_model(sample: Sample, options: ModelOptions, executor: Executor) -> Model:
    """`options` are `settled`."""
    recipe = fit_recipe(options, sample.bands, sample.patches)
    features = sample.features(recipe, executor)
    ranges = band_ranges(sample)
    if not isinstance(options.init, str):
        check_centres(np.array(options.init), ranges)
    clustering = cluster(features, recipe, options, executor)
    if len(clustering.centres) > MAX_CLASSES:
        raise DataError(
            f"the fit ended with {len(clustering.centres)} classes, and a map holds {MAX_CLASSES}; "
            "lower `classes`, or raise `split_std`"
        )
    rule: Rule = "euclidean" if options.metric == "euclidean" else "mahalanobis"
    if options.labelling == "likelihood":
        rule = "likelihood"
        if clustering.covariances is None:
            clustering = replace(clustering, covariances=class_covariances(features.T, clustering.centres))

    labels = Labeller(clustering.centres, clustering.covariances, rule).label(features)
    means = _band_means(sample, labels, len(clustering.centres))
    order = np.argsort(np.clip(means, *ranges.T).mean(axis=1), kind="stable")
    clustering, means = _reordered(clustering, order), means[order]
    colors = class_colors(means, clustering.sizes, ranges, sample.bands)
    _note_outcome(clustering, options, len(labels))
    return Model(
        bands=sample.bands,
        fill_gaps=options.fill_gaps,
        ranges=ranges,
        recipe=recipe,
        clustering=clustering,
        rule=rule,
        means=means,
        finish=FinishOptions.of(options),
        class_of_cluster=tuple(range(1, len(order) + 1)),
        legend=tuple(MapClass.unnamed(value, color) for value, color in enumerate(colors, 1)),
        settings=ModelOptions.of(options).to_json(),
    )


def cluster(features: np.ndarray, recipe: Recipe, options: IsodataOptions, executor: Executor) -> Clustering:
    """Run ISODATA on `features` (d, n), as suits pixels."""
    params = IsodataOptions.of(options)
    if not isinstance(params.init, str):
        params = replace(params, init=recipe.from_bands(np.array(params.init)).tolist())
    return isodata(features.T, params, executor=executor, outliers=True, rare_groups=True)


def _band_means(sample: Sample, labels: np.ndarray, count: int) -> np.ndarray:
    """(clusters, bands), in physical units; gaps in a time series do not count."""
    codes = labels.astype(np.intp)
    sizes = np.bincount(codes, minlength=count)
    means = []
    for band in sample.stored_values:
        gaps = np.isnan(band)
        known = sizes - np.bincount(codes[gaps], minlength=count)
        means.append(np.bincount(codes, np.where(gaps, 0, band), count) / np.maximum(known, 1))
    return physical(np.array(means), sample.bands).T


def _reordered(clustering: Clustering, order: np.ndarray) -> Clustering:
    covariances = None if clustering.covariances is None else clustering.covariances[order]
    return replace(
        clustering, centres=clustering.centres[order], sizes=clustering.sizes[order], covariances=covariances
    )


def _note_outcome(clustering: Clustering, options: ModelOptions, pixels: int) -> None:
    found = len(clustering.centres)
    log.info(
        "%d classes from %d pixels, after %d iterations: %s",
        found,
        pixels,
        clustering.n_iter,
        clustering.stop_reason,
    )
    if options.algorithm == "guarded":
        if isinstance(options.classes, int) and found < options.classes:
            log.warning(
                "the pixels have too few distinct values for %d classes, and give %d",
                options.classes,
                found,
            )
        if not clustering.converged:
            log.warning("the classes had not settled at the last iteration; raise `max_iter`")
