"""Cutting any window, with a mirrored margin, out of decoded pieces."""

from dataclasses import dataclass

import numpy as np

from isoseg.io.scene import Pixels
from isoseg.tiles import Window


@dataclass(frozen=True)
class Region:
    """Decoded pieces of a scene or of its sample. What no piece covers is invalid."""

    bounds: Window
    pieces: list[tuple[Window, Pixels]]

    def valid_box(self, window: Window) -> Window | None:
        """The least window that holds all the valid pixels of this one."""
        boxes = [
            box
            for piece, pixels in self.pieces
            if (part := piece.clipped(window)).area
            and (box := valid_box(part, pixels.excluded[part.within(piece)]))
        ]
        if not boxes:
            return None
        tops, lefts, bottoms, rights = zip(*boxes, strict=True)
        return Window(min(tops), min(lefts), max(bottoms), max(rights))

    def cut(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Contiguous values and validity, mirrored where `window` passes the bounds."""
        inside = window.clipped(self.bounds)
        first = self.pieces[0][1].values
        values = np.empty((len(first), *window.shape), first.dtype)
        valid = np.zeros(window.shape, bool)
        for piece, pixels in self.pieces:
            part = piece.clipped(window)
            if part.area:
                values[:, *part.within(window)] = pixels.values[:, *part.within(piece)]
                np.equal(pixels.excluded[part.within(piece)], 0, out=valid[part.within(window)])
        if inside != window:
            rows, cols = inside.within(window)
            for planes in (values, valid[None]):
                _mirror(planes, rows)
                _mirror(planes.swapaxes(1, 2), cols)
        return values, valid


def valid_box(window: Window, excluded: np.ndarray) -> Window | None:
    """The least window that holds the zeros of `excluded`, which fills `window`."""
    if not excluded.max():
        return window
    rows, cols = (np.flatnonzero(excluded.min(axis) == 0).tolist() for axis in (1, 0))
    return (
        Window(rows[0], cols[0], rows[-1] + 1, cols[-1] + 1).shifted(window.top, window.left)
        if rows
        else None
    )


def _mirror(planes: np.ndarray, filled: slice) -> None:
    """Fill the rows outside `filled` as NumPy's symmetric padding would."""
    sources = np.pad(
        np.arange(filled.start, filled.stop), (filled.start, planes.shape[1] - filled.stop), "symmetric"
    )
    for outside in (slice(None, filled.start), slice(filled.stop, None)):
        planes[:, outside] = planes[:, sources[outside]]
