"""ISODATA on batches without end, through a weighted summary of fixed size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from isoseg.core.driver import isodata
from isoseg.core.history import as_centres
from isoseg.core.moves import squared_gaps
from isoseg.core.partition import Partition, Prototypes, settle
from isoseg.core.result import Clustering
from isoseg.core.samples import Samples
from isoseg.core.thinning import ROWS_PER_CLUSTER, odds_of, thinned
from isoseg.options.clustering import IsodataOptions

SUMMARY_ROWS = 5_000
REVIEW_EVERY = 5
STEPS_PER_BATCH = 3


@dataclass
class Stream:
    """Centres follow every batch. Splits and merges are reviewed at first, and then every few batches."""

    seed: int
    clustering: Clustering | None = None
    summary: Samples | None = None
    batches: int = 0
    rows_seen: int = 0

    def add(self, X: ndarray, weights: ndarray, params: IsodataOptions) -> Clustering:
        """Take in `X` (n, d) with positive `weights` (n,), and cluster all that has been seen."""
        samples = Samples(np.array(X.T, np.float64, order="C"), weights)
        if self.clustering is not None:
            past = self.summary or self._stand_ins(self.clustering)
            samples = Samples(np.hstack([past.planes, samples.planes]), np.hstack([past.weights, weights]))
        batches, rows_seen = self.batches + 1, self.rows_seen + len(X)
        clustering = self.clustering
        if clustering is None or batches < REVIEW_EVERY or batches % REVIEW_EVERY == 0:
            clustering = self._reviewed(samples, params, rows_seen)
        partition = settle(
            samples, Prototypes(clustering.centres, clustering.covariances), params.tol, steps=STEPS_PER_BATCH
        )
        self.batches, self.rows_seen = batches, rows_seen
        self.summary = self._summarised(samples, partition, params)
        self.clustering = replace(
            clustering,
            centres=partition.centres,
            sizes=partition.sizes,
            covariances=partition.covariances,
            inertia=partition.error,
        )
        return self.clustering

    @property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.batches])

    def _reviewed(self, samples: Samples, params: IsodataOptions, rows_seen: int) -> Clustering:
        if params.min_cluster_size and params.min_cluster_size >= 1 and rows_seen > len(samples):
            params = replace(params, min_cluster_size=min(params.min_cluster_size / rows_seen, 0.999))
        if self.clustering is None:
            return isodata(samples.planes.T, params, weights=samples.weights)
        old = self.clustering.centres
        new = isodata(samples.planes.T, replace(params, init=as_centres(old)), weights=samples.weights)
        order = _order_like(old, new.centres)
        covariances = None if new.covariances is None else new.covariances[order]
        return replace(new, centres=new.centres[order], covariances=covariances)

    def _summarised(self, samples: Samples, partition: Partition, params: IsodataOptions) -> Samples:
        rows = max(SUMMARY_ROWS, ROWS_PER_CLUSTER * len(partition))
        if len(samples) <= rows:
            return samples
        # A limit on cluster size counts rows, so then every row has to stand for as many as any other.
        odds = (
            samples.weights / samples.weights.sum()
            if params.min_cluster_size
            else odds_of(samples, partition)
        )
        return thinned(samples, odds, [rows], self.rng)[0]

    def _stand_ins(self, clustering: Clustering) -> Samples:
        """Rows with the centres, sizes and mean spread of a clustering whose own rows are gone."""
        (k, d), each = clustering.centres.shape, ROWS_PER_CLUSTER // 2
        offsets = self.rng.normal(0, np.sqrt(clustering.inertia / clustering.sizes.sum() / d), (d, k, each))
        planes = clustering.centres.T[:, :, None] + np.concatenate([offsets, -offsets], axis=2)
        return Samples(planes.reshape(d, -1), np.repeat(clustering.sizes / (2 * each), 2 * each))


def _order_like(old: ndarray, new: ndarray) -> ndarray:
    """An order of the `new` centres in which each keeps the number of its old self; newcomers go last."""
    gaps = squared_gaps(np.vstack([old, new]))[: len(old), len(old) :]
    numbers = np.full(len(new), len(old))
    for _ in range(min(gaps.shape)):
        was, now = np.unravel_index(gaps.argmin(), gaps.shape)
        numbers[now] = was
        gaps[was] = gaps[:, now] = np.inf
    return np.argsort(numbers, kind="stable")
