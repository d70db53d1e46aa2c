"""Decoding part of a scene on the cores that are idle while Numba is imported, and during the fit."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from isoseg.executor import usable_cores
from isoseg.io.scene import Scene
from isoseg.options.running import RunOptions
from isoseg.pipeline.budget import chunk_shape, chunks_ahead
from isoseg.pipeline.chunks import Chunk
from isoseg.pipeline.run import Run, memory_settings
from isoseg.tiles import Window, tiles_over


@contextmanager
def reading_ahead(scene: Scene, options: RunOptions) -> Iterator[list[Chunk]]:
    """Yields a list that, after the `with` block, holds the chunks decoded during it."""
    decoded: list[Chunk] = []
    threads, count = (options.threads or usable_cores()) - 1, chunks_ahead(options, scene)
    if "numba" in sys.modules or not (_is_quick(scene, options) and min(threads, count) > 0):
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


@contextmanager
def reading_on(run: Run) -> Iterator[None]:
    """During the `with` block, have one thread decode the chunks that the sample did not need whole."""
    source, is_over = run.scenes[0], threading.Event()

    def decode() -> None:
        for chunk in run.chunks(source):
            if is_over.is_set() or not source.cache.holds_or_has_room(source, chunk):
                return
            source.look(chunk, chunk)

    is_quick = _is_quick(source.scene, run.options) and run.executor.workers > 1
    chores = [run.executor.meanwhile(decode)] if is_quick else []
    try:
        yield
    finally:
        is_over.set()
        wait(chores)  # A failed read fails again in labelling, which reports it.


def _is_quick(scene: Scene, options: RunOptions) -> bool:
    """One read of any other source may outlast the idle time, and would have to be waited for."""
    return scene.random_access and options.scheduler is None


def _middle_chunks(scene: Scene, count: int) -> list[Window]:
    """A collar's chunks have little to decode, and much that would wait for the GIL."""
    row, col = (side / 2 for side in scene.grid.shape)
    chunks = tiles_over(scene.grid.shape, chunk_shape(scene))
    return sorted(chunks, key=lambda chunk: abs(chunk.top - row) + abs(chunk.left - col))[:count]
