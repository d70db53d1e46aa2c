"""ISODATA from start to finish."""

import numpy as np
from numpy import ndarray

from isoseg.core.history import Iteration, as_centres
from isoseg.core.result import Clustering
from isoseg.core.samples import Samples, as_planes
from isoseg.executor import Executor
from isoseg.options.clustering import IsodataOptions


def isodata(
    X: ndarray,
    params: IsodataOptions,
    *,
    weights: ndarray | None = None,
    executor: Executor | None = None,
    outliers: bool = False,
    rare_groups: bool = False,
) -> Clustering:
    """Cluster the rows of `X` (n, d). So far: k-means++ and Lloyd's steps, at the middle of a range."""
    samples = Samples(as_planes(X.T), np.ones(len(X)) if weights is None else weights, executor)
    rng = np.random.default_rng(params.seed)
    centres = samples.rows(rng.integers(len(X), size=1))
    while len(centres) < int(np.mean(params.classes or 8)):
        odds = np.cumsum(samples.assign(centres)[1] * samples.weights)
        if not odds[-1]:
            break
        centres = np.vstack([centres, samples.rows(np.searchsorted(odds, rng.random(1) * odds[-1]))])
    history = []
    for _ in range(30):
        moments = samples.moments(samples.assign(centres)[0], centres)
        centres = moments.means
        history.append(Iteration(as_centres(centres), float(moments.errors.sum())))
    return Clustering(centres, moments.sizes, None, history[-1].error, False, "max_iter", {}, tuple(history))
