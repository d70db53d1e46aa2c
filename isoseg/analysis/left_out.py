"""The parts of a reference that did not count, and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from isoseg.results import Table

OFF_MAP, ON_NODATA, USED, NO_LABEL = "off the map", "on nodata", "used for naming", "without a label"

_MOST_ROWS_SHOWN = 20


@dataclass
class LeftOut:
    unit: str
    counts: Counter[str] = field(default_factory=Counter)
    """By reason."""
    points: list[dict[str, Any]] = field(default_factory=list)
    """Those off the map or on nodata."""

    def summary(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.counts.items() if count)

    def to_dict(self) -> dict[str, Any]:
        reasons = (OFF_MAP, ON_NODATA, USED, NO_LABEL)
        counts = {reason.replace(" ", "_"): self.counts[reason] for reason in reasons}
        return {"unit": self.unit, **counts, "points": self.points}

    def tables(self) -> list[Table]:
        if not self.summary():
            return []
        rows = [
            [point["place"], f"{point['x']:.10g}", f"{point['y']:.10g}", point["label"], point["reason"]]
            for point in self.points[:_MOST_ROWS_SHOWN]
        ]
        if len(self.points) > len(rows):
            rows.append(["", "", "", "", f"and {len(self.points) - len(rows):,} more, listed in the JSON"])
        title = f"Reference {self.unit} left out"
        counts = [(reason, f"{count:,}") for reason, count in self.counts.items() if count]
        return [
            Table(title, (), counts),
            *([Table("", ("point", "x", "y", "label", "why"), rows)] if rows else []),
        ]
