"""Clusters as one iteration leaves them, and how centres settle into them under either metric."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from isoseg.core import kernels
from isoseg.core.labelling import Labeller
from isoseg.core.samples import Samples, as_probes, label_type, per_sample, scratch_block

MAX_STEPS = 300


@dataclass(frozen=True, eq=False)
class Prototypes:
    """What samples are assigned to."""

    centres: ndarray  # (k, d)
    covariances: ndarray | None  # (k, d, d), or None under the Euclidean metric

    def __len__(self) -> int:
        return len(self.centres)

    @staticmethod
    def shapeless(centres: ndarray, metric: str) -> Prototypes:
        k, d = centres.shape
        return Prototypes(centres, np.zeros((k, d, d)) if metric == "mahalanobis" else None)

    def select(self, index: ndarray | list[int]) -> Prototypes:
        return Prototypes(self.centres[index], None if self.covariances is None else self.covariances[index])

    def assign(self, samples: Samples) -> tuple[ndarray, ndarray]:
        """Each sample's cluster, and its squared distance."""
        if self.covariances is None:
            return samples.assign(self.centres)
        labeller = Labeller(self.centres, self.covariances, "mahalanobis")
        return labeller.scores(samples.planes, samples.executor)[:2]


@dataclass(frozen=True, eq=False)
class Partition(Prototypes):
    """Prototypes with their samples."""

    labels: ndarray  # (n,)
    counts: ndarray  # (k,) rows
    sizes: ndarray  # (k,) summed weights
    error: float
    settled: bool = False


def update(samples: Samples, prototypes: Prototypes, labels: ndarray) -> Partition:
    """Move each prototype to the samples that bear its label."""
    shaped = prototypes.covariances is not None
    moments = samples.moments(labels, prototypes.centres, shaped)
    covariances, error = None, moments.errors.sum()
    if shaped:
        covariances = moments.covariances
        whiteners = Labeller(moments.means, covariances, "mahalanobis").whiteners
        error = (moments.sizes[:, None, None] * (whiteners @ covariances) * whiteners).sum()
    return Partition(moments.means, covariances, labels, moments.counts, moments.sizes, float(error))


def measured(samples: Samples, prototypes: Prototypes) -> Partition:
    """The clusters around `prototypes`, which are not moved."""
    labels, distances = prototypes.assign(samples)
    counts, sizes = (np.bincount(labels, weights, len(prototypes)) for weights in (None, samples.weights))
    error = float((distances * samples.weights).sum())
    return Partition(prototypes.centres, prototypes.covariances, labels, counts, sizes, error)


def settle(
    samples: Samples, start: Prototypes, tol: float, to_beat: float = np.inf, steps: int = MAX_STEPS
) -> Partition:
    """Assign and update in turn until the centres settle, or plainly will not reach the error `to_beat`."""
    if start.covariances is not None:
        return _settle_shapes(samples, start, tol, to_beat, steps)
    planes, n, k = samples.planes, len(samples), len(start)
    probes = as_probes(start.centres, planes)
    labels, distances = per_sample(n, label_type(k)), per_sample(n, planes.dtype)
    scratch = scratch_block(planes), labels, np.zeros(n, labels.dtype), distances
    counts, sizes, sums = np.zeros(k), np.zeros(k), np.zeros(probes.shape)
    error, settled = kernels.lloyd(
        planes, samples.weights, steps, tol, to_beat, probes, *scratch, counts, sizes, sums
    )
    centres = np.divide(sums, sizes[:, None], out=start.centres.copy(), where=counts[:, None] > 0)
    return Partition(centres, None, labels, counts, sizes, max(error, 0.0), settled)


def _settle_shapes(samples: Samples, start: Prototypes, tol: float, to_beat: float, steps: int) -> Partition:
    partition = update(samples, start, start.assign(samples)[0])
    for _ in range(steps - 1):
        error = partition.error
        partition = update(samples, partition, partition.assign(samples)[0])
        progress = error - partition.error
        if progress <= tol * error:
            return replace(partition, settled=True)
        if partition.error - kernels.OPTIMISM * progress > to_beat:
            break
    return partition
