"""Which pixels are sampled: some rows crossed with some columns, whatever the file's blocks.

Sampled lines come in short runs, so that neighbours share the halo that their features need.
"""

import math
from dataclasses import dataclass

import numpy as np

from isoseg.tiles import Shape, Window

# With this many crossings of runs, any compact patch of 0.5% of the scene holds a few.
_LEAST_SITES = 1024
# Beyond this many pixels, keeping to the least sites leaves many of a file's blocks undecoded.
_HUGE = 2**27
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Axis:
    lines: np.ndarray
    """The rows or columns to read, ascending: those sampled, and their halos."""
    sampled: np.ndarray
    """Which of `lines` are sampled."""

    @classmethod
    def around(cls, sampled: np.ndarray, length: int, halo: int) -> Axis:
        wanted, needed = np.zeros((2, length), bool)
        wanted[sampled] = True
        for shift in range(-halo, halo + 1):
            needed[np.clip(sampled + shift, 0, length - 1)] = True
        return cls(np.flatnonzero(needed), wanted[needed])


@dataclass(frozen=True)
class Lattice:
    """Read side by side, its lines make a thinned scene, in which a sampled pixel keeps its neighbours."""

    rows: Axis
    cols: Axis

    @classmethod
    def every(cls, step: int, shape: Shape, halo: int) -> Lattice:
        return cls(*(Axis.around(np.arange(0, length, step), length, halo) for length in shape))

    @classmethod
    def spread(cls, count: float, shape: Shape, halo: int, *, densified: bool = False) -> Lattice:
        """About `count` pixels, evenly over the scene."""
        area = math.prod(shape)
        longest_run = max(1, math.isqrt(int(count) // _LEAST_SITES))
        run = longest_run if area > _HUGE and not densified else min(longest_run, 1 + 3 * halo)
        short = min(shape)
        across = min(short, run * max(1, round(short * math.sqrt(count / area) / run)))
        lines = (across, count / across) if shape[0] == short else (count / across, across)
        axes = (
            Axis.around(_runs(n, run, length), length, halo) for n, length in zip(lines, shape, strict=True)
        )
        return cls.every(1, shape, halo) if count >= area else cls(*axes)

    @property
    def shape(self) -> Shape:
        return len(self.rows.lines), len(self.cols.lines)

    @property
    def count(self) -> int:
        return int(self.rows.sampled.sum()) * int(self.cols.sampled.sum())

    def thinned(self, window: Window) -> Window:
        """Where a window of the scene lies in the thinned scene."""
        top, bottom = np.searchsorted(self.rows.lines, (window.top, window.bottom)).tolist()
        left, right = np.searchsorted(self.cols.lines, (window.left, window.right)).tolist()
        return Window(top, left, bottom, right)

    def lines(self, thinned: Window) -> tuple[np.ndarray, np.ndarray]:
        """The scene's rows and columns in a window of the thinned scene; beyond its edge, the last."""
        rows, cols = np.arange(thinned.top, thinned.bottom), np.arange(thinned.left, thinned.right)
        return self.rows.lines.take(rows, mode="clip"), self.cols.lines.take(cols, mode="clip")

    def sampled(self, thinned: Window) -> np.ndarray:
        rows, cols = thinned.slices
        return self.rows.sampled[rows, None] & self.cols.sampled[cols]


def _runs(lines: float, run: int, length: int) -> np.ndarray:
    """One run in each of equal strata, placed unevenly so as not to beat with fields or scan lines."""
    count = max(1, int(lines / run))
    if count * run >= length:
        return np.arange(length)
    stratum, index = length / count, np.arange(count)
    starts = index * stratum + (stratum - run + 1) * (0.25 + 0.5 * ((index + 1) * _GOLDEN_RATIO % 1))
    return np.minimum(starts.astype(int)[:, None] + np.arange(run), length - 1).ravel()
