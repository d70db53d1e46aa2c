"""Holding a whole raster between two stages, in bounded memory."""

from collections import defaultdict
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, Self

import numpy as np

from isoseg.tiles import Shape, Window, tiles_touching

_CELL = (512, 512)


class TileStore:
    """Takes and gives any windows. It moves to a file in `folder` when it outgrows `memory` bytes.

    For one thread only. What was never put reads as 0; what was put twice, as the later.
    """

    def __init__(self, shape: Shape, dtype: Any, memory: int, folder: Path | None) -> None:
        self.bounds = Window.whole(shape)
        self.dtype = np.dtype(dtype)
        self._file = SpooledTemporaryFile(memory, dir=str(folder) if folder else None)  # noqa: SIM115
        self._pieces: dict[Window, list[tuple[Window, int]]] = defaultdict(list)

    def put(self, window: Window, values: np.ndarray) -> None:
        for cell in tiles_touching(window, _CELL, self.bounds):
            piece = cell.clipped(window)
            self._pieces[cell].append((piece, self._file.seek(0, 2)))
            self._file.write(np.ascontiguousarray(values[piece.within(window)], self.dtype).data)

    def read(self, window: Window) -> np.ndarray:
        values = np.zeros(window.shape, self.dtype)
        for cell in tiles_touching(window, _CELL, self.bounds):
            for piece, start in self._pieces[cell]:
                shared = piece.clipped(window)
                if shared.area:
                    rows = np.empty((shared.shape[0], piece.shape[1]), self.dtype)
                    self._file.seek(start + (shared.top - piece.top) * rows[0].nbytes)
                    self._file.readinto(rows.data)
                    values[shared.within(window)] = rows[:, shared.within(piece)[1]]
        return values

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._file.close()
