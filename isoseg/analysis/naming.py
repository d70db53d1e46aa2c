"""From names for a map's classes to a new legend, in which equal names are one class."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from isoseg.analysis import places
from isoseg.errors import DataError
from isoseg.io.class_names import Entry, same_name_key
from isoseg.io.tables import whole_number
from isoseg.legend import Legend, MapClass
from isoseg.model import Model
from isoseg.options.limits import MAX_CLASSES
from isoseg.results import ClassArea


class Ballot(NamedTuple):
    """The labels that fell in one class."""

    name: str
    votes: int
    total: int
    tied_with: tuple[str, ...]


def hold_vote(pairs: Mapping[tuple[int, str], int]) -> dict[int, Ballot]:
    """Each class's commonest label. A tie goes to the label that is rarer elsewhere, then by the alphabet."""
    by_class: dict[int, dict[str, int]] = defaultdict(dict)
    overall: Counter[str] = Counter()
    for (value, name), votes in pairs.items():
        by_class[value][name] = votes
        overall[name] += votes
    ballots = {}
    for value, tally in sorted(by_class.items()):
        most = max(tally.values())
        leaders = (name for name in tally if tally[name] == most)
        winner, *others = sorted(leaders, key=lambda name: (overall[name], same_name_key(name)))
        ballots[value] = Ballot(winner, most, sum(tally.values()), tuple(others))
    return ballots


@dataclass(frozen=True)
class Naming:
    new_values: dict[int, int]
    legend: Legend

    @classmethod
    def of(cls, classes: Sequence[ClassArea], entries: Mapping[int, Entry]) -> Naming:
        """Classes are numbered from 1 in their old order, except that a name such as 5 gets that number."""
        groups: dict[str, list[_Member]] = defaultdict(list)
        for item in classes:
            entry = entries.get(item.value, Entry(""))
            groups[same_name_key(entry.name or item.name)].append(_Member(item, entry))
        if len(groups) > MAX_CLASSES:
            raise DataError(
                f"{len(groups):,} classes would remain, and a map holds {MAX_CLASSES}; merge more"
            )
        numbered = {key: n for key in groups if (n := whole_number(key)) and 0 < n <= MAX_CLASSES}
        free = (value for value in count(1) if value not in numbered.values())
        values = {key: numbered.get(key) or next(free) for key in groups}
        legend = sorted((_merged(values[key], groups[key]) for key in groups), key=lambda item: item.value)
        return cls({member.old.value: values[key] for key in groups for member in groups[key]}, tuple(legend))

    def applied_to(self, model: Model, named_from: dict[str, Any] | None) -> Model:
        """The model that gives the named map at once. `named_from` is the record of the places used."""
        classes = tuple(self.new_values[value] for value in model.class_of_cluster)
        used = {places.KEY: [*model.settings.get(places.KEY, []), named_from]} if named_from else {}
        legend = tuple(item for item in self.legend if item.value in classes)
        return replace(model, class_of_cluster=classes, legend=legend, settings=model.settings | used)


class _Member(NamedTuple):
    old: ClassArea
    entry: Entry


def _merged(value: int, members: list[_Member]) -> MapClass:
    by_size = sorted(members, key=lambda member: -member.old.pixels)
    # A table may repeat the old colours; one that differs was chosen on purpose.
    chosen = (entry.color for old, entry in by_size if entry.color not in ("", old.color))
    repeated = (entry.color for _, entry in by_size if entry.color)
    color = next(chosen, None) or next(repeated, by_size[0].old.color)
    name = Counter(entry.name or old.name for old, entry in members).most_common(1)[0][0]
    if any(
        same_name_key(MapClass.unnamed(old.value, color).name) == same_name_key(name) for old, _ in members
    ):
        return MapClass.unnamed(value, color)
    return MapClass(value, name, color)
