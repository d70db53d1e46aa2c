"""Weighted samples, and the passes over them that every part of the algorithm shares."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core import kernels
from isoseg.core.kernels import TILE, WIDTH
from isoseg.executor import Executor
from isoseg.lanes import aligned

# Chunks are fixed, and their sums are added in order, so the thread count cannot change a result.
CHUNK_VALUES = 1 << 20


def as_planes(planes: ndarray) -> ndarray:
    """(d, n) values as the kernels take them, copied only if need be."""
    usable = planes.flags.forc and planes.flags.aligned and planes.dtype in (np.float32, np.float64)
    return planes if usable else np.array(planes, np.result_type(planes.dtype, np.float32), order="C")


def fits_float32(size: float) -> bool:
    """Whether squared distances among values of this size neither overflow nor vanish in float32."""
    return size == 0 or 1e-10 < size < 1e15


def per_sample(n: int, dtype: type | np.dtype) -> ndarray:
    """An empty (n,) array, with room behind it for a kernel to finish its last block."""
    return np.empty(n + WIDTH, dtype)[:n]


def label_type(count: int) -> type:
    return np.uint8 if count <= 256 else np.int32


def scratch_block(planes: ndarray) -> ndarray:
    """Zeros for a kernel to work in, until this thread next asks for them."""
    block = _aligned_block(threading.get_ident(), len(planes), planes.dtype)
    block.fill(0)
    return block


@lru_cache(maxsize=64)
def _aligned_block(thread: int, d: int, dtype: np.dtype) -> ndarray:
    """Kept, since aligning a block takes longer than a pass over a small table."""
    return aligned((d + TILE, WIDTH), dtype)


def over_chunks[Result](
    planes: ndarray, executor: Executor | None, work: Callable[[int, int], Result]
) -> list[Result]:
    """`work(start, stop)` for each chunk of samples, in order."""
    d, n = planes.shape
    step = max(CHUNK_VALUES // d // 64, 64) * 64  # Whole blocks, and the same for each WIDTH.
    if n <= step:
        return [work(0, n)]
    return (executor or Executor(1)).share(lambda start: work(start, min(start + step, n)), range(0, n, step))


def as_probes(centres: ndarray, planes: ndarray) -> ndarray:
    """A copy of the (k, d) centres as the kernels take them."""
    probes = np.array(centres, planes.dtype, order="C")
    if probes.shape[1:] != planes.shape[:1]:  # The kernels do not check bounds.
        raise ValueError(f"centres of shape {probes.shape} do not fit {len(planes)} features")
    return probes


def assign(
    planes: ndarray, centres: ndarray, executor: Executor | None = None, measure: bool = True
) -> tuple[ndarray, ndarray, bool]:
    """Each sample's nearest centre; its squared distance, if `measure`; and whether all those were finite."""
    n, probes = planes.shape[1], as_probes(centres, planes)
    labels, distances = per_sample(n, label_type(len(probes))), per_sample(n * measure, planes.dtype)

    def work(start: int, stop: int) -> bool:
        return kernels.assign(planes, start, stop, probes, scratch_block(planes), labels, distances)

    return labels, distances, all(over_chunks(planes, executor, work))


class Moments(NamedTuple):
    """The clusters of one labelling. An empty cluster keeps its centre, with no spread."""

    counts: ndarray  # (k,) rows
    sizes: ndarray  # (k,) summed weights
    means: ndarray  # (k, d)
    variances: ndarray  # (k, d), divided by n
    covariances: ndarray  # (k, d, d), or empty if not asked for

    @property
    def errors(self) -> ndarray:
        """Each cluster's inertia, (k,)."""
        return self.sizes * self.variances.sum(axis=1)


@dataclass(frozen=True)
class Samples:
    planes: ndarray  # (d, n)
    weights: ndarray  # (n,) float64, above 0
    executor: Executor | None = None

    def __len__(self) -> int:
        return self.planes.shape[1]

    def rows(self, index: ndarray) -> ndarray:
        """The chosen samples as centres, (len(index), d) float64."""
        return np.ascontiguousarray(self.planes.T[index], np.float64)

    def take(self, index: ndarray, factors: ndarray | float = 1.0) -> Samples:
        """The chosen samples, with their weights multiplied by `factors`."""
        if self.planes.flags.c_contiguous:
            planes = self.planes.take(index, axis=1)
        else:
            planes = np.ascontiguousarray(self.planes.T.take(index, axis=0).T)
        return replace(self, planes=planes, weights=self.weights[index] * factors)

    def assign(self, centres: ndarray) -> tuple[ndarray, ndarray]:
        """Each sample's nearest centre, and its squared distance."""
        return assign(self.planes, centres, self.executor)[:2]

    def moments(self, labels: ndarray, centres: ndarray, covariances: bool = False) -> Moments:
        """`centres` (k, d) need only lie near the clusters: sums are taken about them, for accuracy."""
        k, d = centres.shape

        def work(start: int, stop: int) -> tuple[ndarray, ...]:
            totals = (
                np.zeros(k),
                np.zeros(k),
                np.zeros((k, d)),
                np.zeros((k, d)),
                np.zeros((k * covariances, d, d)),
            )
            kernels.tally(self.planes, start, stop, self.weights, labels, centres, *totals)
            return totals

        chunks = over_chunks(self.planes, self.executor, work)
        counts, sizes, sums, squares, products = (
            sum(rest, first) for first, *rest in zip(*chunks, strict=True)
        )
        divisors = np.where(sizes > 0, sizes, 1)[:, None]
        shifts = sums / divisors
        variances = np.maximum(squares / divisors - shifts**2, 0)
        if covariances:
            products = (products + products.transpose(0, 2, 1)) / divisors[:, None]
            products -= shifts[:, :, None] * shifts[:, None, :]
            products[:, range(d), range(d)] = variances
        return Moments(counts, sizes, centres + shifts, variances, products)

    def whole(self, covariances: bool = False) -> Moments:
        """The moments of all the samples as one cluster."""
        return self.moments(np.zeros(len(self), np.uint8), self.rows(np.array([len(self) // 2])), covariances)
