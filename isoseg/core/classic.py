"""The textbook procedure of Ball and Hall, as Tou and Gonzalez give it."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from isoseg.core.history import Event
from isoseg.core.moves import Move, disjoint, make_move, pairs_by, squared_gaps
from isoseg.core.partition import Partition, Prototypes, update
from isoseg.core.samples import Samples


@dataclass
class Classic:
    samples: Samples
    wished: int
    min_rows: float
    split_std: ndarray  # (1,) or (d,)
    split_offset: float
    merge_distance: float
    max_merges: int
    # The textbook has no bounds on the count; these bind only when a range is asked for.
    low: int
    high: int

    def cluster(self, start: Prototypes) -> tuple[Partition, list[Event]]:
        kept, events = list(range(len(start))), []
        while True:
            labels, _ = start.select(kept).assign(self.samples)
            counts = np.bincount(labels, minlength=len(kept))
            if counts.min() >= max(self.min_rows, 1) or len(kept) == 1:
                break
            events.append(Event("discard", (kept.pop(counts.argmin()),)))
        return update(self.samples, start.select(kept), labels), events

    def next_move(self, partition: Partition, number: int) -> Move:
        k = len(partition)
        too_few = k <= self.wished / 2 or k < self.low
        if too_few or (number % 2 == 1 and k < 2 * self.wished):
            splits = self._splits(partition, too_few)
            if splits:
                return make_move(partition, splits)
        gaps = np.sqrt(squared_gaps(partition.centres))
        limit = min(self.max_merges, k - self.low)
        return make_move(partition, {}, disjoint(pairs_by(gaps, self.merge_distance), limit))

    def _splits(self, partition: Partition, too_few: bool) -> dict[int, ndarray]:
        deviations = np.sqrt(self.samples.moments(partition.labels, partition.centres).variances)
        too_wide = deviations > self.split_std
        chosen = too_wide.any(axis=1)
        if chosen.any() and not too_few:
            chosen &= self._is_diffuse(partition) & (partition.counts > 2 * (self.min_rows + 1))
        # Of the features over their thresholds, the one furthest over.
        excess = np.where(too_wide, deviations, 0) / np.where(self.split_std > 0, self.split_std, 1)
        splits = {}
        for cluster in np.flatnonzero(chosen)[: max(self.high - len(partition), 0)]:
            feature = excess[cluster].argmax()
            step = np.zeros_like(excess[cluster])
            step[feature] = self.split_offset * deviations[cluster, feature]
            splits[int(cluster)] = partition.centres[cluster] + np.array([-step, step])
        return splits

    def _is_diffuse(self, partition: Partition) -> ndarray:
        """Whether each cluster's mean distance to its centre is above the mean over all samples."""
        squares = np.zeros(len(self.samples))
        for plane, centres in zip(self.samples.planes, partition.centres.T, strict=True):
            squares += np.square(plane - centres.take(partition.labels))
        totals = np.bincount(partition.labels, self.samples.weights * np.sqrt(squares))
        return totals / partition.sizes > totals.sum() / partition.sizes.sum()
