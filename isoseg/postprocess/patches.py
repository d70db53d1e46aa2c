"""The sieve: small patches are absorbed by their surroundings.

Round r deals with the patches under 2**r pixels, and the last round with those under `min_area`.
Within a round the classes take turns, lowest first, and each small patch takes the class that
borders it most. Patches of one class never touch, so their order does not matter.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from isoseg.jit import kernel
from isoseg.options.cleanup import CleanupOptions
from isoseg.postprocess.codes import framed, through_codes
from isoseg.tiles import Window

Sides = tuple[bool, bool, bool, bool]

# A pixel's standing is the last round that its patch is known to survive, or one of these.
_SETTLED = 254
_UNKNOWN = 255  # Its class depends on pixels beyond the array.


def sieve(
    labels: ArrayLike,
    min_area: int,
    *,
    connectivity: int = 8,
    nodata: float | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Absorb the connected patches of `labels` (h, w) that have fewer than `min_area` pixels."""
    CleanupOptions(min_area=min_area, connectivity=connectivity)
    closed = (False, False, False, False)
    return through_codes(
        lambda codes: _sieve(codes, closed, min_area, connectivity)[0].copy(), labels, nodata, mask
    )


def sieve_halo(min_area: int) -> int:
    """A margin around a tile that is nearly always wide enough for `sieve_tile`."""
    return math.ceil(8 * math.sqrt(min_area))


def sieve_tile(
    labels: np.ndarray,
    core: Window,
    open_sides: Sides,
    min_area: int,
    connectivity: int = 8,
    nodata: float | None = None,
) -> np.ndarray | None:
    """What `sieve` of a whole scene gives in `core`, a window of `labels`, which is part of that scene.

    `open_sides` says whether the scene goes on beyond the top, left, bottom and right of `labels`.
    Returns None if the pixels there could change the core: call again with a wider margin.
    """
    certain = True

    def clean(codes: np.ndarray) -> np.ndarray:
        nonlocal certain
        sieved, standing = _sieve(codes, open_sides, min_area, connectivity)
        certain = standing[core.slices].max(initial=0) != _UNKNOWN
        return sieved

    result = through_codes(clean, labels, nodata, None)
    return result[core.slices].copy() if certain else None


def _sieve(
    codes: np.ndarray, open_sides: Sides, min_area: int, connectivity: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sieved codes (h, w) and their standing (h, w)."""
    frame = framed(codes, 1)
    standing = np.zeros(frame.shape, np.uint8)
    for side, is_open in zip(
        (standing[0], standing[:, 0], standing[-1], standing[:, -1]), open_sides, strict=True
    ):
        side |= _UNKNOWN if is_open else 0
    flat, stride = frame.ravel(), frame.shape[1]
    behind = [1, stride] if connectivity == 4 else [1, stride - 1, stride, stride + 1]
    start = behind[-1]
    first = flat[start:] != 0
    for step in behind:
        first &= flat[start:] != flat[start - step : -step]
    seeds = np.flatnonzero(first) + start
    seeds = seeds[np.argsort(flat[seeds], kind="stable")]
    steps = np.array(behind + [-step for step in behind])
    patch = np.empty(min(min_area, flat.size) + 9, np.int64)
    votes = np.zeros(int(codes.max()) + 1, np.int64)
    _absorb(flat, standing.ravel(), seeds, flat[seeds], steps, min_area, patch, votes)
    return frame[1:-1, 1:-1], standing[1:-1, 1:-1]


@kernel
def _absorb(
    codes: np.ndarray,
    standing: np.ndarray,
    seeds: np.ndarray,
    classes: np.ndarray,
    steps: np.ndarray,
    min_area: int,
    patch: np.ndarray,
    votes: np.ndarray,
) -> None:
    turn = 0
    while 1 << turn < min_area:
        turn += 1
        for index in range(len(seeds)):
            seed, code = seeds[index], classes[index]
            if standing[seed] >= turn or codes[seed] != code:
                continue
            patch[0], codes[seed] = seed, 0
            area, done, level = 1, 0, 0
            while done < area < min_area and level < turn:
                pixel = patch[done]
                level = standing[pixel]
                done += 1
                for step in steps:
                    other = codes[pixel + step]
                    patch[area] = pixel + step
                    area += other == code
                    codes[pixel + step] = other * (other != code)
            if area >= min_area:
                level = _SETTLED
            elif level < turn:
                level = 0
                while 2 << level <= area:
                    level += 1
            if level < turn:
                most, level = 0, 0
                for pixel in patch[:area]:
                    for step in steps:
                        other = codes[pixel + step]
                        votes[other] += other != 0
                        level = max(level, standing[pixel + step])
                        if other != 0 and (votes[other] > most or (votes[other] == most and other < code)):
                            most, code = votes[other], other
                for pixel in patch[:area]:
                    for step in steps:
                        votes[codes[pixel + step]] = 0
                if level == _UNKNOWN:
                    code = codes[0]
                else:
                    level = 0 if most else _SETTLED
            for pixel in patch[:area]:
                codes[pixel], standing[pixel] = code, level
