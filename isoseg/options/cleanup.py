"""Options for cleaning up a label map."""

import math
import re
from dataclasses import dataclass
from typing import Any

from isoseg.options.base import Options, option
from isoseg.options.kinds import Kind, choice, require, to_integer, window_size
from isoseg.options.limits import MAX_WINDOW

MAX_MIN_AREA = 1_000_000  # In pixels. The margin that a tile needs grows with its square root.

_SQUARE_METRES = {"m2": 1.0, "ha": 1e4, "km2": 1e6}


@dataclass(frozen=True)
class GroundArea:
    """An area on the ground, which a raster's pixel size turns into a count of pixels."""

    square_metres: float

    def __str__(self) -> str:
        return f"{self.square_metres!r}".removesuffix(".0") + "m2"


def _area(value: Any) -> int | GroundArea:
    if measured := re.fullmatch(r"(.+?)(m2|ha|km2)", str(value).strip().lower().replace("²", "2")):
        square_metres = float(measured[1]) * _SQUARE_METRES[measured[2]]
        require(0 <= square_metres < math.inf)
        return GroundArea(round(square_metres, 9))  # 0.07 * 1e4 is not quite 700.
    require(0 <= to_integer(value) <= MAX_MIN_AREA)
    return to_integer(value)


def _connectivity(value: Any) -> int:
    require(to_integer(value) in (4, 8))
    return to_integer(value)


AREA = Kind(_area, f"0 to {MAX_MIN_AREA:,} pixels, or an area such as 900m2, 0.5ha or 1km2", "AREA")
CONNECTIVITY = Kind(_connectivity, "4 or 8", "4|8", "choice", ("4", "8"))


class CleanupOptions(Options):
    section = "Clean-up"

    smooth: int | None = option(
        None,
        window_size(MAX_WINDOW),
        "Smooth the classes in a window this many pixels wide; 0 for none. "
        "Default: as the preset or model says; in clean, 3 unless `min_area` is given.",
        everyday=True,
    )
    smooth_method: str | None = option(
        None,
        choice("majority", "median", "guided"),
        "How to smooth. guided also looks at the image, and spares distinct pixels. Default: majority.",
    )
    min_area: int | GroundArea | None = option(
        None,
        AREA,
        "Absorb patches smaller than this, in pixels or as 900m2, 0.5ha or 1km2; 0 for none. "
        "Default: as the preset or model says; in clean, 10 unless `smooth` is given.",
        everyday=True,
    )
    connectivity: int = option(
        8, CONNECTIVITY, "Pixels form a patch across their sides (4), or across their corners too (8)."
    )
