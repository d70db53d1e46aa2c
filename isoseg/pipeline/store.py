"""Holding a whole raster between two stages, in bounded memory."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np

from isoseg.tiles import Shape, Window, tiles_touching

_CELL = (512, 512)


class TileStore:
    """Takes and gives any windows. What does not fit in `memory` bytes goes to a file in `folder`.

    For one thread only. What was never put reads as 0; what was put twice, as the later.
    """

    def __init__(self, shape: Shape, dtype: Any, memory: int, folder: Path | None) -> None:
        self.bounds = Window.whole(shape)
        self.dtype = np.dtype(dtype)
        self._room, self._folder = memory, folder
        # A piece's values, or their place in the file.
        self._pieces: dict[Window, list[tuple[Window, np.ndarray | int]]] = defaultdict(list)

    @cached_property
    def _file(self) -> IO[bytes]:
        return TemporaryFile(dir=self._folder)

    def put(self, window: Window, values: np.ndarray) -> None:
        """The store may keep `values` itself, so do not write to them afterwards."""
        values = np.ascontiguousarray(values, self.dtype)
        self._room -= values.nbytes
        for cell in tiles_touching(window, _CELL, self.bounds):
            piece = cell.clipped(window)
            part = values[piece.within(window)]
            self._pieces[cell].append((piece, part if self._room >= 0 else self._spill(part)))

    def read(self, window: Window) -> np.ndarray:
        values = np.zeros(window.shape, self.dtype)
        for cell in tiles_touching(window, _CELL, self.bounds):
            for piece, held in self._pieces[cell]:
                shared = piece.clipped(window)
                if shared.area:
                    rows, cols = shared.within(piece)
                    lines = self._fetch(held, rows, piece.shape[1]) if isinstance(held, int) else held[rows]
                    values[shared.within(window)] = lines[:, cols]
        return values

    def _spill(self, values: np.ndarray) -> int:
        start = self._file.seek(0, 2)
        self._file.write(values.tobytes())
        return start

    def _fetch(self, start: int, rows: slice, width: int) -> np.ndarray:
        row_bytes = width * self.dtype.itemsize
        self._file.seek(start + rows.start * row_bytes)
        return np.frombuffer(self._file.read((rows.stop - rows.start) * row_bytes), self.dtype).reshape(
            -1, width
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._pieces.clear()
        if "_file" in vars(self):
            self._file.close()
