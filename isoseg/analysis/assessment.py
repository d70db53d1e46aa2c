"""The result of assessing a map, as JSON and as tables."""

from dataclasses import dataclass
from typing import Any

from isoseg.analysis.accuracy import Confusion
from isoseg.analysis.estimates import Estimate, Estimates
from isoseg.analysis.left_out import LeftOut
from isoseg.results import Table

_MATCHES = {
    "names": "by name",
    "values": "by number",
    "vote": "by a vote of the other half of the reference",
}
_WIDEST_HEADER = 80


@dataclass(frozen=True)
class AreaEstimates(Estimates):
    unit: str
    mapped: list[float]
    """Each class's area by counting the map's pixels."""


@dataclass(frozen=True)
class Assessment:
    confusion: Confusion
    """Of the plain counts, whatever the sample's design."""
    match: str
    class_names: dict[int, str]
    """The name under which each class of the map was scored."""
    left_out: LeftOut
    estimates: AreaEstimates | None

    def to_dict(self) -> dict[str, Any]:
        found = self.confusion
        accuracies = zip(found.names, found.users, found.producers, strict=True)
        return {
            "scored": found.total,
            "unit": self.left_out.unit,
            "match": self.match,
            "scored_as": [{"class": value, "name": name} for value, name in self.class_names.items()],
            "overall_accuracy": found.overall,
            "majority_baseline": found.baseline,
            "kappa": found.kappa,
            "adjusted_rand_index": found.adjusted_rand,
            "normalised_mutual_information": found.normalised_mutual_information,
            "classes": [
                {"name": name, "users_accuracy": users, "producers_accuracy": producers}
                for name, users, producers in accuracies
            ],
            "confusion_matrix": {
                "rows": "map",
                "columns": "reference",
                "names": found.names,
                "counts": found.counts.tolist(),
            },
            "estimates": self.estimates and self._estimates_to_dict(self.estimates),
            "left_out": self.left_out.to_dict(),
        }

    def _estimates_to_dict(self, estimates: AreaEstimates) -> dict[str, Any]:
        def plain(figure: Estimate | None) -> dict[str, float] | None:
            return figure._asdict() if figure else None

        classes = [
            {
                "name": name,
                "mapped_area": estimates.mapped[index],
                "area": plain(estimates.areas[index]),
                "users_accuracy": plain(estimates.users[index]),
                "producers_accuracy": plain(estimates.producers[index]),
            }
            for index, name in enumerate(self.confusion.names)
        ]
        overall = plain(estimates.overall)
        return {"unit": estimates.unit, "confidence": 0.95, "overall_accuracy": overall, "classes": classes}

    def tables(self) -> list[Table]:
        found = self.confusion
        summary = [
            ("scored", f"{found.total:,} {self.left_out.unit}, with classes matched {_MATCHES[self.match]}"),
            ("overall accuracy", _percent(found.overall)),
            ("majority baseline", _percent(found.baseline)),
            ("kappa", "-" if found.kappa is None else f"{found.kappa:.3f}"),
            ("adjusted Rand index", f"{found.adjusted_rand:.3f}"),
            ("normalised mutual information", f"{found.normalised_mutual_information:.3f}"),
        ]
        title = "The sample, unweighted" if self.estimates else "Accuracy"
        tables = [Table(title, (), summary), self._matrix(), *self.left_out.tables()]
        if self.match == "vote":
            names = [(str(value), name) for value, name in self.class_names.items()]
            tables.insert(0, Table("Names by vote", ("class", "name"), names))
        return tables + ([self._estimates_table(self.estimates)] if self.estimates else [])

    def _matrix(self) -> Table:
        found = self.confusion
        # The map's own names have empty columns.
        shown = [index for index, count in enumerate(found.counts.sum(axis=0)) if count]
        titles = headings = list(found.names)
        if sum(len(titles[index]) + 4 for index in shown) > _WIDEST_HEADER:
            headings = [f"({number})" for number in range(1, len(titles) + 1)]
            titles = [f"{heading} {name}" for heading, name in zip(headings, titles, strict=True)]
        rows = [
            [title, *(f"{count:,}" for count in counts[shown]), f"{counts.sum():,}", _percent(users)]
            for title, counts, users in zip(titles, found.counts, found.users, strict=True)
        ]
        producers = found.producers
        rows.append(["total", *(f"{n:,}" for n in found.counts.sum(axis=0)[shown]), f"{found.total:,}", ""])
        rows.append(["producer's", *(_percent(producers[index]) for index in shown), "", ""])
        columns = ["", *(headings[index] for index in shown), "total", "user's"]
        return Table("Confusion matrix: the map in rows, the reference in columns", columns, rows)

    def _estimates_table(self, estimates: AreaEstimates) -> Table:
        digits = 0 if sum(estimates.mapped) >= 10_000 else 2
        rows = [
            [
                name,
                f"{estimates.mapped[index]:,.{digits}f}",
                " ± ".join(f"{figure:,.{digits}f}" for figure in estimates.areas[index]),
                _interval(estimates.users[index]),
                _interval(estimates.producers[index]),
            ]
            for index, name in enumerate(self.confusion.names)
        ]
        title = (
            f"The whole map, with 95% confidence intervals: overall accuracy {_interval(estimates.overall)}"
        )
        return Table(title, ("", f"mapped {estimates.unit}", "estimated", "user's", "producer's"), rows)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _interval(share: Estimate | None) -> str:
    return " ± ".join(map(_percent, share)) if share else "-"
