"""The record of a run: what each iteration left, and the moves that it made."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from isoseg.options.clustering import Centres


@dataclass(frozen=True)
class Event:
    """One move. An undo takes back all the moves of the iteration before.

    `clusters` index the iteration's centres; for a discard, the centres that it began with.
    """

    kind: Literal["split", "merge", "discard", "undo"]
    clusters: tuple[int, ...] = ()


@dataclass(frozen=True)
class Iteration:
    """The centres after assignment and update, their inertia, and the iteration's events in order."""

    centres: Centres
    error: float
    events: tuple[Event, ...] = ()

    @property
    def count(self) -> int:
        return len(self.centres)


def as_centres(array: Any) -> Centres:
    return tuple(map(tuple, array.tolist()))


def history_to_json(history: Iterable[Iteration], digits: int = 17) -> list[dict[str, Any]]:
    """Plain lists and dicts, with centres to `digits` significant digits (17 is exact).

    Centres that are those of the iteration before, as after an undo, are left out.
    """
    records = []
    previous = None
    for step in history:
        record: dict[str, Any] = {"count": step.count, "error": step.error}
        record["events"] = [[event.kind, *event.clusters] for event in step.events]
        if step.centres != previous:
            record["centres"] = [[float(f"{value:.{digits}g}") for value in row] for row in step.centres]
        previous = step.centres
        records.append(record)
    return records


def history_from_json(records: Iterable[dict[str, Any]]) -> tuple[Iteration, ...]:
    history: list[Iteration] = []
    for record in records:
        repeated = history and "centres" not in record
        centres = history[-1].centres if repeated else tuple(map(tuple, record["centres"]))
        events = tuple(Event(kind, tuple(clusters)) for kind, *clusters in record["events"])
        history.append(Iteration(centres, record["error"], events))
    return tuple(history)
