"""ISODATA from start to finish: check the request, resolve the thresholds, run, and report."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from isoseg.core.classic import Classic
from isoseg.core.guarded import Goal
from isoseg.core.loop import Run, iterate
from isoseg.core.moves import closest_pair, grown_to
from isoseg.core.partition import Prototypes
from isoseg.core.rarities import few_of, without_outliers
from isoseg.core.result import Clustering
from isoseg.core.samples import Samples, as_planes, fits_float32, over_chunks
from isoseg.core.search import UNLIMITED, Search, patience_for
from isoseg.core.seeding import starting_centres
from isoseg.core.thinning import pilot_of
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.options.clustering import INIT_METHODS, IsodataOptions

CLASSIC_MAX_ITER = 20
CLASSIC_MAX_MERGES = 2
LIMITS = ("min_cluster_size", "merge_distance", "split_std", "max_merges")


def isodata(
    X: ndarray,
    params: IsodataOptions,
    *,
    weights: ndarray | None = None,
    executor: Executor | None = None,
    outliers: bool = False,
    rare_groups: bool = False,
) -> Clustering:
    """Cluster the rows of `X` (n, d), with positive `weights` (n,). `executor` must have a thread free.

    `outliers` keeps a few stray rows from taking or moving a centre. `rare_groups` gives a small,
    distinct group a centre, even where another would lower the inertia more.
    """
    samples = _samples(X, weights, executor, outliers)
    _check_against(params, samples.planes)
    rng = np.random.default_rng(params.seed)
    if params.algorithm == "classic":
        run, thresholds = _classic(samples, params, rng)
    else:
        run, thresholds = _guarded(samples, params, rng, outliers, rare_groups)
    partition = run.partition
    converged = run.finished and partition.settled
    return Clustering(
        centres=partition.centres,
        sizes=partition.sizes,
        covariances=partition.covariances,
        inertia=partition.error,
        converged=converged,
        stop_reason="settled" if converged else "unsettled" if run.finished else "max_iter",
        thresholds=thresholds,
        history=tuple(run.history),
    )


def class_covariances(X: ndarray, centres: ndarray, *, outliers: bool = True) -> ndarray:
    """The (k, d, d) covariances, divided by n, of the rows of `X` (n, d) nearest to each centre.

    They are taken about the centre, which for a rare group may lie well off the mean.
    `outliers` leaves out the same stray rows as in `isodata`: one could stretch a class over the rest.
    """
    samples, centres = _samples(X, None, None, outliers), np.array(centres, np.float64, order="C")
    moments = samples.moments(samples.assign(centres)[0], centres, covariances=True)
    shifts = moments.means - centres
    return moments.covariances + shifts[:, :, None] * shifts[:, None, :]


def _guarded(
    samples: Samples, params: IsodataOptions, rng: np.random.Generator, outliers: bool, rare_groups: bool
) -> tuple[Run, dict[str, Any]]:
    low, high = _bounds(params)
    goal = Goal(
        low,
        high,
        patience=patience_for(len(samples)),
        min_rows=_min_rows(params, len(samples)),
        merge_distance=params.merge_distance or 0.0,
        split_std=None if params.split_std is None else np.array(params.split_std),
        max_merges=UNLIMITED if params.max_merges is None else params.max_merges,
    )
    # A user's thresholds must hold for the samples themselves, so they rule out thinning.
    exact = Search(samples, params, goal, rng, thin=False, rare_groups=rare_groups)
    searches = [exact]
    if params.min_cluster_size is params.merge_distance is params.split_std is None:
        floor = min(few_of(len(samples)) + 1, len(samples) // (20 * high)) if outliers else 1
        searches.insert(0, replace(exact, goal=replace(goal, min_rows=max(floor, 1)), thin=True))
    for search in searches:
        run = search.run()
        if low <= np.count_nonzero(run.partition.counts) == len(run.partition) <= high:
            break
    else:
        run = _with_sizes_forced(exact) or _unless_options_are_to_blame(run, samples, params)
    goal = search.goal
    return run, {
        "min_cluster_size": goal.min_rows,
        "split_std": params.split_std and list(params.split_std),
        "merge_distance": params.merge_distance,
        "price": goal.price,
        "count_from": "request" if low == high else "separated groups" if goal.separated else "continuum",
    }


def _with_sizes_forced(search: Search) -> Run | None:
    """The last resort, where centres at their means always leave a cluster under `min_cluster_size`."""
    goal = search.goal
    if goal.min_rows <= 1 or goal.min_rows * goal.low > len(search.samples):
        return None
    run = replace(
        search, goal=replace(goal, high=goal.low, min_rows=1, separated=False), rare_groups=False
    ).run()
    partition = grown_to(search.samples, run.partition, goal.min_rows)
    if partition is None or len(partition) != goal.low or closest_pair(partition, goal.merge_distance):
        return None
    return run.ending_at(partition)


def _classic(
    samples: Samples, params: IsodataOptions, rng: np.random.Generator
) -> tuple[Run, dict[str, Any]]:
    low, high = _bounds(params)
    wished, split_std, merge_distance = low, params.split_std, params.merge_distance
    if low < high or split_std is None or merge_distance is None:
        # What the user left open is read off a guarded clustering, which such thresholds about keep.
        guide = _guarded(
            samples, IsodataOptions(classes=params.classes), np.random.default_rng(0), False, False
        )
        partition = guide[0].partition
        variances = samples.moments(partition.labels, partition.centres).variances
        wished = len(partition) if low < high else low
        split_std = split_std or (1.25 * float(np.sqrt(variances.max())),)
        if merge_distance is None:
            merge_distance = float(np.sqrt(np.median(variances.max(axis=1))))
    rule = Classic(
        samples,
        wished,
        _min_rows(params, len(samples)),
        np.array(split_std),
        params.split_offset,
        merge_distance,
        CLASSIC_MAX_MERGES if params.max_merges is None else params.max_merges,
        *((low, high) if low < high else (1, UNLIMITED)),
    )
    pilot = pilot_of(samples, params.initial_clusters or wished)
    starts = (
        Prototypes.shapeless(starting_centres(pilot, params, wished, rng), params.metric)
        for _ in range(params.n_init)
    )
    runs = (iterate(rule, start, params.max_iter or CLASSIC_MAX_ITER) for start in starts)
    run = min(runs, key=lambda run: (abs(len(run.partition) - wished), run.partition.error))
    recent = run.history[-3:]
    at_rest = len(recent) == 3 and all(
        not step.events and np.isclose(step.error, recent[0].error, 1e-12, 0) for step in recent
    )
    return Run(replace(run.partition, settled=at_rest), run.history, at_rest), {
        "classes": wished,
        "min_cluster_size": rule.min_rows,
        "split_std": list(split_std),
        "split_offset": rule.split_offset,
        "merge_distance": merge_distance,
        "max_merges": rule.max_merges,
    }


def _bounds(params: IsodataOptions) -> tuple[int, int]:
    classes = params.classes or (1, UNLIMITED)
    return (classes, classes) if isinstance(classes, int) else classes


def _min_rows(params: IsodataOptions, n: int) -> float:
    size = params.min_cluster_size or 1
    return size * n if size < 1 else size


def _samples(X: ndarray, weights: ndarray | None, executor: Executor | None, outliers: bool) -> Samples:
    samples = Samples(
        _safe_planes(X, executor), np.ones(len(X)) if weights is None else np.array(weights, float), executor
    )
    return without_outliers(samples) if outliers else samples


def _safe_planes(X: ndarray, executor: Executor | None) -> ndarray:
    """The planes of `X`, in a type in which squared distances neither overflow nor vanish."""
    if not X.size:
        raise DataError("there are no samples to cluster")
    planes = as_planes(X.T)
    size = float(np.max(over_chunks(planes, executor, lambda start, stop: abs(planes[:, start:stop]).max())))
    if not size < 1e70:
        raise DataError("the samples hold NaN, infinity or values beyond 1e70; mask or rescale them")
    return planes if fits_float32(size) else planes.astype(np.float64, copy=False)


def _check_against(params: IsodataOptions, planes: ndarray) -> None:
    d = len(planes)
    if isinstance(params.init, str):
        if params.init not in INIT_METHODS:
            raise OptionError(
                f"`init` must be one of {', '.join(INIT_METHODS)}, or centres, not {params.init!r}"
            )
    elif len(params.init[0]) != d:
        raise OptionError(
            f"the centres in `init` have {len(params.init[0])} values each; give {d}, one for each feature"
        )
    elif np.abs(params.init).max() > np.finfo(planes.dtype).max ** 0.45:
        raise OptionError("the centres in `init` are too large to measure from; rescale them")
    if params.split_std is not None and len(params.split_std) not in (1, d):
        raise OptionError(
            f"`split_std` has {len(params.split_std)} values; give 1, or {d}: one for each feature"
        )


def _unless_options_are_to_blame(run: Run, samples: Samples, params: IsodataOptions) -> Run:
    """A count may fall short for want of distinct rows. Otherwise a limit that the user set is in the way."""
    count = len(run.partition)
    blamed = [name for name in LIMITS if getattr(params, name) is not None] if run.finished else ["max_iter"]
    if blamed and (count > _bounds(params)[1] or count < np.unique(samples.planes, axis=1).shape[1]):
        names = " and ".join(f"`{name}`" for name in blamed)
        raise OptionError(
            f"found no way to meet `classes` {params.classes} with {names} as given,"
            f" which left {count}; change one of them"
        )
    return run
