"""The resources of one job, and the order in which it visits a scene."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from isoseg.allocator import reusing_blocks
from isoseg.executor import Executor
from isoseg.io.scene import Scene
from isoseg.io.settings import block_cache_limit
from isoseg.options.running import RunOptions
from isoseg.pipeline.budget import GDAL_CACHE, Budget, Demand, chunk_shape, map_tile_side, share_out
from isoseg.pipeline.chunks import ChunkCache, ChunkedScene, forget_chunks
from isoseg.pipeline.store import TileStore
from isoseg.tiles import Shape, Window, tiles_over, tiles_touching

_MOST_CHUNKS_A_TASK = 64  # On a cluster.


@dataclass(frozen=True)
class Run:
    options: RunOptions
    budget: Budget
    executor: Executor
    scenes: list[ChunkedScene]
    scratch: Path | None
    """A folder for temporary files; None for the system's."""

    def chunks(self, source: ChunkedScene) -> list[Window]:
        return self._by_panel(source, source.chunk_shape)

    def tiles(self, source: ChunkedScene) -> list[Window]:
        """The tasks of labelling: the chunks, cut down if they are too large to share among threads."""
        (rows, cols), size = source.chunk_shape, self.options.tile_size
        return self._by_panel(source, (size, size) if size else (min(rows, max(2**20 // cols, 128)), cols))

    def map_windows(self, shape: Shape, margin: int = 0) -> list[Window]:
        """The tiles of a pass over a map."""
        return tiles_over(shape, (map_tile_side(margin, self.options.tile_size),) * 2)

    def map_tiles[Item, Result](
        self, function: Callable[[Item], Result], tasks: Iterable[Item]
    ) -> Iterator[Result]:
        """Map over tuples that start with a scene and one of its `chunks` or `tiles`."""

        def panel(task: Any) -> tuple[str, int, int]:
            source, window, *_ = task
            rows, cols = self._panel_shape(source)
            return source.key, window.top // rows, window.left // cols

        return self.executor.distribute(function, tasks, panel)

    def store(self, shape: Shape, dtype: Any) -> TileStore:
        return TileStore(shape, dtype, self.budget.store, self.scratch)

    def _by_panel(self, source: ChunkedScene, tile_shape: Shape) -> list[Window]:
        panels = tiles_over(source.bounds.shape, self._panel_shape(source))
        return [tile for panel in panels for tile in tiles_touching(panel, tile_shape, panel)]

    def _panel_shape(self, source: ChunkedScene) -> Shape:
        """Tiles go row by row within a panel, so narrow that a chunk stays cached for its last neighbour."""
        (height, width), (rows, cols) = source.bounds.shape, source.chunk_shape
        across = max(1, self.budget.cache // (3 * source.chunk_bytes) - 2)
        if not self.executor.remote_threads:
            return height, across * cols
        # On a cluster a panel is a task: large, for few seams, but with two for each thread.
        chunks = math.ceil(height / rows) * math.ceil(width / cols) * len(self.scenes)
        count = max(1, min(chunks // (2 * self.executor.remote_threads), _MOST_CHUNKS_A_TASK))
        across = min(across, math.isqrt(count), math.ceil(width / cols))
        return count // across * rows, across * cols


@contextmanager
def memory_settings() -> Iterator[None]:
    """For each process that works on tiles, and only while it does."""
    with reusing_blocks(), block_cache_limit(GDAL_CACHE):
        yield


@contextmanager
def start_run(
    options: RunOptions, demand: Demand, scenes: Sequence[Scene] = (), scratch: Path | None = None
) -> Iterator[Run]:
    """Refuse a job that does not fit its budget, or start its threads. `scenes` are closed at the end."""
    with ExitStack() as stack:
        for scene in scenes:
            stack.callback(scene.close)
        budget = share_out(options, demand)
        stack.enter_context(memory_settings())
        if options.scheduler is None:
            executor = stack.enter_context(Executor(budget.threads))
        else:
            from isoseg.cluster import ClusterExecutor

            executor = cluster = stack.enter_context(
                ClusterExecutor(budget.threads, options.scheduler, memory_settings, forget_chunks)
            )
            budget = replace(budget, cache=min(budget.cache, cluster.worker_memory // 4))
        cache = ChunkCache(budget.cache, min(budget.fitting_cache, budget.cache))
        yield Run(
            options, budget, executor, [ChunkedScene(s, chunk_shape(s), cache) for s in scenes], scratch
        )
