"""Deciding which of a reference's labels each class of a map stands for."""

import logging
from collections.abc import Iterable

from isoseg.analysis.comparison import Comparison
from isoseg.analysis.naming import hold_vote
from isoseg.errors import DataError
from isoseg.io.class_names import same_name_key
from isoseg.io.tables import whole_number
from isoseg.legend import Legend

log = logging.getLogger(__name__)

_NO_VOTE = "(no vote)"
_MOST_LISTED = 8


def match_classes(match: str, legend: Legend, comparison: Comparison, reference: str) -> dict[int, str]:
    """The name to score each class under. A class that matches no label can only be wrong."""
    if match == "vote":
        return _by_vote(legend, comparison, reference)
    labels = comparison.names
    if match == "values":
        sought, known = {item.value: str(item.value) for item in legend}, labels
    else:
        # A map that was named from bare numbers matches them, whatever they are called now.
        sought = {item.value: item.name for item in legend}
        known = labels | {same_name_key(name): name for name in labels.values()}
    if not any(same_name_key(name) in known for name in sought.values()):
        raise _mismatch(sought.values(), labels.values(), reference)
    spelt = {same_name_key(name): name for name in sought.values()} | known
    names = {value: spelt[same_name_key(name)] for value, name in sought.items()}
    met = {names[value] for value, _ in comparison.pairs()}
    if strangers := _listed(name for name in names.values() if name in met - set(labels.values())):
        log.warning("these classes are no label of %s, so they count as wrong: %s", reference, strangers)
    if absent := _listed(name for name in labels.values() if name not in names.values()):
        log.warning("these labels are no class of the map: %s", absent)
    return names


def _by_vote(legend: Legend, comparison: Comparison, reference: str) -> dict[int, str]:
    ballots = hold_vote(comparison.pairs(votes=True))
    if not ballots or not comparison.pairs():
        raise DataError(f"{reference} has too few labels to split in two; add more, or name the map first")
    log.warning("the classes are named on half of %s, and scored on the other half", reference)
    if silent := _listed(str(value) for value, _ in sorted(comparison.pairs()) if value not in ballots):
        log.warning("no label of the first half fell in these classes, so they count as wrong: %s", silent)
    return {item.value: ballots[item.value].name if item.value in ballots else _NO_VOTE for item in legend}


def _mismatch(classes: Iterable[str], labels: Iterable[str], reference: str) -> DataError:
    labels = sorted(labels)
    remedy = "rename one or the other"
    if all(whole_number(label) is not None for label in labels):
        remedy = "say what its numbers mean with `reference_names`, a CSV file with value,name"
    return DataError(
        f"no class of the map ({_listed(classes)}) is a label of {reference} ({_listed(labels)}); {remedy}, "
        "or pair them otherwise with `match`"
    )


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:_MOST_LISTED] + ["..."] * (len(distinct) > _MOST_LISTED))
