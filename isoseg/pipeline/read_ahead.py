"""Decoding part of a scene on the cores that are idle while Numba is imported."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from isoseg.executor import usable_cores
from isoseg.io.scene import Scene
from isoseg.options.running import RunOptions
from isoseg.pipeline.budget import chunk_shape, chunks_ahead
from isoseg.pipeline.chunks import Chunk
from isoseg.pipeline.run import memory_settings
from isoseg.tiles import Window, tiles_over


@contextmanager
def reading_ahead(scene: Scene, options: RunOptions) -> Iterator[list[Chunk]]:
    """Yields a list that, after the `with` block, holds the chunks decoded during it."""
    decoded: list[Chunk] = []
    threads, count = (options.threads or usable_cores()) - 1, chunks_ahead(options, scene)
    # One read of any other source may take longer than the imports, and would have to be waited for.
    is_quick = scene.random_access and options.scheduler is None
    if "numba" in sys.modules or not (is_quick and min(threads, count) > 0):
        yield decoded
        return
    with memory_settings(), ThreadPoolExecutor(threads) as pool:
        windows = _middle_chunks(scene, count)
        reads = [pool.submit(lambda at: Chunk.cropped(at, scene.read(at)), window) for window in windows]
        try:
            yield decoded
        finally:
            pool.shutdown(cancel_futures=True)
    decoded += (read.result() for read in reads if not read.cancelled())


def _middle_chunks(scene: Scene, count: int) -> list[Window]:
    """A collar's chunks have little to decode, and much that would wait for the GIL."""
    row, col = (side / 2 for side in scene.grid.shape)
    chunks = tiles_over(scene.grid.shape, chunk_shape(scene))
    return sorted(chunks, key=lambda chunk: abs(chunk.top - row) + abs(chunk.left - col))[:count]
