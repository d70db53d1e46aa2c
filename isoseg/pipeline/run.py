"""The resources of one job."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isoseg.executor import Executor
from isoseg.io.scene import Scene
from isoseg.io.settings import block_cache_limit
from isoseg.options.running import RunOptions
from isoseg.pipeline.budget import GDAL_CACHE, Budget, Demand, chunk_shape, share_out, tiles_in_order
from isoseg.pipeline.chunks import ChunkCache, ChunkedScene
from isoseg.pipeline.store import TileStore
from isoseg.tiles import Shape, Window


@dataclass(frozen=True)
class Run:
    options: RunOptions
    budget: Budget
    executor: Executor
    scenes: list[ChunkedScene]
    scratch: Path | None
    """A folder for temporary files; None for the system's."""

    def chunks(self, source: ChunkedScene) -> list[Window]:
        return tiles_in_order(source.scene, source.chunk_shape, self.budget.cache)

    def tiles(self, source: ChunkedScene) -> list[Window]:
        """The tasks of labelling: the chunks, cut down if they are too large to share among threads."""
        (rows, cols), size = source.chunk_shape, self.options.tile_size
        shape = (size, size) if size else (min(rows, max(2**20 // cols, 128)), cols)
        return tiles_in_order(source.scene, shape, self.budget.cache)

    def store(self, shape: Shape, dtype: Any) -> TileStore:
        return TileStore(shape, dtype, self.budget.store, self.scratch)


@contextmanager
def start_run(
    options: RunOptions, demand: Demand, scenes: Sequence[Scene] = (), scratch: Path | None = None
) -> Iterator[Run]:
    """Refuse a job that does not fit its budget, or start its threads. `scenes` are closed at the end."""
    with ExitStack() as stack:
        for scene in scenes:
            stack.callback(scene.close)
        budget = share_out(options, demand)
        stack.enter_context(block_cache_limit(GDAL_CACHE))
        executor = stack.enter_context(Executor(budget.threads))
        cache = ChunkCache(budget.cache)
        yield Run(
            options, budget, executor, [ChunkedScene(s, chunk_shape(s), cache) for s in scenes], scratch
        )
