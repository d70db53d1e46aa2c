"""One pass over a scene, for all that its pictures and statistics need."""

from typing import NamedTuple

import numpy as np

from isoseg.palette import visible_bands
from isoseg.pipeline.chunks import ChunkedScene
from isoseg.pipeline.region import Region
from isoseg.pipeline.run import Run
from isoseg.progress import track
from isoseg.tiles import Window


class View(NamedTuple):
    """Every `step`-th row and column of a window."""

    window: Window
    step: int = 1

    def meet(self, chunk: Window) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """Where the pixels that it shares with `chunk` lie: in the chunk, and in the view."""
        sources, targets = [], []
        for shared, own, start in zip(self.window.clipped(chunk).slices, self.window, chunk, strict=False):
            first, last = (-((own - edge) // self.step) for edge in (shared.start, shared.stop))
            sources.append(slice(own + first * self.step - start, shared.stop - start, self.step))
            targets.append(slice(first, last))
        return tuple(sources), tuple(targets)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(-(-length // self.step) for length in self.window.shape)


class Glimpse(NamedTuple):
    """Stored values (bands, ...), and which of the pixels (...) are valid."""

    values: np.ndarray
    valid: np.ndarray


class _Task(NamedTuple):
    source: ChunkedScene
    chunk: Window
    rows: np.ndarray
    cols: np.ndarray
    views: dict[int, View]


def survey_scene(
    run: Run, rows: np.ndarray, cols: np.ndarray, views: list[View]
) -> tuple[Glimpse, list[Glimpse]]:
    """All bands of the pixels at `rows` and `cols`, and the red, green and blue of each view."""
    source = run.scenes[0]
    scene = source.scene
    points = Glimpse(np.zeros((len(scene.bands), len(rows)), scene.dtype), np.zeros(len(rows), bool))
    pictures = [
        Glimpse(np.zeros((3, *view.shape), scene.dtype), np.zeros(view.shape, bool)) for view in views
    ]
    tops, lefts, bottoms, rights = np.array([view.window for view in views]).T
    by_row = np.argsort(rows, kind="stable")
    ascending = rows[by_row]

    def points_in(chunk: Window) -> np.ndarray:
        level = by_row[slice(*np.searchsorted(ascending, (chunk.top, chunk.bottom)))]
        return level[(cols[level] >= chunk.left) & (cols[level] < chunk.right)]

    def task(chunk: Window) -> _Task:
        met = (tops < chunk.bottom) & (bottoms > chunk.top) & (lefts < chunk.right) & (rights > chunk.left)
        inside = points_in(chunk)
        return _Task(
            source, chunk, rows[inside], cols[inside], {i: views[i] for i in np.flatnonzero(met).tolist()}
        )

    chunks = run.chunks(source)
    results = track(run.map_tiles(_look, map(task, chunks)), len(chunks), "Drawing")
    for chunk, (found, parts) in zip(chunks, results, strict=True):
        inside = points_in(chunk)
        points.values[:, inside], points.valid[inside] = found
        for index, part in parts.items():
            place = views[index].meet(chunk)[1]
            pictures[index].values[:, *place], pictures[index].valid[place] = part
    return points, pictures


def _look(task: _Task) -> tuple[Glimpse, dict[int, Glimpse]]:
    source, chunk = task.source, task.chunk
    values, valid = Region(chunk, [source.look(chunk, chunk).piece]).cut(chunk)
    rows, cols = task.rows - chunk.top, task.cols - chunk.left
    shown = visible_bands(source.scene.bands)
    parts = {}
    for index, view in task.views.items():
        place = view.meet(chunk)[0]
        parts[index] = Glimpse(values[:, *place][shown], valid[place])
    return Glimpse(values[:, rows, cols], valid[rows, cols]), parts
