"""Decoding each part of a scene once, though the sample and its neighbours' halos need it too."""

import math
import threading
import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from isoseg.features.patch import Patch
from isoseg.io.scene import Pixels, Scene
from isoseg.pipeline.budget import pixel_bytes
from isoseg.tiles import Shape, Window, tiles_touching

_LEAST_SIZE = 1024


class ChunkCache:
    """The chunks used last, up to `capacity` bytes. Threads that want one chunk share one decoding.

    It pickles as a name, under which a cluster's worker keeps one cache for all its tasks.
    """

    def __init__(self, capacity: int) -> None:
        self._name = uuid.uuid4().hex
        self._chunks: LRUCache[Any, Pixels] = LRUCache(capacity, getsizeof=_size)
        remember = cached(
            self._chunks, lambda owner, chunk: (owner.key, chunk), condition=threading.Condition()
        )
        self.get = remember(self._decode)

    def _decode(self, owner: "ChunkedScene", chunk: Window) -> Pixels:
        values, excluded = owner.scene.read(chunk)
        least, most = excluded.min(), excluded.max()
        return Pixels(
            _uniform(values) if least else values, _uniform(excluded) if least == most else excluded
        )

    def holds_or_has_room(self, owner: "ChunkedScene", chunk: Window) -> bool:
        """Whether getting the chunk would push out no other."""
        return (
            owner.key,
            chunk,
        ) in self._chunks or self._chunks.currsize + 2 * owner.chunk_bytes <= self._chunks.maxsize

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_this_process, (self._name, self._chunks.maxsize)


@lru_cache(maxsize=1)
def _cache_of_this_process(name: str, capacity: int) -> ChunkCache:
    return ChunkCache(capacity)


def forget_chunks() -> None:
    """Free a worker's cache at the end of a job."""
    _cache_of_this_process.cache_clear()


def _uniform(array: np.ndarray) -> np.ndarray:
    """The array's first item, throughout its shape, in no memory."""
    return np.broadcast_to(array.flat[0], array.shape)


def _size(pixels: Pixels) -> int:
    return sum(array.nbytes if any(array.strides) else _LEAST_SIZE for array in pixels)


@dataclass(frozen=True)
class Region:
    """Decoded pieces of a scene or of its sample. What no piece covers is invalid."""

    bounds: Window
    pieces: list[tuple[Window, Pixels]]

    def any_valid(self, window: Window) -> bool:
        shares = ((piece, pixels, piece.clipped(window)) for piece, pixels in self.pieces)
        return any(
            part.area and not pixels.excluded[part.within(piece)].min() for piece, pixels, part in shares
        )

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


def _mirror(planes: np.ndarray, filled: slice) -> None:
    """Fill the rows outside `filled` as NumPy's symmetric padding would."""
    sources = np.pad(
        np.arange(filled.start, filled.stop), (filled.start, planes.shape[1] - filled.stop), "symmetric"
    )
    for outside in (slice(None, filled.start), slice(filled.stop, None)):
        planes[:, outside] = planes[:, sources[outside]]


def make_patch(
    values: np.ndarray, valid: np.ndarray, rows: np.ndarray, cols: np.ndarray, shape: Shape
) -> Patch:
    """A patch whose pixels lie at `rows` crossed with `cols`, in a scene of `shape`."""
    return Patch(values, valid, rows[:, None] / max(shape), cols[None, :] / max(shape))


@dataclass(frozen=True, eq=False)
class ChunkedScene:
    """A scene that is read in chunks of `chunk_shape`."""

    scene: Scene
    chunk_shape: Shape
    cache: ChunkCache
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def bounds(self) -> Window:
        return Window.whole(self.scene.grid.shape)

    @property
    def chunk_bytes(self) -> int:
        return math.prod(self.chunk_shape) * pixel_bytes(self.scene)

    def region(self, window: Window) -> Region:
        """The chunks that `window` touches."""
        chunks = tiles_touching(window.clipped(self.bounds), self.chunk_shape, self.bounds)
        # Last first: it is the one that no earlier tile needs, so no other thread is decoding it.
        return Region(self.bounds, [(chunk, self.cache.get(self, chunk)) for chunk in reversed(chunks)])
