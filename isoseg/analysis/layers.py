"""The result of writing points or polygons."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isoseg.results import ClassArea, Table


@dataclass(frozen=True)
class Layer:
    """A vector file on disk, and how many of its features each class of the map has."""

    path: Path
    kind: str
    """points or polygons"""
    classes: tuple[ClassArea, ...]
    counts: tuple[int, ...]

    def to_dict(self) -> dict[str, Any]:
        classes = [
            {
                "value": item.value,
                "name": item.name,
                self.kind: count,
                "pixels": item.pixels,
                "hectares": item.hectares,
            }
            for item, count in zip(self.classes, self.counts, strict=True)
        ]
        return {"output": str(self.path), self.kind: sum(self.counts), "classes": classes}

    def tables(self) -> list[Table]:
        in_pixels = self.classes[0].hectares is None
        rows = [
            (
                str(item.value),
                item.name,
                f"{count:,}",
                f"{item.pixels:,}" if in_pixels else f"{item.hectares:,.2f}",
            )
            for item, count in zip(self.classes, self.counts, strict=True)
        ]
        return [
            Table(str(self.path), ("class", "name", self.kind, "pixels" if in_pixels else "hectares"), rows)
        ]
