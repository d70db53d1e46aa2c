"""Fitting one sample under many settings, and scoring each fit."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from isoseg.analysis.accuracy import Confusion
from isoseg.analysis.separability import SILHOUETTE_ROWS, davies_bouldin, silhouettes
from isoseg.core import Clustering, Labeller
from isoseg.core.labelling import Rule
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.options.clustering import IsodataOptions
from isoseg.options.limits import MAX_CLASSES
from isoseg.options.tune import TuneTableOptions
from isoseg.progress import track

log = logging.getLogger(__name__)

Fit = Callable[[np.ndarray, IsodataOptions, Executor], Clustering]
"""Clusters features (d, n)."""

CHECK_ROWS = 12_000
_LEAST_ROWS = 10
_SMALL = 2**21


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    """The options that the sweep varies."""
    classes: int
    error: float
    """The mean squared distance of a row from its centre."""
    silhouette: float
    davies_bouldin: float
    stability: float
    """The mean adjusted Rand index between refits, from different seeds, to 70% of the checked rows."""
    holdout_agreement: float
    """The adjusted Rand index between the first refit and the whole fit, on the other 30%."""
    holdout_error: float
    """The first refit's error on that 30%, over its error on its own rows."""


def run_trials(
    features: np.ndarray,
    fit: Fit,
    options: TuneTableOptions,
    settings: list[dict[str, Any]],
    executor: Executor,
) -> list[Trial]:
    """Each setting is fitted to all of `features` (d, n), and checked on the same random part of them."""
    total = features.shape[1]
    if total < _LEAST_ROWS:
        raise DataError(f"tuning needs at least {_LEAST_ROWS} rows or pixels, and there are {total}")
    part = features.take(np.random.default_rng(options.seed).permutation(total)[:CHECK_ROWS], axis=1)
    # A small fit is half Python, so a second one can run its kernels meanwhile.
    abreast = min(executor.workers, 2) if features.size <= _SMALL else 1
    helpers = executor if executor.workers > abreast else Executor(1)

    def attempt(setting: dict[str, Any]) -> tuple[Trial, np.ndarray] | OptionError:
        params = replace(IsodataOptions.of(options), **setting)
        try:
            clustering = fit(features, params, helpers)
        except OptionError as refusal:
            return refusal
        if (count := len(clustering.centres)) > MAX_CLASSES:
            return OptionError(f"the thresholds leave {count} classes, over {MAX_CLASSES}; try larger ones")
        labels = _labeller(clustering).label(part)
        if (size := params.min_cluster_size or 0) >= 1:  # A count of rows, of which refits have fewer.
            params = replace(params, min_cluster_size=size / total)
        error = float(clustering.inertia / clustering.sizes.sum())
        refit_scores = _refit_scores(part, labels, fit, params, options.seeds, helpers)
        trial = Trial(setting, count, error, np.nan, davies_bouldin(part.T, labels), *refit_scores)
        return trial, labels[:SILHOUETTE_ROWS]

    with Executor(abreast) as fitters:
        outcomes = list(track(fitters.map(attempt, settings), len(settings), "Tuning"))
    refusals = [outcome for outcome in outcomes if isinstance(outcome, OptionError)]
    if len(refusals) == len(settings):
        raise refusals[0]
    if refusals:
        log.warning(
            "%d of the settings are impossible, and are left out; first, %s", len(refusals), refusals[0]
        )
    trials, labellings = zip(*(outcome for outcome in outcomes if isinstance(outcome, tuple)), strict=True)
    means = silhouettes(part.T[:SILHOUETTE_ROWS], labellings, executor).mean(axis=1).tolist()
    return [replace(trial, silhouette=mean) for trial, mean in zip(trials, means, strict=True)]


def _refit_scores(
    part: np.ndarray, labels: np.ndarray, fit: Fit, params: IsodataOptions, seeds: int, executor: Executor
) -> tuple[float, float, float]:
    """Refit to 70% of the shuffled `part` (d, n), which the whole fit gave `labels`; see `Trial`."""
    cut = round(0.7 * len(labels))
    training = part[:, :cut].copy()
    try:
        seeded = (replace(params, seed=params.seed + step) for step in range(seeds))
        refits = [_labeller(fit(training, each, executor)) for each in seeded]
    except OptionError:
        return np.nan, np.nan, np.nan
    labellings = [refit.label(part) for refit in refits]
    errors = refits[0].scores(part)[1].astype(np.float64)
    errors = errors.clip(max=np.quantile(errors, 0.999))  # Or one stray row would decide.
    own, held_out = errors[:cut].mean(), errors[cut:].mean()
    return (
        float(np.mean([_agreement(*pair) for pair in combinations(labellings, 2)])),
        _agreement(labellings[0][cut:], labels[cut:]),
        float(held_out / own) if own else np.nan,
    )


def _labeller(clustering: Clustering) -> Labeller:
    rule: Rule = "euclidean" if clustering.covariances is None else "mahalanobis"
    return Labeller(clustering.centres, clustering.covariances, rule)


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index of two labellings from 0."""
    count = int(max(first.max(), second.max())) + 1
    table = np.bincount(first.astype(np.intp) * count + second, minlength=count**2).reshape(count, count)
    return Confusion(tuple(map(str, range(count))), table).adjusted_rand
