"""ISODATA that tries each move, and undoes it unless the clustering gets better.

"Better" is a strict order on clusterings, so a run cannot come back to one that it has left.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core.cuts import best_cuts
from isoseg.core.history import Event
from isoseg.core.moves import Move, Pair, closest_pair, disjoint, make_move, pairs_by, squared_gaps
from isoseg.core.partition import Partition, Prototypes, settle
from isoseg.core.samples import Samples

# A move must lower the cost by this many times `tol`: less may be only a few more steps of settling.
MARGIN = 10
RESIZES_TO_TRY = 3
# An exchange whose merge costs this many times what its split gains, before settling, almost never pays.
HOPELESS = 10
VALUES_WORTH_A_THREAD = 30_000
MOST_AT_ONCE = 8
MOST_ROWS_AT_ONCE = 2**20  # Each move under way holds its own labels and distances.


@dataclass(frozen=True)
class Goal:
    """The lowest inertia + price x count squared, among clusterings that meet the other conditions."""

    low: int
    high: int
    price: float = 0.0
    patience: int = 10  # How many exchanges may fail in a row.
    separated: bool = False  # The start is separate groups: make only the moves that a limit calls for.
    min_rows: float = 1
    merge_distance: float = 0.0
    split_std: ndarray | None = None
    max_merges: int = 1 << 30


class Score(NamedTuple):
    """Lower is better, field by field."""

    off_count: int
    splits_owed: int  # While a cluster is wider than `split_std`: how far the count is below its limit.
    cost: float


WORST = Score(1 << 62, 0, np.inf)


@dataclass
class Guarded:
    samples: Samples
    goal: Goal
    tol: float
    best: Partition | None = None
    score: Score = WORST
    untried: Iterator[Move] = field(init=False)
    tried_early: dict[Prototypes, tuple[Partition, list[Event]]] = field(default_factory=dict)

    def cluster(self, start: Prototypes) -> tuple[Partition, list[Event]]:
        partition, events = self.tried_early.get(start) or self._settle_within_limits(start)
        score = self._score(partition)
        if self.best is not None and score >= self.score._replace(
            cost=self.score.cost * (1 - MARGIN * self.tol)
        ):
            return self.best, [*events, Event("undo")]
        self.best, self.score, self.untried = partition, score, self._tried_ahead(self._moves(partition))
        self.tried_early = {}
        return partition, events

    def next_move(self, partition: Partition, number: int) -> Move | None:
        return next(self.untried, None)

    def _tried_ahead(self, moves: Iterator[Move]) -> Iterator[Move]:
        """Most moves are undone, so later ones are tried meanwhile on other threads, to the same result."""
        executor = self.samples.executor
        suits = self.samples.planes.size >= VALUES_WORTH_A_THREAD and len(self.samples) <= MOST_ROWS_AT_ONCE
        if suits and executor and executor.workers > 1:
            ahead = min(2 * executor.workers, MOST_AT_ONCE)
            trials = executor.map(lambda move: (move, self._settle_within_limits(move.start)), moves, ahead)
            for move, outcome in trials:
                self.tried_early = {move.start: outcome}
                yield move
        else:
            yield from moves

    def _settle_within_limits(self, start: Prototypes) -> tuple[Partition, list[Event]]:
        """Settle, shedding one at a time the clusters that are too small or too close."""
        feasible = self.score[:2] == (0, 0)
        to_beat = self.score.cost - self.goal.price * len(start) ** 2 if feasible else np.inf
        kept, events = list(range(len(start))), []
        while True:
            partition = settle(self.samples, start, self.tol, to_beat)
            if partition.counts.min() < max(self.goal.min_rows, 1) and len(kept) > 1:
                smallest = int(partition.counts.argmin())
                events.append(Event("discard", (kept.pop(smallest),)))
                start = partition.select(np.arange(len(partition)) != smallest)
            elif self.goal.max_merges and (pair := closest_pair(partition, self.goal.merge_distance)):
                events.append(Event("merge", (kept[pair[0]], kept.pop(pair[1]))))
                start = make_move(partition, {}, [pair]).start
            else:
                return partition, events

    def _score(self, partition: Partition) -> Score:
        goal, k = self.goal, len(partition)
        owed = 0
        if goal.split_std is not None and k < goal.high:
            variances = self.samples.moments(partition.labels, partition.centres).variances
            owed = goal.high - k if (variances > goal.split_std**2).any() else 0
        return Score(max(goal.low - k, k - goal.high, 0), owed, partition.error + goal.price * k**2)

    def _moves(self, partition: Partition) -> Iterator[Move]:
        """The moves worth trying from `partition`, the most promising first."""
        goal, k = self.goal, len(partition)
        if goal.separated and self.score[:2] == (0, 0):
            return
        moments = self.samples.moments(partition.labels, partition.centres)
        gains, halves, _ = best_cuts(self.samples, partition.labels, moments, goal.min_rows)
        if goal.split_std is not None:
            gains[(moments.variances <= goal.split_std**2).all(axis=1)] = 0
        sizes = partition.sizes
        costs = squared_gaps(partition.centres) / (1 / sizes[:, None] + 1 / sizes)  # Ward's rise in inertia.
        ranked = sorted(enumerate(gains.tolist()), key=itemgetter(1), reverse=True)
        splits = {cluster: gain for cluster, gain in ranked if gain > 0}
        cheapest = islice(pairs_by(costs), 2 * k + goal.patience if goal.max_merges else 0)
        merges = {pair: costs.item(pair) for pair in cheapest}

        def move(splits: Iterable[int], merges: list[Pair]) -> Move:
            return make_move(partition, {cluster: halves[cluster] for cluster in splits}, merges)

        if k > goal.high:
            if merges:
                yield move([], disjoint(merges, min(k - goal.high, goal.max_merges)))
            return
        wanted = max(goal.low - k, min(self.score.splits_owed, k))
        if wanted > 1 and len(splits) > 1:
            yield move(islice(splits, wanted), [])
        if k < goal.high:
            yield from (move([split], []) for split in islice(splits, k if wanted else RESIZES_TO_TRY))
        if k > goal.low:
            yield from (move([], [merge]) for merge in islice(merges, RESIZES_TO_TRY))
        for chosen, pairs in islice(_exchanges(splits, merges, goal), goal.patience):
            yield move(chosen, pairs)


def _exchanges(
    gains: dict[int, float], costs: dict[Pair, float], goal: Goal
) -> Iterator[tuple[list[int], list[Pair]]]:
    """Moves that merge a pair here and split a cluster there, to escape a local optimum."""
    # Those that pay even before the centres settle are safe to make all at once.
    pairs = disjoint(costs, min(len(gains) // 3, goal.max_merges))
    merged = {cluster for pair in pairs for cluster in pair}
    free = [cluster for cluster in gains if cluster not in merged]
    paying = sum(gains[cluster] > costs[pair] for cluster, pair in zip(free, pairs, strict=False))
    if paying > 1:
        yield free[:paying], pairs[:paying]
    singles = [
        (cost / gain, cluster, pair)
        for pair, cost in islice(costs.items(), goal.patience)
        for cluster, gain in islice(gains.items(), goal.patience)
        if cluster not in pair and cost < HOPELESS * gain
    ]
    for _, cluster, pair in sorted(singles):
        yield [cluster], [pair]
