"""Choosing pixels to label: typical ones for naming, or random ones for assessment."""

import heapq
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from isoseg.analysis.census import Recoded, over_tiles
from isoseg.io.ground import PixelAreas
from isoseg.pipeline.run import Run
from isoseg.results import ClassArea
from isoseg.tiles import Window, tiles_over

_TILE = (512, 512)  # Each has its own random numbers, so this size is part of a seed's meaning.
_DEPTH = 3  # Pixels further inside their patches named maps no better.
_SPARE_CANDIDATES = 100

Seed = tuple[int, int]


class Picks(NamedTuple):
    """Pixels, by class and within a class by rank. Classes count from 1."""

    classes: np.ndarray
    ranks: np.ndarray
    rows: np.ndarray
    cols: np.ndarray

    def take(self, chosen: np.ndarray) -> Picks:
        return Picks(*(column[chosen] for column in self))


def share_out(classes: Sequence[ClassArea], least: int, total: int) -> list[int]:
    """Points for each class: `least` or all its pixels, and the rest of `total` in proportion to area."""
    counts = [min(least, item.pixels) for item in classes]

    def claim(index: int) -> tuple[float, int]:
        return (counts[index] + 0.5) / (classes[index].hectares or classes[index].pixels), index

    queue = sorted(claim(index) for index, item in enumerate(classes) if counts[index] < item.pixels)
    for _ in range(min(total, sum(item.pixels for item in classes)) - sum(counts)):
        _, index = heapq.heappop(queue)
        counts[index] += 1
        if counts[index] < classes[index].pixels:
            heapq.heappush(queue, claim(index))
    return counts


def random_pixels(
    run: Run, codes: Recoded, counts: Sequence[int], areas: PixelAreas | None, seed: Seed
) -> Picks:
    """A random sample of each class, in which a pixel's chance follows its area on the ground."""
    return _lowest_ranked(run, codes, partial(_random_ranks, codes, areas, seed), counts)


def typical_pixels(run: Run, codes: Recoded, counts: Sequence[int], seed: Seed) -> Picks:
    """Pixels well inside their patches, and well apart."""
    more = [count + _SPARE_CANDIDATES for count in counts]
    pool = _lowest_ranked(run, codes, partial(_interior_ranks, codes, seed), more)
    starts = pool.classes.searchsorted(np.arange(1, len(counts) + 2))
    chosen = [
        start + _spread_out(pool.take(np.arange(start, stop)), count)
        for start, stop, count in zip(starts, starts[1:], counts, strict=False)
    ]
    return pool.take(np.concatenate(chosen))


def _lowest_ranked(
    run: Run, codes: Recoded, rank: Callable[[Window], tuple[np.ndarray, np.ndarray]], counts: Sequence[int]
) -> Picks:
    wanted = np.array([0, *counts])
    bars = np.where(wanted, np.inf, -np.inf)  # The rank to beat, once a class has its count.
    best = Picks(*(np.empty(0, dtype) for dtype in (int, float, int, int)))
    for window, (classes, ranks) in over_tiles(run, rank, tiles_over(codes.bounds.shape, _TILE), "Choosing"):
        rows, cols = np.divmod(np.flatnonzero(ranks < bars.take(classes)), window.shape[1])
        if rows.size:
            new = Picks(classes[rows, cols], ranks[rows, cols], rows + window.top, cols + window.left)
            best = Picks(*map(np.concatenate, zip(best, new, strict=True)))
            best = best.take(np.lexsort((best.ranks, best.classes)))
            places = np.arange(1, len(best.classes) + 1) - best.classes.searchsorted(best.classes)
            last = best.take(places == wanted[best.classes])
            bars[last.classes] = last.ranks
            best = best.take(places <= wanted[best.classes])
    return best


def _generator(seed: Seed, window: Window) -> np.random.Generator:
    return np.random.default_rng([*seed, window.top, window.left])


def _random_ranks(
    codes: Recoded, areas: PixelAreas | None, seed: Seed, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """Waiting times, at rates in proportion to area."""
    ranks = _generator(seed, window).standard_exponential(window.shape)
    if areas:
        middle = np.array([(window.left + window.right - 1) / 2])
        ranks /= areas.at(np.arange(window.top, window.bottom), middle)
    return codes.read(window), ranks


def _interior_ranks(codes: Recoded, seed: Seed, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The whole part says how far short of _DEPTH a pixel is; the fraction is random."""
    outer = window.grown(_DEPTH)
    known = outer.clipped(codes.bounds)
    core = np.zeros(outer.shape, codes.dtype)
    core[known.within(outer)] = codes.read(known)
    classes = core[window.within(outer)]
    shortfall = np.zeros(window.shape, np.uint8)
    for _ in range(_DEPTH):
        core, outer = _eroded(_eroded(core).T).T, outer.grown(-1)
        shortfall += core[window.within(outer)] == 0
    return classes, _generator(seed, window).random(window.shape) + shortfall


def _eroded(codes: np.ndarray) -> np.ndarray:
    """Less its first and last row, and 0 wherever the pixel above or below differs."""
    return codes[1:-1] * ((codes[1:-1] == codes[:-2]) & (codes[1:-1] == codes[2:]))


def _spread_out(pool: Picks, count: int) -> np.ndarray:
    """In order of rank, passing over those near an earlier choice for as long as others are left."""
    places = np.column_stack([pool.rows, pool.cols])
    gap = np.linalg.norm(places.std(axis=0)) / np.sqrt(count)
    distances, chosen = np.full(len(places), np.inf), []
    for _ in range(min(count, len(places))):
        # Depth comes before distance.
        free = distances > 0
        deepest = free & (pool.ranks < np.floor(pool.ranks[free.argmax()]) + 1)
        chosen.append(int(np.argmax(np.minimum(distances, gap + 1) * deepest)))
        distances = np.minimum(distances, np.linalg.norm(places - places[chosen[-1]], axis=1))
    return np.array(chosen, int)
