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
from isoseg.options.clustering import IsodataOptions
from isoseg.progress import track

log = logging.getLogger(__name__)

Fit = Callable[[np.ndarray, IsodataOptions], Clustering]
"""Clusters features (d, n)."""

CHECK_ROWS = 2**14
_LEAST_ROWS = 10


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
    """The mean adjusted Rand index between fits from different seeds."""
    holdout_error: float
    """Of a fit to 70% of the rows: its error on the other 30%, over that on its own."""
    holdout_agreement: float
    """The adjusted Rand index, on that 30%, between that fit and one to the 30% alone."""


def run_trials(
    features: np.ndarray, fit: Fit, options: IsodataOptions, settings: list[dict[str, Any]], seeds: int
) -> list[Trial]:
    """Each setting is fitted to all of `features` (d, n), and checked on the same random part of them."""
    total = features.shape[1]
    if total < _LEAST_ROWS:
        raise DataError(f"tuning needs at least {_LEAST_ROWS} rows or pixels, and there are {total}")
    part = features.take(np.random.default_rng(options.seed).permutation(total)[:CHECK_ROWS], axis=1)
    trials: list[dict[str, Any]] = []
    labellings, refusals = [], []
    for setting in track(settings, len(settings), "Tuning"):
        params = replace(options, **setting)
        try:
            clustering = fit(features, params)
        except OptionError as error:
            refusals.append(error)
            continue
        labels = _labeller(clustering).label(part)
        labellings.append(labels[:SILHOUETTE_ROWS])
        checks = _Checks(part, fit, params, total)
        trials.append(
            {
                "settings": setting,
                "classes": len(clustering.centres),
                "error": float(clustering.inertia / clustering.sizes.sum()),
                "davies_bouldin": davies_bouldin(part.T, labels),
                "stability": checks.stability(seeds),
                **checks.holdout(),
            }
        )
    if not trials:
        raise refusals[0]
    if refusals:
        log.warning(
            "%d of the settings are impossible, and are left out; first, %s", len(refusals), refusals[0]
        )
    scores = silhouettes(part.T[:SILHOUETTE_ROWS], labellings).mean(axis=1).tolist()
    return [Trial(**trial, silhouette=score) for trial, score in zip(trials, scores, strict=True)]


@dataclass(frozen=True)
class _Checks:
    """Refits to shuffled `features` (d, n), out of `total` rows. One that is impossible scores NaN."""

    features: np.ndarray
    fit: Fit
    params: IsodataOptions
    total: int

    def stability(self, seeds: int) -> float:
        try:
            labellings = [self._refit(self.features, step).label(self.features) for step in range(seeds)]
        except OptionError:
            return np.nan
        return float(np.mean([_agreement(*pair) for pair in combinations(labellings, 2)]))

    def holdout(self) -> dict[str, float]:
        cut = round(0.7 * self.features.shape[1])
        try:
            fitted, rival = (self._refit(rows.copy()) for rows in np.hsplit(self.features, [cut]))
        except OptionError:
            return {"holdout_error": np.nan, "holdout_agreement": np.nan}
        labels, errors, _ = fitted.scores(self.features)
        errors = np.minimum(
            errors, np.quantile(errors, 0.999), dtype=np.float64
        )  # Or one stray would decide.
        own, held_out = errors[:cut].mean(), errors[cut:].mean()
        return {
            "holdout_error": float(held_out / own) if own else np.nan,
            "holdout_agreement": _agreement(labels[cut:], rival.label(self.features)[cut:]),
        }

    def _refit(self, features: np.ndarray, seed_step: int = 0) -> Labeller:
        size = self.params.min_cluster_size
        share = size / self.total if size and size >= 1 else size
        return _labeller(
            self.fit(
                features, replace(self.params, seed=self.params.seed + seed_step, min_cluster_size=share)
            )
        )


def _labeller(clustering: Clustering) -> Labeller:
    rule: Rule = "euclidean" if clustering.covariances is None else "mahalanobis"
    return Labeller(clustering.centres, clustering.covariances, rule)


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index of two labellings from 0."""
    count = int(max(first.max(), second.max())) + 1
    table = np.bincount(first.astype(np.intp) * count + second, minlength=count**2).reshape(count, count)
    return Confusion(tuple(map(str, range(count))), table).adjusted_rand
