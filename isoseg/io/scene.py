"""What the pipeline knows of imagery, whether it lies in files, folders or arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from affine import Affine

from isoseg.bands import BandSet
from isoseg.tiles import Shape, Window


@dataclass(frozen=True)
class Grid:
    """A raster's size and its place on the ground, in rasterio's types."""

    shape: Shape
    transform: Affine | None = None
    crs: Any = None
    gcps: tuple[Any, ...] = ()
    gcp_crs: Any = None
    rpcs: Any = None


class Pixels(NamedTuple):
    """A window of a scene."""

    values: np.ndarray
    """(bands, rows, cols) as stored, before scale and offset. Anything, even NaN, where excluded."""
    excluded: np.ndarray
    """(rows, cols) uint8: 0 for a valid pixel, else a key of the scene's `exclusions`."""

    @property
    def valid(self) -> np.ndarray:
        return self.excluded == 0


class Exclusion(NamedTuple):
    """One reason for leaving pixels unlabelled."""

    reason: str
    """Completes "12% of the pixels are ...", as in "cloud or shadow"."""
    note_above: float | None
    """Tell the user when it removes more than this share of the pixels; None for never."""


class Scene(Protocol):
    """Bands on one grid. Any thread may read it, and it pickles as paths, never as handles."""

    @property
    def name(self) -> str:
        """For messages and metadata, so free of secrets."""

    @property
    def grid(self) -> Grid: ...

    @property
    def bands(self) -> BandSet: ...

    @property
    def dtype(self) -> np.dtype: ...

    @property
    def block_shape(self) -> Shape:
        """Reads aligned to this shape decode nothing twice."""

    @property
    def random_access(self) -> bool:
        """Whether skipping blocks saves their time, which it does not in a PNG, say."""

    @property
    def files(self) -> tuple[str, ...]:
        """Every local file that the scene is read from; none may be overwritten."""

    @property
    def exclusions(self) -> dict[int, Exclusion]: ...

    def read(self, window: Window) -> Pixels:
        """Read a window that lies inside the grid. The caller does not write to the result."""

    def close(self) -> None:
        """Release open files. A later read opens them again."""
