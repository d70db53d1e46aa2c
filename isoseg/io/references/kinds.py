"""The two kinds of reference: points, and areas that label the map's pixels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from isoseg.errors import DataError
from isoseg.io.class_names import checked_name
from isoseg.io.tables import whole_number
from isoseg.tiles import Window

LABEL_FIELDS = (
    "class",
    "class name",
    "label",
    "land cover",
    "cover type",
    "cover",
    "reference",
    "truth",
    "name",
)
STRATUM_FIELD = "stratum"
STRATUM_SIZE_FIELDS = {"hectares": "stratum_ha", "pixels": "stratum_px"}  # A shapefile keeps ten letters.

_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan")


class Strata(NamedTuple):
    """The design of a stratified random sample."""

    of_point: list[int]
    sizes: dict[int, float]
    unit: str


@dataclass(frozen=True, eq=False)
class Points:
    """Only the points that have a label."""

    places: list[str]
    """Where each is in its file, such as "line 5"."""
    labels: list[str]
    x: np.ndarray
    y: np.ndarray
    """As the file has them."""
    cols: np.ndarray
    rows: np.ndarray
    """On the map's grid; NaN where its projection has no place for the point."""
    strata: Strata | None
    without_label: int


class Areas(ABC):
    """Any thread may read them."""

    warped: bool
    """Whether they had to be reprojected or resampled, which may move an edge by a pixel."""
    strip_bytes = 0
    """As `strip_bytes_of` has it."""

    @abstractmethod
    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Codes (rows, cols), and where they are labels."""

    @abstractmethod
    def label(self, code: Any) -> str: ...


def label_text(value: Any, where: str) -> str:
    """Empty for a missing value. A whole number has one spelling, however it was stored."""
    text = "" if value is None or str(value) in _MISSING else checked_name(value, where)
    return text if (number := whole_number(text)) is None else str(number)


def no_labels(name: str, field: str) -> DataError:
    return DataError(f"{name} has no label in its field {field!r}; fill that in, or choose another `field`")
