"""Decoding each part of a scene once, though the sample and its neighbours' halos need it too."""

import math
import threading
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from isoseg.allocator import give_back
from isoseg.io.scene import Pixels, Scene
from isoseg.pipeline.budget import pixel_bytes
from isoseg.pipeline.region import Region, valid_box
from isoseg.tiles import Shape, Window, tiles_touching

_LEAST_SIZE = 1024
_WORTH_CROPPING = 0.9  # Of a chunk's area.
_READ_OVERHEAD = 4000  # The pixels that could be decoded in the time of an empty read.


class Chunk(NamedTuple):
    """A decoded window, whose values may be cropped to spare the memory of a scene's empty collar."""

    window: Window
    excluded: np.ndarray
    box: Window
    """The part that `values` fill. It holds every valid pixel, and is never empty."""
    values: np.ndarray

    @classmethod
    def whole(cls, window: Window, pixels: Pixels) -> Chunk:
        return cls(window, pixels.excluded, window, pixels.values)

    @classmethod
    def cropped(cls, window: Window, pixels: Pixels) -> Chunk:
        values, excluded = pixels
        if excluded.min() == excluded.max():  # A repeated row: NumPy is slow on a repeated number.
            excluded = np.broadcast_to(excluded[0].copy(), window.shape)
        box = valid_box(window, excluded) or Window(0, 0, 1, 1).shifted(window.top, window.left)
        if box.area > _WORTH_CROPPING * window.area:
            return cls(window, excluded, window, values)
        return cls(window, excluded, box, values[:, *box.within(window)].copy())

    @property
    def piece(self) -> tuple[Window, Pixels]:
        return self.box, Pixels(self.values, self.excluded[self.box.within(self.window)])

    @property
    def nbytes(self) -> int:
        held = self.excluded if self.excluded.strides[0] else self.excluded[0]
        return _LEAST_SIZE + self.values.nbytes + held.nbytes

    def lines(self, rows: np.ndarray, cols: np.ndarray) -> Pixels:
        """The pixels at the scene's `rows` crossed with its `cols`."""

        def pick(array: np.ndarray, at: Window) -> np.ndarray:
            inside = np.clip(rows, at.top, at.bottom - 1) - at.top
            return array[..., inside, :].take(cols - at.left, axis=-1, mode="clip")

        return Pixels(pick(self.values, self.box), pick(self.excluded, self.window))


class ChunkCache:
    """The chunks used last, up to `capacity` bytes. Threads that want one chunk share one decoding.

    It pickles as a name, under which a cluster's worker keeps one cache for all its tasks.
    """

    def __init__(self, capacity: int, early_capacity: int) -> None:
        self._name, self._early_capacity = uuid.uuid4().hex, early_capacity
        self._chunks: LRUCache[Any, Chunk] = LRUCache(capacity, getsizeof=lambda chunk: chunk.nbytes)
        self._guard = threading.Condition()
        remember = cached(self._chunks, lambda owner, chunk, _: (owner.key, chunk), condition=self._guard)
        # Not a method: a cycle through `self` would keep the chunks until the garbage collector came by.
        self.get = remember(lambda owner, chunk, keeping: keeping(chunk, owner.scene.read(chunk)))

    def holds_or_has_room(self, owner: ChunkedScene, chunk: Window) -> bool:
        """Whether getting the chunk would stay within `early_capacity`, and so push out no other."""
        room = self._early_capacity - self._chunks.currsize
        return room >= 2 * owner.chunk_bytes or (owner.key, chunk) in self._chunks

    def put(self, owner: ChunkedScene, chunk: Chunk) -> None:
        with self._guard:
            self._chunks[owner.key, chunk.window] = chunk

    def forget(self, owner: ChunkedScene, chunk: Window) -> None:
        with self._guard:
            self._chunks.pop((owner.key, chunk), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_this_process, (self._name, self._chunks.maxsize, self._early_capacity)


@lru_cache(maxsize=1)
def _cache_of_this_process(name: str, capacity: int, early_capacity: int) -> ChunkCache:
    return ChunkCache(capacity, early_capacity)


def forget_chunks() -> None:
    """Free a worker's cache at the end of a job."""
    _cache_of_this_process.cache_clear()
    give_back()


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

    def take_over(self, decoded: list[Chunk]) -> None:
        """Move chunks that were read ahead into the cache, as far as it has room."""
        for chunk in decoded:
            if self.cache.holds_or_has_room(self, chunk.window):
                self.cache.put(self, chunk)
        decoded.clear()

    def region(self, window: Window) -> Region:
        """The chunks that `window` touches."""
        # Last first: it is the one that no earlier tile needs, so no other thread is decoding it.
        chunks = reversed(self._chunks_under(window))
        # Those not yet decoded are soon spent, and not worth cropping.
        return Region(self.bounds, [self.cache.get(self, chunk, Chunk.whole).piece for chunk in chunks])

    def last_uses(self, tiles: list[Window], halo: int) -> dict[Window, list[Window]]:
        """For each of `tiles`, the chunks under its halo that no later one needs."""
        last = {chunk: tile for tile in tiles for chunk in self._chunks_under(tile.grown(halo))}
        spent = defaultdict(list)
        for chunk, tile in last.items():
            spent[tile].append(chunk)
        return spent

    def lines(self, chunk: Window, rows: np.ndarray, cols: np.ndarray) -> Pixels:
        """The pixels at `rows` crossed with `cols`, which ascend and lie in `chunk`."""
        span = Window(int(rows[0]), int(cols[0]), int(rows[-1]) + 1, int(cols[-1]) + 1)
        row_cost = self.scene.block_shape[0] * chunk.shape[1] + _READ_OVERHEAD
        if not self.scene.random_access or 4 * len(rows) * row_cost > chunk.area:
            return self.look(chunk, span).lines(rows, cols)
        # Decoding a few strips twice is quicker than finding the memory to keep them all.
        strips = (self.scene.read(chunk._replace(top=row, bottom=row + 1)) for row in rows.tolist())
        return Pixels(
            *(np.concatenate(parts, -2).take(cols - chunk.left, -1) for parts in zip(*strips, strict=True))
        )

    def look(self, chunk: Window, part: Window) -> Chunk:
        """At least `part` of a chunk, on a pass that would only churn a full cache."""
        if self.cache.holds_or_has_room(self, chunk):
            return self.cache.get(self, chunk, Chunk.cropped)
        return Chunk.whole(part, self.scene.read(part))

    def _chunks_under(self, window: Window) -> list[Window]:
        return tiles_touching(window.clipped(self.bounds), self.chunk_shape, self.bounds)
