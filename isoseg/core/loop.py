"""The one loop of ISODATA. A rule decides its moves."""

from typing import NamedTuple, Protocol

from isoseg.core.history import Event, Iteration, as_centres
from isoseg.core.moves import Move
from isoseg.core.partition import Partition, Prototypes


class Rule(Protocol):
    def cluster(self, start: Prototypes) -> tuple[Partition, list[Event]]:
        """Assign the samples, discard clusters that are too small, and update the centres."""

    def next_move(self, partition: Partition, number: int) -> Move | None:
        """The splits and merges of iteration `number`, or None if there is nothing left to try."""


class Run(NamedTuple):
    partition: Partition
    history: list[Iteration]
    finished: bool  # Whether the rule ran out of moves, rather than the loop out of iterations.

    def ending_at(self, partition: Partition) -> Run:
        """This run, with the centres of its last iteration refined."""
        last = Iteration(as_centres(partition.centres), partition.error, self.history[-1].events)
        return Run(partition, [*self.history[:-1], last], self.finished)


def iterate(rule: Rule, start: Prototypes, max_iter: int) -> Run:
    history = []
    for number in range(1, max_iter + 1):
        partition, events = rule.cluster(start)
        move = rule.next_move(partition, number)
        if move and number < max_iter:
            start = move.start
            events += move.events
        history.append(Iteration(as_centres(partition.centres), partition.error, tuple(events)))
        if not move:
            break
    return Run(partition, history, finished=not move)
