"""ISODATA as a scikit-learn estimator."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from isoseg.core import Clustering, Labeller, isodata
from isoseg.core.samples import as_planes, assign, fits_float32
from isoseg.core.stream import Stream
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.options.clustering import IsodataOptions as Defaults

RENAMED = {"classes": "n_clusters", "seed": "random_state"}


class ISODATA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Clustering that splits, merges and discards clusters as it moves their centres.

    Parameters
    ----------
    n_clusters : int, (low, high) or None
        A count, a range to choose from, or None to look for separated groups, of which there may be one.
    algorithm : "guarded" or "classic"
        "guarded" undoes moves that do not help, and meets an integer `n_clusters` if there are that
        many distinct rows. "classic" is the textbook procedure, for which the count is only a wish.
    init : "k-means++", "random", "pca" or array of shape (k, n_features)
    initial_clusters : int or None
        How many centres to start from, unless `init` gives them.
    n_init : int
        Run from this many starts and keep the best.
    min_cluster_size : number or None
        Discard clusters with fewer rows; a value below 1 is a share of the rows.
    split_std : number, array of shape (n_features,) or None
        Split only clusters with a standard deviation above this.
    split_offset : float
        For "classic": how many standard deviations from the centre the halves of a split start.
    merge_distance : number or None
        Merge centres that are closer than this.
    max_merges : int or None
        The most pairs to merge in one iteration.
    max_iter : int or None
        By default 20 for "classic" and 300 for "guarded".
    tol : float
        For "guarded": centres have settled when moving them lowers the inertia by less than this share.
    metric : "euclidean" or "mahalanobis"
        "mahalanobis" gives each cluster its own shape, of unit volume.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads; None uses every core. The result does not depend on it.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters_, n_features)
    covariances_ : array of shape (n_clusters_, n_features, n_features), or None if Euclidean
    labels_, inertia_ : from a last assignment of the rows given to `fit`, or of the latest batch
    n_clusters_, n_iter_ : int
    converged_ : bool
    stop_reason_ : "settled", "unsettled" or "max_iter"
    thresholds_ : dict of the thresholds as resolved
    history_ : tuple of iterations, each with `count`, `centres`, `error` and `events`
    """

    def __init__(
        self,
        n_clusters: int | tuple[int, int] | None = Defaults.classes,
        *,
        algorithm: str = Defaults.algorithm,
        init: str | ArrayLike = Defaults.init,
        initial_clusters: int | None = Defaults.initial_clusters,
        n_init: int = Defaults.n_init,
        min_cluster_size: float | None = Defaults.min_cluster_size,
        split_std: ArrayLike | None = Defaults.split_std,
        split_offset: float = Defaults.split_offset,
        merge_distance: float | None = Defaults.merge_distance,
        max_merges: int | None = Defaults.max_merges,
        max_iter: int | None = Defaults.max_iter,
        tol: float = Defaults.tol,
        metric: str = Defaults.metric,
        random_state: int | np.random.RandomState | None = Defaults.seed,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.algorithm = algorithm
        self.init = init
        self.initial_clusters = initial_clusters
        self.n_init = n_init
        self.min_cluster_size = min_cluster_size
        self.split_std = split_std
        self.split_offset = split_offset
        self.merge_distance = merge_distance
        self.max_merges = max_merges
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X` (n_samples, n_features)."""
        rows = self._rows(X, reset=True)
        weights = None if sample_weight is None else _weights(sample_weight, rows)
        counted = slice(None) if weights is None or weights.all() else weights > 0
        with _our_names(), self._executor() as executor:
            params = self._params()
            clustering = isodata(
                rows[counted],
                params,
                weights=None if weights is None else weights[counted],
                executor=executor,
            )
        self._stream = Stream(params.seed, clustering, rows_seen=len(rows))
        self._adopt(clustering, rows, weights)
        if params.algorithm == "guarded" and self.n_clusters_ < np.min(params.classes or 1):
            message = f"found only {self.n_clusters_} clusters: X has too few distinct rows for `n_clusters`"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Take in one more batch, in constant memory. Splits and merges are reviewed every few batches."""
        first = not hasattr(self, "_stream")
        rows = self._rows(X, reset=first)
        assert_all_finite(rows, input_name="X")
        weights = _weights(sample_weight, rows)
        with _our_names():
            params = self._params()
            stream = Stream(params.seed) if first else self._stream
            clustering = stream.add(rows[weights > 0], weights[weights > 0], params)
        self._stream = stream
        self._adopt(clustering, rows, weights)
        return self

    def predict(self, X: ArrayLike) -> ndarray:
        """The cluster of each row, 0..n_clusters_ - 1."""
        return self._assign(self._rows(X), measure=False)[0]

    def transform(self, X: ArrayLike) -> ndarray:
        """Each row's distance to each centre, in the metric of the fit: (n_samples, n_clusters_)."""
        rows = self._rows(X)
        assert_all_finite(rows, input_name="X")
        if self.covariances_ is None:
            return cdist(rows, self.cluster_centers_).astype(rows.dtype, copy=False)
        shapes = zip(self.cluster_centers_, self._labeller().whiteners, strict=True)
        columns = [np.linalg.norm((rows - centre) @ whitener.T, axis=1) for centre, whitener in shapes]
        return np.stack(columns, axis=1, dtype=rows.dtype)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of `X`. It rises with the count, so it cannot choose between counts."""
        rows = self._rows(X)
        return -_total(self._assign(rows)[1], _weights(sample_weight, rows))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def _params(self) -> Defaults:
        values = {name: getattr(self, RENAMED.get(name, name)) for name in Defaults.specs()}
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            values["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        return Defaults(**values)

    def _executor(self) -> Executor:
        return Executor(None if self.n_jobs is None else effective_n_jobs(self.n_jobs))

    def _labeller(self) -> Labeller:
        return Labeller(self.cluster_centers_, self.covariances_, "mahalanobis")

    def _rows(self, X: ArrayLike, reset: bool = False) -> ndarray:
        """`X` as floats. Its finiteness is left to the pass that reads it, which saves a pass."""
        if not reset:
            check_is_fitted(self)
        if np.ma.is_masked(X):
            raise DataError("X has masked values; drop their rows, as with np.ma.compress_rows, or fill them")
        # On a small table, scikit-learn's checks take a tenth of a fit.
        if type(X) is ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)

    def _assign(self, rows: ndarray, measure: bool = True) -> tuple[ndarray, ndarray]:
        """Each row's cluster and, if `measure`, its squared distance."""
        planes = as_planes(rows.T)
        if not fits_float32(float(abs(self.cluster_centers_).max())):
            planes = planes.astype(np.float64, copy=False)
        with self._executor() as executor:
            if self.covariances_ is None:
                labels, distances, finite = assign(planes, self.cluster_centers_, executor, measure)
            else:
                labels, distances, _ = self._labeller().scores(planes, executor)
                finite = bool(np.isfinite(distances).all())
        if not finite:
            assert_all_finite(rows, input_name="X")
            if planes.dtype == np.float64:
                raise DataError("X holds values so large that their distances overflow; rescale it")
            return self._assign(rows.astype(np.float64), measure)
        return labels.astype(np.int32), distances

    def _adopt(self, clustering: Clustering, rows: ndarray, weights: ndarray | None) -> None:
        self.cluster_centers_ = clustering.centres
        self.covariances_ = clustering.covariances
        self.n_clusters_ = self._n_features_out = len(clustering.centres)
        self.n_iter_ = clustering.n_iter
        self.converged_ = clustering.converged
        self.stop_reason_ = clustering.stop_reason
        self.thresholds_ = {RENAMED.get(name, name): value for name, value in clustering.thresholds.items()}
        self.history_ = clustering.history
        self.labels_, distances = self._assign(rows)
        self.inertia_ = _total(distances, weights)


def _weights(sample_weight: ArrayLike | None, rows: ndarray) -> ndarray:
    weights = _check_sample_weight(sample_weight, rows, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise DataError("every `sample_weight` is zero; give at least one row a positive weight")
    return weights


def _total(distances: ndarray, weights: ndarray | None) -> float:
    return float(np.sum(distances if weights is None else distances * weights, dtype=np.float64))


@contextmanager
def _our_names() -> Iterator[None]:
    """Respell options in error messages as the estimator's parameters."""
    try:
        yield
    except OptionError as error:
        message = str(error)
        for option, parameter in RENAMED.items():
            message = message.replace(f"`{option}`", f"`{parameter}`")
        raise OptionError(message) from None
