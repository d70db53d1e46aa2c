"""The moves of ISODATA: split a cluster, merge two, discard one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core.history import Event
from isoseg.core.partition import Partition, Prototypes, measured
from isoseg.core.samples import Samples

Pair = tuple[int, int]

NUDGE = 0.03
MAX_NUDGES = 500


class Move(NamedTuple):
    """Where the next iteration starts, and how it got there."""

    start: Prototypes
    events: tuple[Event, ...] = ()


def make_move(partition: Partition, splits: Mapping[int, ndarray], merges: Sequence[Pair] = ()) -> Move:
    """Replace each cluster in `splits` by its two (2, d) centres, and each pair by its weighted mean.

    New centres take the place, and the shape, of the one that they come from.
    """
    rows = [[centre] for centre in partition.centres]
    for a, b in merges:
        share = partition.sizes[b] / (partition.sizes[a] + partition.sizes[b])
        rows[a], rows[b] = [rows[a][0] + share * (rows[b][0] - rows[a][0])], []
    for cluster, halves in splits.items():
        rows[cluster] = list(halves)
    centres = np.array([centre for children in rows for centre in children])
    shapes = partition.covariances
    start = Prototypes(centres, None if shapes is None else shapes.repeat([*map(len, rows)], axis=0))
    events = [Event("merge", pair) for pair in merges] + [Event("split", (cluster,)) for cluster in splits]
    return Move(start, tuple(events))


def grown_to(samples: Samples, partition: Partition, min_rows: float) -> Partition | None:
    """Nudge small clusters towards large ones until all have `min_rows`; None if that fails."""
    for _ in range(MAX_NUDGES):
        partition = measured(samples, partition)
        small = partition.counts < min_rows
        if not small.any():
            return partition
        spare = np.maximum(partition.counts - min_rows, 1e-9)
        donors = (squared_gaps(partition.centres)[small] / spare + np.where(small, np.inf, 0)).argmin(axis=1)
        centres = partition.centres.copy()
        centres[small] += NUDGE * (centres[donors] - centres[small])
        partition = replace(partition, centres=centres)
    return None


def squared_gaps(centres: ndarray) -> ndarray:
    """The (k, k) squared distances between centres."""
    k, d = centres.shape
    if k > 4 * d or k * k * d > 1 << 20:  # All at once would be slow along a short last axis, or large.
        return reduce(np.add, (np.square(values[:, None] - values) for values in centres.T))
    return np.square(centres[:, None] - centres).sum(axis=2)


def pairs_by(costs: ndarray, below: float = np.inf) -> Iterator[Pair]:
    """The pairs a < b that cost less than `below` in the symmetric (k, k) `costs`, cheapest first."""
    numbers = np.arange(len(costs))
    a, b = np.nonzero((numbers[:, None] < numbers) & (costs < below))
    order = costs[a, b].argsort(kind="stable")
    return zip(a[order].tolist(), b[order].tolist(), strict=True)


def closest_pair(partition: Partition, within: float) -> Pair | None:
    """The two closest centres, if they are less than `within` apart."""
    return next(pairs_by(np.sqrt(squared_gaps(partition.centres)), within), None) if within else None


def disjoint(pairs: Iterable[Pair], limit: int) -> list[Pair]:
    """The first `limit` pairs that share no cluster with one before them."""
    used: set[int] = set()

    def is_free(pair: Pair) -> bool:
        free = used.isdisjoint(pair)
        if free:
            used.update(pair)
        return free

    return list(islice(filter(is_free, pairs), max(limit, 0)))
