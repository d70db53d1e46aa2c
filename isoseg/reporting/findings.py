"""What the report says in numbers."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isoseg.analysis.class_sample import ClassSample, json_numbers
from isoseg.analysis.profiles import Profile, Profiles
from isoseg.analysis.separability import class_silhouettes, davies_bouldin, jeffries_matusita
from isoseg.legend import Legend, MapClass
from isoseg.results import MapResult, Table

DISTINCT = 1.9
"""The usual bar for a Jeffries-Matusita distance."""
_MOST_PAIRS = 8


class Pair(NamedTuple):
    first: MapClass
    second: MapClass
    distance: float


@dataclass(frozen=True, eq=False)
class Findings:
    """Arrays follow `legend`: the classes that have valid pixels in the scene."""

    legend: Legend
    bands: tuple[str, ...]
    profiles: Profiles
    distances: np.ndarray
    """(classes, classes): Jeffries-Matusita."""
    silhouettes: np.ndarray
    silhouette: float
    davies_bouldin: float
    """Both are NaN for a lone class."""

    @classmethod
    def of(cls, sample: ClassSample) -> Findings:
        silhouettes = class_silhouettes(sample)
        return cls(
            sample.legend,
            sample.columns,
            Profiles.of(sample),
            jeffries_matusita(sample),
            silhouettes,
            float(sample.shares @ silhouettes),
            davies_bouldin(sample.features, sample.codes),
        )

    @property
    def closest_pairs(self) -> list[Pair]:
        """The few that are hardest to tell apart, unless all are distinct."""
        pairs = sorted(combinations(range(len(self.legend)), 2), key=self.distances.__getitem__)[:_MOST_PAIRS]
        closest = (Pair(self.legend[a], self.legend[b], float(self.distances[a, b])) for a, b in pairs)
        return [pair for pair in closest if pair.distance < DISTINCT]


@dataclass(frozen=True)
class ReportResult:
    """The pictures of a map, and the numbers in them."""

    report: Path | None
    preview: Path | None
    areas: MapResult
    findings: Findings

    def to_dict(self) -> dict[str, Any]:
        found, areas = self.findings, self.areas.to_dict()
        classes = zip(found.legend, found.profiles.classes, found.silhouettes, strict=True)
        return {
            "output": self.report and str(self.report),
            "preview": self.preview and str(self.preview),
            "map": areas.pop("output"),
            **areas,
            "bands": found.bands,
            "scene_signature": _signature(found.profiles.whole),
            "signatures": [
                {"class": item.value, **_signature(profile), "silhouette": json_numbers(silhouette)}
                for item, profile, silhouette in classes
            ],
            "jeffries_matusita": json_numbers(found.distances),
            "silhouette": json_numbers(found.silhouette),
            "davies_bouldin": json_numbers(found.davies_bouldin),
        }

    def tables(self) -> list[Table]:
        found = self.findings
        facts = [
            (name, str(path)) for name, path in (("report", self.report), ("preview", self.preview)) if path
        ]
        if len(found.legend) > 1:
            facts += [
                ("silhouette", f"{found.silhouette:.2f}"),
                ("Davies-Bouldin", f"{found.davies_bouldin:.2f}"),
            ]
        pairs = [
            (first.name, second.name, f"{distance:.2f}") for first, second, distance in found.closest_pairs
        ]
        hard = [Table("Hardest to tell apart", ("class", "and", "distance, 0 to 2"), pairs)] if pairs else []
        return [*self.areas.tables(), *hard, Table("", (), facts)]


def _signature(profile: Profile) -> dict[str, Any]:
    return {name: json_numbers(values) for name, values in profile._asdict().items()}
