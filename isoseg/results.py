"""What commands return: plain data, which can also present itself as JSON and as tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from isoseg.legend import MapClass

if TYPE_CHECKING:
    from isoseg.model import Model


class Table(NamedTuple):
    """Text for people. Without `columns`, each row is a name and its value."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Result(Protocol):
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    def tables(self) -> list[Table]:
        """What the terminal shows."""


@dataclass(frozen=True)
class ClassArea(MapClass):
    pixels: int
    share: float
    """Of the labelled pixels."""
    hectares: float | None
    """True ground area; None without a CRS."""


@dataclass(frozen=True)
class MapResult:
    """A map on disk, and how much of it each class covers."""

    path: Path
    classes: tuple[ClassArea, ...]
    unlabelled_pixels: int
    unlabelled_hectares: float | None
    model: "Model | None" = None  # noqa: UP037 (unquoted, it makes inspect.signature fail)

    def to_dict(self) -> dict[str, Any]:
        return {
            "output": str(self.path),
            "classes": [asdict(item) for item in self.classes],
            "unlabelled": {"pixels": self.unlabelled_pixels, "hectares": self.unlabelled_hectares},
        }

    def tables(self) -> list[Table]:
        rows = [
            [
                str(item.value),
                item.name,
                f"{item.pixels:,}",
                f"{item.share:.1%}",
                f"{item.hectares or 0:,.2f}",
            ]
            for item in self.classes
        ]
        if self.unlabelled_pixels:
            rows.append(
                ["", "unlabelled", f"{self.unlabelled_pixels:,}", "", f"{self.unlabelled_hectares or 0:,.2f}"]
            )
        columns = ["class", "name", "pixels", "share"] + ["hectares"] * (self.unlabelled_hectares is not None)
        return [Table(str(self.path), columns, [row[: len(columns)] for row in rows])]


@dataclass(frozen=True)
class MapsResult:
    """The maps of several scenes that share one model."""

    maps: tuple[MapResult, ...]
    model: "Model"  # noqa: UP037

    def to_dict(self) -> dict[str, Any]:
        return {"maps": [item.to_dict() for item in self.maps]}

    def tables(self) -> list[Table]:
        return [table for item in self.maps for table in item.tables()]
